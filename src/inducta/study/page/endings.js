// The ways in which a visit ends. Each says what to do next, and whom to ask.

import { actions, button, element, numeral, pageText } from "./controls.js";
import { isFromProlific, isPreview, isShared, leave, study } from "./identity.js";
import { contact, money, paragraph, prose, screen, sentence } from "./prose.js";
import { consent } from "./screens.js";

const onProlific = (state) => state.prolific || isFromProlific;
const whomToAsk = () => element("p", { class: "small" }, contact());
const giveUp = (state) => sentence(onProlific(state) ? "return_submission" : "close_page");
const nextPerson = (state) =>
  isShared && !onProlific(state) && actions(button(pageText("next_person"), leave, "secondary"));

function code(state, label) {
  const back = element("a", { class: "primary", href: state.return_url }, pageText("to_prolific"));
  const number = element("p", { id: "code" }, state.code);
  return element("div", { class: "code" }, sentence(label), number, onProlific(state) && back);
}

const codeOrClose = (state) =>
  onProlific(state) ? code(state, "prolific_code") : sentence("close_page");

export function saving(session) {
  if (!session.ending) queueMicrotask(() => session.finish({}));
  return screen(pageText("saving_heading"), sentence("keep_open"), sentence("saving_text"));
}

export function complete({ state }) {
  const bonus = "bonus" in state && { points: numeral(state.score), amount: money(state.bonus) };
  return screen(
    pageText("complete_heading"),
    sentence("complete_text"),
    bonus && paragraph(element("b", {}, pageText("bonus_won", bonus))),
    code(state, "completion_code"),
    prose({ html: state.debrief }),
    element("p", { class: "small" }, pageText("pseudonym", state)),
    nextPerson(state),
  );
}

export function declined(session, show) {
  return screen(
    pageText("declined_heading"),
    sentence("declined_text"),
    codeOrClose(session.state),
    whomToAsk(),
    actions(button(pageText("back_to_consent"), () => show(consent(session)), "secondary")),
  );
}

export function failed_comprehension({ state }) {
  const advice = [codeOrClose(state), whomToAsk(), nextPerson(state)];
  return screen(pageText("failed_heading"), sentence("failed_text"), advice);
}

export function withdrawn({ state }) {
  const advice = [giveUp(state), whomToAsk(), nextPerson(state)];
  return screen(pageText("withdrawn_heading"), sentence("withdrawn_text"), advice);
}

/** A refusal with a `reason` is worded for the participant. Any other is a fault of the study. */
export function refused({ state }) {
  const { reason = "failure", detail } = state.refusal;
  const mayPass = ["failure", "changed", "full"].includes(reason);
  const isFinal = ["full", "took_part"].includes(reason);
  return screen(
    pageText("refused_heading"),
    sentence(reason),
    detail && (isPreview || state.preview) && element("p", { class: "warning", lang: "en" }, detail),
    isFinal && giveUp(state),
    whomToAsk(),
    mayPass && actions(button(pageText("try_again"), () => location.reload())),
  );
}

export function confirmWithdrawal(session) {
  const { state } = session;
  const close = () => dialog.close();
  const withdraw = () => {
    close();
    session.withdraw();
  };
  const payment = sentence(onProlific(state) ? "withdraw_payment" : "withdraw_payment_link");
  const dialog = element(
    "dialog",
    { "aria-labelledby": "withdrawal", onclose: () => dialog.remove() },
    element("h2", { id: "withdrawal" }, pageText("withdraw_heading")),
    state.may_withdraw ? [sentence("withdraw_text"), payment] : sentence("withdraw_elsewhere", state),
    (study.contact || !state.may_withdraw) && whomToAsk(),
    actions(
      button(pageText("go_back"), close, "secondary"),
      state.may_withdraw && button(pageText("delete"), withdraw, "danger"),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
