// Scatter plots. Positions are percentages, so marks and text keep their size on any screen.

import { element, numeral, pageText } from "./controls.js";

function ticks([low, high]) {
  const rough = (high - low) / 6;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough * 0.8);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

/**
 * A plot of the points `x`, `y` on the axes of `view`, with its scales `across` and `up`.
 * `curve({ x, y })` draws a line behind the points.
 */
export function scatter({ x, y }, view) {
  const share = (value, [low, high]) => (100 * (value - low)) / (high - low);
  const across = (value) => `${share(value, view.x)}%`;
  const up = (value) => `${100 - share(value, view.y)}%`;
  const label = (value, place) => element("text", place, numeral(value));

  const svg = element(
    "svg",
    { role: "img", "aria-label": pageText("plot_label", { count: x.length }) },
    element("rect", { class: "field", width: "100%", height: "100%" }),
    ticks(view.x).flatMap((tick) => [
      element("line", { class: "grid", x1: across(tick), x2: across(tick), y1: 0, y2: "100%" }),
      label(tick, { x: across(tick), y: "100%", dy: 17, "text-anchor": "middle" }),
    ]),
    ticks(view.y).flatMap((tick) => [
      element("line", { class: "grid", x1: 0, x2: "100%", y1: up(tick), y2: up(tick) }),
      label(tick, { x: -7, y: up(tick), dy: 4, "text-anchor": "end" }),
    ]),
    x.map((_, i) => element("circle", { class: "point", cx: across(x[i]), cy: up(y[i]), r: 4 })),
  );
  const curve = (line) => {
    const corners = line.x.map((at, i) => `${share(at, view.x)} ${100 - share(line.y[i], view.y)}`);
    const path = element("path", { class: "curve", d: `M${corners.join("L")}` });
    const layer = element("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, path);
    svg.insertBefore(layer, svg.querySelector(".point"));
  };
  return { figure: element("span", { class: "plot" }, svg), svg, across, up, curve };
}
