// A study's page, in a notebook or on its own. `send` takes {step, place}, or {} to ask where we
// are. The reply goes to the function that `mount` returns.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function mount(parent, send) {
  const root = element("div", { className: "s2h-study", tabIndex: 0 });
  const alert = element("p", { role: "alert", hidden: true });
  const body = element("div", {});
  let shown = null;
  let started = false; // a glimpse waits for a click, so that nobody misses the first
  root.append(body, alert);
  parent.append(root);
  root.onkeydown = (event) => {
    if (event.repeat || !/^[1-9]$/.test(event.key)) return;
    event.stopPropagation();
    body.querySelectorAll(".s2h-choice")[event.key - 1]?.click();
  };

  const busy = (state) => {
    root.ariaBusy = state;
    for (const button of body.querySelectorAll("button")) button.disabled = state;
  };
  const choice = (view, place, ...content) => {
    const onclick = () => {
      root.focus({ preventScroll: true });
      busy(true);
      send({ step: view.step, place });
    };
    return element("button", { className: "s2h-choice", onclick }, ...content);
  };
  const captioned = (src, text) => [element("img", { src, alt: "" }), element("span", {}, text)];

  function vote(view) {
    const inputs = Object.entries(view.inputs).map(([name, src]) =>
      element("figure", {}, ...captioned(src, name)),
    );
    const choices = view.choices.map((src, n) => choice(view, n, ...captioned(src, n + 1)));
    return [element("div", { className: "s2h-row" }, ...inputs, ...choices)];
  }

  function glimpse(view) {
    const stage = element("div", { className: "s2h-stage" });
    const buttons = ["1: Photo", "2: Generated"].map((text, n) => choice(view, n, text));
    const flash = async () => {
      started = true;
      root.focus({ preventScroll: true });
      stage.replaceChildren();
      const picture = element("img", { src: view.glimpse, alt: "" });
      await picture.decode(); // the second begins once it can be painted
      stage.append(picture);
      setTimeout(() => {
        picture.remove();
        for (const button of buttons) button.disabled = false;
      }, view.time);
    };
    for (const button of buttons) button.disabled = true;
    if (started) flash();
    else {
      const advice = element("p", {}, "Each picture shows for one second, with its face hidden.");
      stage.append(advice, element("button", { onclick: flash }, "Start"));
    }
    return [stage, element("div", { className: "s2h-row" }, ...buttons)];
  }

  send({});
  return (view) => {
    alert.hidden = !view.error;
    alert.textContent = view.error ?? "";
    if (view.error) return busy(false);
    if (view.step === shown) return;
    shown = view.step;
    root.ariaBusy = false;
    const done = view.step === view.steps;
    body.replaceChildren(
      element("progress", { value: view.step, max: view.steps }),
      element("small", {}, `${view.step} of ${view.steps} answers saved`),
      element("h3", {}, done ? "That was the last. Thank you." : view.question),
      ...(done ? [] : view.glimpse ? glimpse(view) : vote(view)),
    );
  };
}
