// The pad's elements. MARKUP is fixed; all other text enters through `textContent`.

// The left half of a body, on the 512×1024 page.
const HALF_BODY = `M256 52C228 52 212 74 212 106C212 134 222 156 236 168L234 194C216 206 186 208
  172 220C156 236 154 290 144 370C134 420 128 470 122 520C112 550 112 590 124 596C140 590 146 552
  146 524C160 476 174 424 180 376L192 300C198 340 206 370 204 400C196 440 180 480 180 530C180 600
  194 660 196 710C190 770 204 850 210 910C204 934 186 954 192 968C210 974 240 972 242 960L238 910
  C242 850 248 770 244 712C250 660 254 600 256 552`;

const uploader = (kind, text) =>
  `<button data-upload="${kind}">${text}</button>
   <input type="file" accept="image/*" data-kind="${kind}" hidden>`;

const MARKUP = `
<div class="s2h-pad" tabindex="0" data-lm-suppress-shortcuts="true">
  <div class="s2h-bar">
    <button data-do="undo" title="Ctrl+Z">Undo</button>
    <button data-do="redo" title="Ctrl+Shift+Z">Redo</button>
    <button data-do="clear">Clear</button>
    <label><input type="checkbox" name="guide"> Body guide</label>
    <span class="s2h-gap"></span>
    <select name="sample" aria-label="Start from a sample"></select>
    ${uploader("photo", "Trace a photo")} ${uploader("drawing", "Open")}
    <button data-save="drawing">Save drawing</button>
  </div>
  <div class="s2h-panes">
    <section>
      <h4>Drawing</h4>
      <div class="s2h-pane">
        <canvas aria-label="The drawing"></canvas>
        <svg viewBox="0 0 512 1024" class="s2h-guide">
          <path d="${HALF_BODY}"/><path d="${HALF_BODY}" transform="matrix(-1 0 0 1 512 0)"/>
        </svg>
      </div>
      <div class="s2h-chips s2h-brushes" role="group" aria-label="Brush"></div>
    </section>
    <section>
      <h4>Regions <small>pick a label, then click</small></h4>
      <div class="s2h-pane s2h-map"><img class="s2h-regions" alt="" draggable="false"></div>
      <div class="s2h-chips s2h-labels" role="group" aria-label="Label"></div>
    </section>
    <section>
      <h4>Picture <small class="s2h-busy">updating…</small></h4>
      <div class="s2h-pane"><img class="s2h-picture" alt=""></div>
      <div class="s2h-look">
        <span>Look</span><select name="reference" aria-label="Reference"></select>
        ${uploader("reference", "Upload")}
        <select name="region" aria-label="Region to dress"></select>
        <select name="cloth" aria-label="Cloth"></select>${uploader("cloth", "Upload")}
        <span>Method</span>
        <select name="method" aria-label="Method"><option>guided<option>latent</select>
      </div>
      <div class="s2h-bar">
        <button data-save="regions">Save regions</button>
        <button data-save="picture">Save picture</button>
      </div>
    </section>
  </div>
  <p class="s2h-message" role="status"></p>
</div>`;

// Fill a group with a button for each [name, colour, text]. Gives a function for the chosen name.
function chips(group, entries, chosen) {
  const mark = () => {
    for (const chip of group.children) chip.setAttribute("aria-pressed", chip.name === chosen);
  };
  for (const [name, colour, text = name] of entries) {
    const chip = Object.assign(document.createElement("button"), { name, textContent: text });
    chip.style.setProperty("--colour", rgb(colour));
    chip.onclick = () => {
      chosen = name;
      mark();
    };
    group.append(chip);
  }
  mark();
  return () => chosen;
}

// Fill a menu, after an entry for "none" if that has a text. An open menu is left undisturbed.
function fill(select, names, value, none) {
  const options = names.map((name) => new Option(name, name));
  if (none) options.unshift(new Option(none, ""));
  if (select.length !== options.length) select.replaceChildren(...options);
  select.value = value;
}
