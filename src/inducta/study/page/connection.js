// How the page reaches the server.

import { study, token } from "./identity.js";

/** The server has turned a request down, so sending it again would not help. */
export class Refusal extends Error {
  constructor(status, { message, reason, detail }) {
    super(message);
    Object.assign(this, { status, reason, detail });
  }
}

/** Fires "lost" when a request fails, "busy" when it must wait, and "found" when it gets through. */
export const network = new EventTarget();

const BUSY = 429;

async function attempt(action, body, patience) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), patience);
  try {
    const response = await fetch(`api/${action}`, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "x-study": `${study.id}.${study.fingerprint}`,
        "x-token": token,
      },
      body: JSON.stringify(body),
      signal: abort.signal,
    });
    // A proxy's error or a hotel's login page counts as no reply.
    if (!response.headers.has("x-inducta") || [400, 503].includes(response.status)) return null;
    const reply = await response.json();
    return response.ok ? reply : new Refusal(response.status, reply);
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
  }
}

function pause(milliseconds) {
  return new Promise((resolve) => {
    const wake = () => {
      removeEventListener("online", wake);
      resolve();
    };
    addEventListener("online", wake);
    setTimeout(wake, milliseconds);
  });
}

/** Send until the server replies. Every action is safe to repeat. */
export async function call(action, body = {}) {
  for (let failures = 0; ; failures++) {
    const reply = await attempt(action, body, Math.min(15_000 * (failures + 1), 120_000));
    const busy = reply instanceof Refusal && reply.status === BUSY;
    network.dispatchEvent(new Event(busy ? "busy" : reply ? "found" : "lost"));
    if (reply instanceof Refusal && !busy) throw reply;
    if (reply && !busy) return reply;
    await pause(Math.min(400 * 2 ** failures, 5000) * (0.75 + Math.random() / 2));
  }
}
