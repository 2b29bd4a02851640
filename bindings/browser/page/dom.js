// The parts of the page that tell the visitor something.

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** A failure whose message is meant for the visitor. */
export class Refusal extends Error {}

/**
 * Covers the scene with a message.
 * @param {"loading" | "ended" | "failed"} state
 * @param {string} message
 */
export function drawCurtain(state, message, cause = "") {
  document.body.dataset.state = state;
  element("curtain").hidden = false;
  element("progress").hidden = state !== "loading";
  element("message").textContent = message;
  element("cause").textContent = cause;
}

export function raiseCurtain() {
  document.body.dataset.state = "running";
  element("curtain").hidden = true;
}

/** @type {Map<string, string>} */
const notices = new Map();

/**
 * Shows a line in the corner until the next about the same topic. An empty one removes it.
 * @param {string} topic
 * @param {string} text
 */
export function notify(topic, text) {
  if (text && notices.get(topic) !== text) console.warn(text);
  notices.set(topic, text);
  const notice = element("notice");
  notice.textContent = [...notices.values()].join(" ").trim();
  notice.hidden = !notice.textContent;
}

const CAPTION_MS = 4000;
let captionTimer = 0;

/** @param {string} text */
export function showCaption(text) {
  const caption = element("caption");
  caption.textContent = text;
  caption.hidden = !text;
  clearTimeout(captionTimer);
  captionTimer = setTimeout(() => (caption.hidden = true), CAPTION_MS);
}
