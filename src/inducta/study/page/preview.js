// The researcher's tools under a preview. No participant sees these words.

import { call } from "./connection.js";
import { button, element } from "./controls.js";
import * as endings from "./endings.js";
import { isPreview, leave, link, memory } from "./identity.js";

const ENDINGS = {
  complete: "Completed",
  declined: "No consent",
  failed_comprehension: "Failed the comprehension check",
  withdrawn: "Withdrawn",
  refused: "Study full",
};

function restart() {
  memory.forget();
  leave();
}

function menu(label, options, onChoose, chosen = "") {
  const entries = Object.entries(options).map(([value, name]) =>
    element("option", { value, selected: value === chosen }, name),
  );
  const onchange = (event) => onChoose(event.target.value);
  return element("select", { "aria-label": label, onchange }, entries);
}

function conditionMenu(conditions) {
  const choose = (condition) => {
    const address = new URL(location);
    address.searchParams.set("condition", condition);
    history.replaceState(null, "", address);
    restart();
  };
  const options = { "": "Any condition", ...Object.fromEntries(conditions.map((c) => [c, c])) };
  return menu("Condition", options, choose, link.condition);
}

/** Each ending as someone from Prolific would see it. */
function endingMenu(known, session, show) {
  const choose = (stage) => {
    if (!stage) return session.onChange();
    const state = { ...known[stage], prolific: true, participant: "p0123456789" };
    state.refusal = { reason: "full" };
    show(endings[stage]({ state, act: (...request) => session.act(...request) }, show));
  };
  return menu("Ending", { "": "Show an ending…", ...ENDINGS }, choose);
}

/** The bar's content. The menus and the warnings come only with the preview key. */
export function previewBar(session, show) {
  const badge = element("span", { class: "badge" }, "Preview: not part of the data");
  const bar = element("div", { class: "preview", lang: "en", dir: "ltr" }, badge);
  bar.append(button("Start again", restart, "quiet"));
  const fill = ({ problems, conditions, endings }) => {
    if (conditions.length) badge.after(conditionMenu(conditions));
    badge.after(endingMenu(endings, session, show));
    bar.append(...problems.map((problem) => element("p", { class: "warning" }, problem)));
  };
  if (isPreview) call("preview", link).then(fill, () => bar.remove());
  return bar;
}
