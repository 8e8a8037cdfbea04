// The screens before the trials: who is there, consent, instructions and the comprehension check.

import { actions, button, element, pageText } from "./controls.js";
import { quizForm } from "./forms.js";
import { link, study, visits } from "./identity.js";
import { money, paragraph, prose, screen, sentence } from "./prose.js";

/** Send a request, and keep the screen's buttons from sending another. */
function send(session, action, body) {
  for (const control of document.querySelectorAll("main button")) control.disabled = true;
  session.act(action, body);
}

/** Ask who has opened a link that was used here before. `choose()` means someone new. */
export function who(choose, show) {
  const label = ({ began }) => {
    if (!began) return pageText("who_visit_undated");
    const style = { dateStyle: "medium", timeStyle: "short" };
    return pageText("who_visit", { time: new Date(began).toLocaleString(document.documentElement.lang, style) });
  };
  const earlier = () =>
    screen(
      pageText("who_earlier"),
      sentence("who_warning"),
      element(
        "div",
        { class: "visits" },
        visits().reverse().map((visit) => button(label(visit), () => choose(visit.person), "secondary")),
      ),
      actions(button(pageText("go_back"), () => show(who(choose, show)))),
    );
  return screen(
    pageText("who_heading"),
    sentence("who_text"),
    actions(
      button(pageText("who_earlier"), () => show(earlier()), "secondary"),
      button(pageText("who_new"), () => choose()),
    ),
  );
}

export function consent(session) {
  return screen(
    pageText("consent_heading"),
    prose({ html: study.consent }),
    actions(
      button(pageText("disagree"), () => send(session, "decline", link), "secondary"),
      button(pageText("agree"), () => send(session, "consent", link)),
    ),
  );
}

function bonusTerms() {
  if (!study.bonus) return null;
  const { per_point, maximum } = study.bonus;
  const most = maximum && ` ${pageText("bonus_maximum", { amount: money(maximum) })}`;
  const spared = study.criterion ? ` ${pageText("bonus_criterion")}` : null;
  return paragraph(pageText("bonus_rate", { amount: money(per_point) }), spared, most);
}

function quiz(session) {
  const { tries, questions, instructions } = session.state;
  const again = element("summary", {}, pageText("quiz_reread"));
  return screen(
    pageText("quiz_heading"),
    tries
      ? element("p", { class: "warning", role: "alert" }, pageText("quiz_wrong"))
      : sentence("quiz_tries", study),
    element("details", { open: tries > 0 }, again, prose(instructions), bonusTerms()),
    quizForm(questions, (choices) => send(session, "comprehension", { attempt: tries + 1, choices })),
  );
}

export function instructions(session, show) {
  const { state } = session;
  if (state.tries) return quiz(session);
  const onward = () =>
    state.questions.length
      ? show(quiz(session))
      : send(session, "comprehension", { attempt: 1, choices: [] });
  return screen(
    pageText("instructions_heading"),
    prose(state.instructions),
    bonusTerms(),
    actions(button(pageText("continue"), onward)),
  );
}
