// The task's own script, and what happens when it fails.

import { call } from "./connection.js";
import { study } from "./identity.js";

const here = new URL(".", location).href;

/** Fires "fault" at the first error, which is then its `message`. */
export const faults = Object.assign(new EventTarget(), { message: null });

/** Stop the page, and tell the researcher through the server's log. */
export function report(message) {
  if (faults.message) return;
  faults.message = message.replaceAll(here, "").replaceAll("task.js", study.script).slice(0, 400);
  call("fault", { message: faults.message }).catch(() => {});
  faults.dispatchEvent(new Event("fault"));
}

export function reportError(error, file, line) {
  const ownLine = /\/task\.js:(\d+)/.exec(error?.stack)?.[1];
  const place = ownLine ? `task.js, line ${ownLine}` : file ? `${file}, line ${line}` : "task.js";
  report(`${place}: ${error}`);
}

// A browser extension's errors are not the study's.
addEventListener("error", ({ error, message, filename, lineno }) => {
  if (filename?.startsWith(here) && filename.endsWith(".js")) {
    reportError(error ?? message, filename, lineno);
  }
});
addEventListener("unhandledrejection", ({ reason }) => {
  if (reason?.stack?.includes(here)) reportError(reason);
});

/** The script's exports, once `load` has finished. */
export const task = {};

export async function load() {
  if (document.readyState !== "complete") {
    await new Promise((resolve) => addEventListener("load", resolve));
  }
  try {
    Object.assign(task, await import("./task.js"));
    if (typeof task.trial !== "function") report("task.js exports no function named trial.");
  } catch (error) {
    reportError(error);
  }
}
