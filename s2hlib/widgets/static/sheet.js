// The canvas and the pointer. Nothing here waits for the kernel.

const rgb = (colour) => `rgb(${colour.join(" ")})`;

// Follow a mouse, pen or finger on an element, in the page's pixels.
// `begin(event)` gives a mark with empty `points`, which `move` and `end` then receive.
function track(element, [height, width], { begin, move, end }) {
  let pointer = null;
  let mark = null;
  const extend = (event) => {
    const box = element.getBoundingClientRect();
    const x = Math.round((10 * width * (event.clientX - box.left)) / box.width) / 10;
    const y = Math.round((10 * height * (event.clientY - box.top)) / box.height) / 10;
    const last = mark.points.at(-1);
    if (!last || Math.hypot(x - last[0], y - last[1]) >= 1.5) mark.points.push([x, y]);
  };
  element.addEventListener("pointerdown", (event) => {
    if (mark || ![0, 5].includes(event.button)) return; // a resting palm, or a right click
    pointer = event.pointerId;
    element.setPointerCapture(pointer);
    mark = begin(event);
    extend(event);
    move?.(mark);
  });
  element.addEventListener("pointermove", (event) => {
    if (!mark || event.pointerId !== pointer) return;
    for (const step of [...(event.getCoalescedEvents?.() ?? []), event]) extend(step);
    move?.(mark);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    element.addEventListener(type, (event) => {
      if (!mark || event.pointerId !== pointer) return;
      const finished = mark;
      mark = null;
      end(finished);
    });
  }
}

// Paints a drawing as page.py does, with the stroke in progress on top.
class Sheet {
  constructor(canvas, { size, brushes }) {
    [canvas.height, canvas.width] = size;
    this.context = canvas.getContext("2d");
    this.brushes = brushes;
    this.backdrop = new Image();
    this.backdrop.onload = () => this.paint();
    this.live = null;
  }

  show(drawing) {
    if (drawing.backdrop && drawing.backdrop !== this.drawing?.backdrop) {
      this.backdrop.src = `data:image/png;base64,${drawing.backdrop}`;
    }
    this.drawing = drawing;
    this.paint();
  }

  paint() {
    const { context, drawing, backdrop } = this;
    context.fillStyle = "white";
    context.fillRect(0, 0, context.canvas.width, context.canvas.height);
    if (drawing.backdrop && backdrop.naturalWidth) context.drawImage(backdrop, 0, 0);
    for (const stroke of drawing.strokes) this.stroke(stroke);
    if (this.live) this.stroke(this.live);
  }

  stroke({ brush, width, points }) {
    const { context } = this;
    context.lineCap = context.lineJoin = "round";
    context.lineWidth = width;
    context.strokeStyle = rgb(this.brushes[brush]);
    context.beginPath();
    context.moveTo(points[0][0] - 0.01, points[0][1]); // so that a tap leaves a dot
    for (const [x, y] of points) context.lineTo(x, y);
    context.stroke();
  }
}
