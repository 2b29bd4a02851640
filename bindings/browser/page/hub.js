// Carries the runtime's bytes to a hub and back, and connects again after a break.

import { notify } from "./dom.js";

const BACKOFF_MS = { least: 100, most: 2000 };
/** How long the hub may take to let this copy in. */
const PATIENCE_MS = 10_000;

export class Hub {
  #run;
  #address;
  /** @type {WebSocket | undefined} */
  #socket;
  #backoff = BACKOFF_MS.least;
  #lastHeard = 0;
  #hasLeft = false;

  /**
   * @param {import("./choreograph.js").Run} run
   * @param {string} address
   */
  constructor(run, address) {
    this.#run = run;
    this.#address = address;
    this.#connect();
    addEventListener("pagehide", (event) => event.persisted || this.leave());
  }

  /** Call after each batch of frames. */
  send() {
    if (this.#socket && performance.now() - this.#lastHeard > (this.#run.hubSilenceMs() ?? PATIENCE_MS)) {
      // After a stall of the page's own, the hub's messages are still waiting to be handled.
      const heard = this.#lastHeard;
      setTimeout(() => this.#lastHeard === heard && this.#lose("it does not answer"), 100);
    }
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    for (let message; (message = this.#run.nextMessageForHub()); ) {
      this.#socket.send(/** @type {Uint8Array<ArrayBuffer>} */ (message));
    }
  }

  leave() {
    this.#hasLeft = true;
    this.#run.leaveHub();
    this.send();
    this.#socket?.close();
    this.#socket = undefined;
  }

  #connect() {
    if (this.#hasLeft) return;
    if (location.protocol === "https:" && /^ws:\/\/(?!localhost|127\.|\[::1\])/.test(this.#address)) {
      return this.#report("a page that comes over https needs a hub at `wss://`", true);
    }
    const socket = (this.#socket = new WebSocket(this.#address));
    socket.binaryType = "arraybuffer";
    this.#lastHeard = performance.now();
    socket.onopen = () => {
      this.#run.greetHub();
      this.send();
    };
    socket.onmessage = (event) => {
      this.#lastHeard = performance.now();
      const rejection = this.#run.receiveFromHub(new Uint8Array(event.data));
      if (rejection) return this.#lose(rejection, true);
      if (this.#run.hubSilenceMs()) {
        this.#backoff = BACKOFF_MS.least;
        notify("hub", "");
      }
      this.send();
    };
    socket.onclose = () => this.#socket === socket && this.#lose("the connection broke, or was refused");
  }

  /** @param {string} cause */
  #lose(cause, isRejection = false) {
    const socket = this.#socket;
    if (!socket) return;
    this.#socket = undefined;
    socket.onopen = socket.onmessage = null;
    socket.close();
    this.#report(cause, isRejection);
    this.#backoff = Math.min(2 * this.#backoff, BACKOFF_MS.most);
    // The jitter keeps a whole class from coming back at the same moment.
    setTimeout(() => this.#connect(), this.#backoff * (0.5 + Math.random() / 2));
  }

  /**
   * @param {string} cause
   * @param {boolean} isRejection
   */
  #report(cause, isRejection) {
    this.#run.reportHubAway(`the hub at ${this.#address} is away: ${cause}`, isRejection);
    notify("hub", `Not connected to the others: ${cause}.`);
  }
}
