// The pad's behaviour. A drawing is never altered, only replaced, so undo is a list of drawings.

const PEN = 3; // pixels of the page
const ERASER = 28;
const BRUSH_NAMES = { plain: "pencil", paper: "eraser" };

function render({ model, el }) {
  el.innerHTML = MARKUP;
  const find = (selector) => el.querySelector(selector);
  const each = (selector, action) => el.querySelectorAll(selector).forEach(action);
  const field = (name) => find(`:is(select, input)[name=${name}]`);
  const setup = model.get("setup");
  const sheet = new Sheet(find("canvas"), setup);
  const [past, future] = [[], []];
  let drawing = model.get("drawing");
  let shown = -1; // the revision of the picture on screen
  let waiting = 0; // requests without a reply
  let failure = ""; // of the last request; it stays until the next change

  // Changes

  function change(values) {
    failure = "";
    for (const [key, value] of Object.entries(values)) model.set(key, value);
    model.set("revision", Math.max(model.get("revision"), shown) + 1);
    model.save_changes();
  }

  function edit(parts) {
    change({ drawing: { ...drawing, ...parts } });
  }

  // Every new drawing passes here, whether from this view, from another or from Python.
  function remember() {
    if (model.get("drawing") === drawing) return;
    past.push(drawing);
    future.length = 0;
    drawing = model.get("drawing");
    sheet.show(drawing);
    showControls();
  }

  function travel(from, to) {
    if (!from.length) return;
    to.push(drawing);
    drawing = from.pop();
    sheet.show(drawing);
    change({ drawing });
  }

  function dress(region, cloth) {
    const { [region]: _, ...others } = model.get("wear");
    change({ wear: cloth ? { ...others, [region]: cloth } : others });
  }

  async function attempt(work) {
    [failure, waiting] = ["", waiting + 1];
    showControls();
    await work().catch((error) => (failure = error.message));
    waiting -= 1;
    showControls();
  }

  // Display

  function showResult() {
    const result = model.get("result");
    if (!(result.revision >= shown)) return;
    shown = result.revision;
    showBytes(find(".s2h-picture"), result.picture, "image/jpeg");
    showBytes(find(".s2h-regions"), result.regions, "image/png");
    each(".s2h-labels button", (chip) => {
      chip.classList.toggle("s2h-absent", !result.found?.includes(chip.name));
    });
    showControls();
  }

  function showControls() {
    const { error, note } = model.get("result");
    const cloth = model.get("wear")[field("region").value] ?? "";
    fill(field("reference"), model.get("references"), model.get("reference"), "no reference");
    fill(field("cloth"), model.get("cloths"), cloth, "as the look");
    field("method").value = model.get("method");
    find("[data-do=undo]").disabled = !past.length;
    find("[data-do=redo]").disabled = !future.length;
    find(".s2h-message").textContent = failure || error || note || "";
    find(".s2h-message").classList.toggle("s2h-error", Boolean(failure || error));
    find(".s2h-pad").setAttribute("aria-busy", waiting > 0 || shown < model.get("revision"));
  }

  // Drawing and correcting

  const brushes = Object.entries(setup.brushes).map(([name, c]) => [name, c, BRUSH_NAMES[name]]);
  const [eraser, pencil] = [brushes.shift(), brushes.pop()];
  const brush = chips(find(".s2h-brushes"), [pencil, eraser, ...brushes], "garment");
  track(find("canvas"), setup.size, {
    begin(event) {
      const name = event.button === 5 ? "paper" : brush(); // 5 is the back of a pen
      return { brush: name, width: name === "paper" ? ERASER : PEN, points: [] };
    },
    move(stroke) {
      sheet.live = stroke;
      sheet.stroke({ ...stroke, points: stroke.points.slice(-64) });
    },
    end(stroke) {
      sheet.live = null;
      edit({ strokes: [...drawing.strokes, stroke] });
    },
  });

  const label = chips(find(".s2h-labels"), Object.entries(setup.regions), "top");
  track(find(".s2h-map"), setup.size, {
    begin: () => ({ region: label(), after: drawing.strokes.length, points: [] }),
    end: (correction) => edit({ corrections: [...drawing.corrections, correction] }),
  });

  // Buttons and menus

  const actions = {
    undo: () => travel(past, future),
    redo: () => travel(future, past),
    clear() {
      field("guide").checked = true;
      edit({ backdrop: "", strokes: [], corrections: [] });
    },
  };
  each("[data-do]", (button) => (button.onclick = actions[button.dataset.do]));
  find(".s2h-pad").onkeydown = (event) => {
    const action = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key.toLowerCase()];
    if (!action || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    actions[action]();
  };

  each("[data-save]", (button) => {
    const kind = button.dataset.save;
    const file = () => ask(model, { action: "save", kind, drawing });
    button.onclick = () => attempt(async () => download(await file(), `${kind}.png`));
  });

  async function upload(kind, file) {
    const region = field("region").value;
    const request = { action: "upload", kind, name: file.name };
    const value = await ask(model, request, [await contentOf(file)]);
    if (kind === "reference") change({ reference: value });
    else if (kind === "cloth") dress(region, value);
    else edit(value);
  }
  each("[data-upload]", (button) => {
    const input = button.nextElementSibling;
    button.onclick = () => input.click();
    input.onchange = () => {
      const [file] = input.files;
      input.value = ""; // so that the same file can be chosen again
      if (file) attempt(() => upload(input.dataset.kind, file));
    };
  });

  fill(field("sample"), setup.samples, "", "Sample…");
  field("sample").onchange = ({ target }) => {
    const name = target.value;
    target.value = "";
    attempt(async () => edit(await ask(model, { action: "sample", name })));
  };
  fill(field("region"), Object.keys(setup.regions).slice(1), "top");
  field("region").onchange = showControls;
  field("cloth").onchange = ({ target }) => dress(field("region").value, target.value);
  field("reference").onchange = ({ target }) => change({ reference: target.value });
  field("method").onchange = ({ target }) => change({ method: target.value });

  model.on("change:drawing", remember);
  model.on("change:result", showResult);
  model.on("change:revision", showControls);
  sheet.show(drawing);
  showResult();
  if (shown < 0) change({}); // the first picture is made only once someone looks
}

export default { render };
