// Building blocks for screens and tasks.

const SVG = new Set(["svg", "line", "circle", "text", "g", "rect", "path"]);

let texts = JSON.parse(document.getElementById("study")?.textContent ?? "{}").texts;

/** Give the `page` and `task` texts, on a page that is not the study's own. */
export function useTexts(given) {
  texts = given;
}

function fill(words, key, values) {
  if (typeof words !== "string") throw new Error(`There is no text named "${key}".`);
  return words.replace(/\{(\w+)\}/g, (placeholder, name) => values[name] ?? placeholder);
}

/** One of the task's texts, with each value in place of its {name}. */
export function text(key, values = {}) {
  return fill(texts.task[key] ?? texts.page[key], key, values);
}

/** The same for one of the page's own. */
export function pageText(key, values = {}) {
  return fill(texts.page[key], key, values);
}

/** A number with the language's decimal mark. */
export function numeral(value) {
  const options = { useGrouping: false, maximumSignificantDigits: 12, numberingSystem: "latn" };
  return (value + 0).toLocaleString(document.documentElement.lang || "en", options).replace("-", "−");
}

/** An element. Children that are strings stay text. */
export function element(tag, attributes = {}, ...children) {
  const node = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** A button that ignores the tail of a double click or a held key from the screen before. */
export function button(label, action, kind = "primary") {
  const born = performance.now();
  const onclick = (event) => {
    if (event.detail < 2 || performance.now() - born > 300) action(event);
  };
  const onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  return element("button", { type: "button", class: kind, onclick, onkeydown }, label);
}

/** Let a key press a button for as long as the button is on the page. */
export function shortcut(key, target) {
  const listen = (event) => {
    if (!target.isConnected) return removeEventListener("keydown", listen);
    const plain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
    // A layout without Latin letters still has them printed on its keys.
    const byPlace = /^[^\p{Script=Latin}\P{L}]$/u.test(event.key) && event.code === `Key${key}`;
    if (plain && (byPlace || event.key.toLowerCase() === key.toLowerCase())) {
      if (!document.querySelector("dialog[open]") && !target.closest("[inert]")) target.click();
    }
  };
  addEventListener("keydown", listen);
  target.setAttribute("aria-keyshortcuts", key);
  return target;
}

/** The heading of a trial: its question, or an attention check's instruction in its place. */
export function question(words, instruction) {
  return element("h1", { id: "question", class: "question" }, instruction || words);
}

/** A line of help. Its part about `keys` is hidden on a touch screen. */
export function hint(words, keys) {
  const forKeys = keys && element("span", { class: "keys" }, ` ${keys}`);
  return element("p", { class: words ? "hint" : "hint keys" }, words, forKeys);
}

/** Call `move(event)` while a mouse, finger or pen is down on `surface`. */
export function drag(surface, move) {
  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    event.preventDefault();
    surface.setPointerCapture(event.pointerId);
    move(event);
  });
  surface.addEventListener("pointermove", (event) => {
    if (surface.hasPointerCapture(event.pointerId)) move(event);
  });
  // Chromium takes a quick stroke for a fling, and would spend the next tap on stopping that.
  surface.addEventListener("touchmove", (event) => event.preventDefault());
}

/** Like `drag`, but a finger that scrolls the page across `surface` changes nothing. */
export function point(surface, move) {
  let landed = null;
  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    event.preventDefault();
    surface.setPointerCapture(event.pointerId);
    landed = event;
    if (event.pointerType === "mouse") move(event);
  });
  surface.addEventListener("pointermove", (event) => {
    if (landed?.pointerId !== event.pointerId) return;
    const [across, down] = [event.clientX - landed.clientX, event.clientY - landed.clientY];
    if (event.pointerType === "mouse" || Math.abs(across) > 8 + Math.abs(down)) move(event);
  });
  surface.addEventListener("pointerup", (event) => {
    if (landed?.pointerId === event.pointerId) move(event);
    landed = null;
  });
  // The browser cancels the pointer once it takes the gesture for a scroll.
  surface.addEventListener("pointercancel", () => (landed = null));
}

/**
 * A range input that has no value until it is moved, and a Next button that waits for one.
 * `onMove(value)` follows it, and `respond(value)` gets the answer.
 */
export function unsetRange({ min, max, step }, onMove, respond) {
  const input = element("input", {
    type: "range",
    class: "unset",
    min,
    max,
    step,
    "aria-labelledby": "question",
    "aria-valuetext": pageText("no_answer"),
    "data-focus": true,
  });
  // Only where the arrow keys set out from: it is never shown, and cannot be sent untouched.
  input.value = (min + max) / 2;
  const next = button(pageText("next"), () => respond(input.valueAsNumber));
  next.disabled = true;
  let answer = input.value;
  const set = (value) => {
    input.value = value;
    answer = input.value;
    input.classList.remove("unset");
    input.removeAttribute("aria-valuetext");
    input.focus({ preventScroll: true });
    next.disabled = false;
    onMove(input.valueAsNumber);
  };
  // Left to itself, the input jumps to any finger, even one that is only scrolling past.
  let isTouched = false;
  input.addEventListener("pointerdown", (event) => (isTouched = event.pointerType === "touch"));
  for (const type of ["touchend", "touchcancel"]) {
    input.addEventListener(type, () => setTimeout(() => (isTouched = false)));
  }
  input.addEventListener("input", () => (isTouched ? (input.value = answer) : set(input.value)));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.repeat) next.click();
  });
  return { input, next, set };
}

/** A scale from 0 to 100 with words at its ends, and its Next button. */
export function slider([low, high], respond) {
  const THUMB = 28;
  const readout = element("span", { class: "readout" }, pageText("slider_hint"));
  const follow = (value) => {
    readout.textContent = value;
    readout.classList.add("set");
  };
  const { input, next, set } = unsetRange({ min: 0, max: 100, step: 1 }, follow, respond);
  // Some phones move a slider only by its thumb, and this one has none to begin with.
  point(input, (event) => {
    const box = input.getBoundingClientRect();
    set((100 * (event.clientX - box.left - THUMB / 2)) / (box.width - THUMB));
  });
  const end = (number, words) => element("span", {}, element("b", {}, number), words);
  const scale = element("div", { class: "scale" }, end("0", low), readout, end("100", high));
  return [element("div", { class: "slider" }, input, scale), actions(next)];
}

/** A row of buttons. */
export function actions(...buttons) {
  return element("div", { class: "actions" }, buttons);
}
