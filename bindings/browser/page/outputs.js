// What a visit writes: logs, screenshots and its recording. Each can be downloaded, and is posted if the author has
// given an address.

import { element } from "./dom.js";

const POST_INTERVAL_MS = 1000;
/** A recording grows all the time, and is posted whole. So it waits this long, unless a log has grown too. */
const RECORDING_INTERVAL_MS = 20_000;

/**
 * @typedef {object} Output
 * @property {BlobPart[]} parts
 * @property {number} kept How many of the parts have been downloaded or posted.
 * @property {boolean} isResult Its loss would be the loss of what the visit was for.
 */

export class Outputs {
  /** @type {Map<string, Output>} */
  #files = new Map();
  #address;
  /** It tells this visit's files from all others. */
  #visit;
  #recordingName;
  #lastFrame = 0;
  #lastRecordingPost = 0;
  #isPosting = false;

  /**
   * @param {string} sceneName
   * @param {string | null} address
   */
  constructor(sceneName, address) {
    const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "");
    this.#visit = `${time}-${crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0")}`;
    this.#recordingName = `${sceneName}.cues`;
    this.#address = address;
    if (address) setInterval(() => this.#post(), POST_INTERVAL_MS);
    addEventListener("beforeunload", (event) => this.#unkept().some(([, file]) => file.isResult) && event.preventDefault());
    // This is the last moment that a phone reliably tells of.
    document.addEventListener("visibilitychange", () => document.hidden && this.#sendBeacons());
  }

  /**
   * @param {string} name
   * @param {string} line
   * @param {string | undefined} header
   */
  append(name, line, header) {
    this.#open(name, header === undefined ? [] : [`${header}\n`], true).parts.push(`${line}\n`);
  }

  /**
   * @param {string} name
   * @param {Uint8Array<ArrayBuffer>} png
   */
  addPicture(name, png) {
    const stem = name.replace(/\.png$/i, "");
    let free = `${stem}.png`;
    for (let number = 2; this.#files.has(free); number++) free = `${stem}-${number}.png`;
    this.#open(free, [png], true);
  }

  /**
   * Takes a frame's lines. They come before the frame runs, so that one which fails can be replayed.
   * @param {number} frame
   * @param {string} cues
   * @param {string} trace
   */
  record(frame, cues, trace) {
    this.#lastFrame = frame;
    if (cues) this.#open(this.#recordingName, [], false).parts.push(cues);
    if (trace) this.#open("trace.jsonl", [], false).parts.push(trace);
  }

  finish() {
    this.#lastRecordingPost = -Infinity;
    /** @type {HTMLDetailsElement} */ (element("files")).open ||= !this.#address && this.#unkept().some(([, it]) => it.isResult);
  }

  /**
   * @param {string} name
   * @param {BlobPart[]} parts
   * @param {boolean} isResult
   */
  #open(name, parts, isResult) {
    const known = this.#files.get(name);
    if (known) return known;
    const file = { parts, kept: 0, isResult };
    this.#files.set(name, file);
    const button = Object.assign(document.createElement("button"), { textContent: name });
    button.addEventListener("click", () => this.#download(name, file));
    element("downloads").append(button);
    element("files").hidden = false;
    return file;
  }

  #unkept() {
    return [...this.#files].filter(([, file]) => file.kept < file.parts.length);
  }

  /**
   * @param {string} name
   * @param {Output} file
   */
  #content(name, file) {
    return new Blob(name === this.#recordingName ? [...file.parts, `${this.#lastFrame} wait\n`] : file.parts);
  }

  /**
   * @param {string} name
   * @param {Output} file
   */
  #download(name, file) {
    const href = URL.createObjectURL(new Blob([this.#content(name, file)], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: `${this.#visit}-${name}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    if (!this.#address) file.kept = file.parts.length;
    // The keys go back to the scene.
    element("scene").focus();
  }

  /** @param {string} name */
  #urlOf(name) {
    const url = new URL(this.#address ?? "", location.href);
    url.searchParams.set("visit", this.#visit);
    url.searchParams.set("file", name);
    return url;
  }

  /** Each post holds a whole file, so one that is lost or repeated does no harm. */
  async #post() {
    const unkept = this.#unkept();
    const isDue = unkept.some(([, it]) => it.isResult) || performance.now() - this.#lastRecordingPost > RECORDING_INTERVAL_MS;
    if (this.#isPosting || !isDue || unkept.length === 0) return;
    this.#isPosting = true;
    let hasFailed = false;
    for (const [name, file] of unkept.sort(([, a], [, b]) => Number(b.isResult) - Number(a.isResult))) {
      const count = file.parts.length;
      const options = { method: "POST", body: this.#content(name, file), signal: AbortSignal.timeout(60_000) };
      const response = await fetch(this.#urlOf(name), options).catch(() => undefined);
      if (response?.ok) file.kept = count;
      else hasFailed = true;
    }
    this.#lastRecordingPost = performance.now();
    this.#isPosting = false;
    element("files").children[0].textContent = hasFailed ? "Files: not sent" : "Files";
    element("delivery").textContent = hasFailed
      ? "These have not reached the scene's author. The page keeps trying; you can also download them."
      : "These are sent to the scene's author.";
  }

  /** A browser takes 64 KiB of these at most, and tells nothing of their fate. */
  #sendBeacons() {
    if (!this.#address) return;
    for (const [name, file] of this.#unkept().reverse()) navigator.sendBeacon(this.#urlOf(name), this.#content(name, file));
  }
}
