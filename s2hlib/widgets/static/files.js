// Files and requests, to and from the kernel. pad.py joins the scripts here into one module.

const LARGEST_UPLOAD = 8e6; // bytes; Jupyter drops the connection on a message over 10 MB
const LONGEST_SIDE = 3000; // pixels, for a file that has to shrink

// Send a request. Gives the reply's value or its file, or throws its error.
function ask(model, request, buffers = []) {
  const id = Math.random().toString(36); // every view of the pad hears every reply
  return new Promise((resolve, reject) => {
    const hear = (reply, files) => {
      if (reply.id !== id) return;
      model.off("msg:custom", hear);
      if (reply.error) reject(new Error(reply.error));
      else resolve(reply.value ?? files[0]);
    };
    model.on("msg:custom", hear);
    model.send({ ...request, id }, undefined, buffers);
  });
}

async function contentOf(file) {
  if (file.size <= LARGEST_UPLOAD) return file.arrayBuffer();
  const image = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name}: over 8 MB, and not an image that the browser can reduce`);
  });
  const zoom = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(Math.ceil(zoom * image.width), Math.ceil(zoom * image.height));
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return (await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 })).arrayBuffer();
}

function download(bytes, name) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// Put encoded bytes in an <img>. With none, its last picture stays, dimmed.
function showBytes(image, bytes, type) {
  image.classList.toggle("s2h-stale", !bytes);
  if (!bytes) return;
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(new Blob([bytes], { type }));
}
