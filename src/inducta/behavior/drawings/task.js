import { actions, button, drag, element, hint, numeral, question, text } from "./controls.js";
import { scatter } from "./plot.js";

const KEY_STEPS = 3; // How many recorded heights a sideways key moves on.
const KEY_LEVELS = 40; // How many presses lead from the bottom to the top.
const SLACK = 3; // How many heights at either end may be left undrawn.

/** The points, the shaded band to draw in, and `show(x, y)` to put a curve there. */
function canvas(stimulus, view) {
  const plot = scatter(stimulus, view);
  const [left, right] = [stimulus.at[0], stimulus.at.at(-1)].map((x) => parseFloat(plot.across(x)));
  const band = element("rect", { class: "band", x: `${left}%`, width: `${right - left}%`, height: "100%" });
  plot.svg.querySelector(".field").after(band);
  const path = element("path", { class: "drawn" });
  plot.svg.append(element("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, path));
  const show = (x, y) => {
    const corners = x.map((_, i) => `${parseFloat(plot.across(x[i]))} ${parseFloat(plot.up(y[i]))}`);
    // The first corner comes twice, so that a single one shows as a dot.
    path.setAttribute("d", corners.length ? `M${[corners[0], ...corners].join("L")}` : "");
  };
  return { ...plot, show };
}

/** Every height: straight lines join those that are set, and the ends stay level. */
function joined(heights) {
  const set = heights.flatMap((height, i) => (height === null ? [] : [i]));
  return heights.map((_, i) => {
    const before = set.findLast((k) => k <= i) ?? set[0];
    const after = set.find((k) => k >= i) ?? before;
    const share = after === before ? 0 : (i - before) / (after - before);
    return heights[before] + share * (heights[after] - heights[before]);
  });
}

export function trial({ stimulus, instruction, view }, respond) {
  const { at } = stimulus;
  const [bottom, top] = view.y;
  const last = at.length - 1;
  const { figure, svg, across, up, show } = canvas(stimulus, view);
  const heights = at.map(() => null);
  const within = (value, low, high) => Math.min(Math.max(value, low), high);
  const isOutside = at[0] > stimulus.x.at(-1);
  const start = () => ({ step: 0, height: stimulus.y.at(isOutside ? -1 : 0) });
  let pen = start();

  const curve = () => joined(heights).map((y) => within(Number(y.toPrecision(5)), bottom, top));
  const next = button(text("next"), () => respond({ drawn: curve() }));
  const ring = element("circle", { class: "guess pen", r: 6 });
  const status = element("span", { class: "spoken", role: "status" });
  const update = () => {
    const from = heights.findIndex((height) => height !== null);
    const to = heights.findLastIndex((height) => height !== null);
    if (from < 0) show([], []);
    else show(at.slice(from, to + 1), joined(heights).slice(from, to + 1));
    ring.setAttribute("cx", across(at[pen.step]));
    ring.setAttribute("cy", up(pen.height));
    next.disabled = from < 0 || from > SLACK || to < last - SLACK;
  };
  /** Move the pen. With `stroke`, it replaces all that it passes over. */
  const move = (step, height, stroke) => {
    const to = { step: within(step, 0, last), height: within(height, bottom, top) };
    const count = stroke ? Math.abs(to.step - pen.step) : 0;
    for (let i = 0; i < count; i++) {
      const passed = pen.step + i * Math.sign(to.step - pen.step);
      heights[passed] = pen.height + (i / count) * (to.height - pen.height);
    }
    heights[to.step] = to.height;
    pen = to;
    update();
  };

  drag(svg, (event) => {
    if (!event.isPrimary) return;
    const box = svg.getBoundingClientRect();
    const x = view.x[0] + ((view.x[1] - view.x[0]) * (event.clientX - box.left)) / box.width;
    const y = top - ((top - bottom) * (event.clientY - box.top)) / box.height;
    const step = Math.round((last * (x - at[0])) / (at[last] - at[0]));
    const isStroke = event.type === "pointermove";
    // A stroke that runs on past the band must not drag the curve's end with it.
    if (isStroke && step > last + 1 && pen.step === last) return;
    figure.classList.remove("typing");
    move(step, y, isStroke);
  });

  figure.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && !event.repeat) return next.click();
    const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0;
    const upward = { ArrowDown: -1, ArrowUp: 1 }[event.key] ?? 0;
    if (!sideways && !upward) return;
    event.preventDefault();
    figure.classList.add("typing");
    const fine = event.shiftKey ? 1 / KEY_STEPS : 1;
    const step = within(pen.step + sideways * Math.round(fine * KEY_STEPS), 0, last);
    heights[pen.step] ??= pen.height;
    const height = upward ? pen.height + (upward * fine * (top - bottom)) / KEY_LEVELS : pen.height;
    move(step, sideways ? (heights[step] ?? height) : height, false);
    const [x, y] = [at[pen.step], pen.height].map((value) => numeral(Number(value.toPrecision(3))));
    status.textContent = text("position", { x, y });
  });

  const clear = () => {
    heights.fill(null);
    pen = start();
    update();
    figure.focus({ preventScroll: true });
  };
  svg.append(ring);
  figure.append(status);
  figure.classList.add("drawing");
  const attributes = { tabindex: 0, role: "application", "aria-labelledby": "question", "data-focus": "" };
  for (const [name, value] of Object.entries(attributes)) figure.setAttribute(name, value);
  update();
  return [
    question(text(isOutside ? "continue_curve" : "draw_curve"), instruction),
    figure,
    hint(text("draw_hint"), text("draw_keys")),
    actions(button(text("clear"), clear, "secondary"), next),
  ];
}

export function feedback({ stimulus, view, response, truth }) {
  const { figure, curve, show } = canvas(stimulus, view);
  curve({ x: stimulus.at, y: truth.curve });
  show(stimulus.at, response.drawn);
  figure.classList.add("revealed");
  return [figure, hint(text("feedback"))];
}
