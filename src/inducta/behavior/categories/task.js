import { actions, button, element, hint, question, shortcut, text } from "./controls.js";

const KEYS = ["F", "J"];

// Outlines that fit between −1 and 1.
const OUTLINES = {
  circle: "M-.88 0A.88 .88 0 1 0 .88 0A.88 .88 0 1 0-.88 0Z",
  square: "M-.8-.8H.8V.8H-.8Z",
  triangle: "M0-.92L1 .82H-1Z",
  star: "M0-.95L.28-.33L.95-.26L.45 .2L.59 .86L0 .52L-.59 .86L-.45 .2L-.95-.26L-.28-.33Z",
  cross: "M-.33-.92H.33V-.33H.92V.33H.33V.92H-.33V.33H-.92V-.33H-.33Z",
  heart: "M0 .9C-1.7-.25-.6-1.35 0-.48C.6-1.35 1.7-.25 0 .9Z",
  moon: "M.72-.78A.92 .92 0 1 0 .72 .78A.82 .82 0 0 1 .72-.78Z",
  arrow: "M0-.95L.88 .02H.36V.92H-.36V.02H-.88Z",
};

/** The object in black on white, on a card of one size by which to judge its own. */
function picture({ shape, fill, size, frame }) {
  const card = { class: "stimulus object", viewBox: "-50 -50 100 100" };
  if (!shape) return element("svg", { ...card, class: "stimulus object empty", "aria-hidden": "true" });
  const words = [shape, size, fill, frame === "framed" && frame].filter(Boolean);
  const transform = `scale(${size === "large" ? 34 : 15})`;
  return element(
    "svg",
    { ...card, role: "img", "aria-label": words.map((word) => text(word)).join(", ") },
    frame === "framed" && element("rect", { x: -44, y: -44, width: 88, height: 88, rx: 3 }),
    element("path", { d: OUTLINES[shape], class: fill, transform }),
  );
}

export function trial({ stimulus, instruction, before, view }, respond) {
  const fresh = before && before.problem !== stimulus.problem;
  const choices = view.labels.map((label, response) =>
    shortcut(KEYS[response], button(label, () => respond({ response }), "secondary category")),
  );
  const [first, second] = view.labels;
  return [
    question(text(fresh ? "question_new" : "question"), instruction),
    picture(stimulus),
    actions(...choices),
    hint("", text("keys", { first, second })),
  ];
}

export function feedback({ stimulus, view, truth }) {
  const label = element("b", {}, view.labels[truth.category]);
  return [picture(stimulus), element("p", { class: "verdict-category" }, text("belongs"), " ", label)];
}
