// Keep the second half of a double tap off the next screen.
//
// When a tap has replaced what was tapped, or has opened a dialog, an invisible disc covers that spot
// for a little longer than a double tap takes. The rest of the screen responds at once.

import { element } from "./controls.js";

const GUARD_MS = 550;
let tap = null;

addEventListener(
  "pointerup",
  ({ target, clientX, clientY }) => {
    if (target.matches?.(".shield")) return;
    const dialog = document.querySelector("dialog[open]");
    tap = { target, dialog, x: clientX, y: clientY, until: performance.now() + GUARD_MS };
  },
  { capture: true },
);

function cover() {
  if (!tap || performance.now() > tap.until) return;
  const dialog = document.querySelector("dialog[open]");
  if (tap.target.isConnected && dialog === tap.dialog) return;
  const swallow = (event) => event.preventDefault();
  const shield = element("div", { class: "shield", onmousedown: swallow, ontouchend: swallow });
  Object.assign(shield.style, { left: `${tap.x}px`, top: `${tap.y}px` });
  const expired = new Promise((resolve) => setTimeout(resolve, tap.until - performance.now()));
  // A finger that came down on the disc must also come up on it.
  let lifted;
  shield.addEventListener("pointerdown", () => {
    lifted = new Promise((resolve) => {
      for (const type of ["pointerup", "pointercancel"]) {
        addEventListener(type, () => setTimeout(resolve, 50), { once: true });
      }
    });
  });
  expired.then(() => lifted).then(() => shield.remove());
  tap = null;
  (dialog ?? document.body).append(shield);
}

new MutationObserver(cover).observe(document.body, {
  childList: true,
  subtree: true,
  attributeFilter: ["open"],
});
