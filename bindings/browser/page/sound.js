// Plays the runtime's mix, as short buffers that follow each other.

import { element } from "./dom.js";

const RATE = 48000;
/** How far ahead the mix is queued. It grows each time the queue runs dry, and sinks again slowly. */
const LEAD_SECONDS = { least: 0.05, most: 0.4 };

export class Speakers {
  #run;
  /** @type {AudioContext | undefined} */
  #context;
  /** The frame of the context's time at which the queue ends. */
  #queuedTo = 0;
  #lead = LEAD_SECONDS.least;

  /** @param {import("./choreograph.js").Run} run */
  constructor(run) {
    this.#run = run;
    if (!run.hasSounds()) return;
    const context = (this.#context = new AudioContext({ sampleRate: RATE, latencyHint: "interactive" }));
    // Browsers keep a page silent until the visitor has done something.
    const showButton = () => void (element("sound").hidden = ["running", "closed"].includes(context.state));
    context.addEventListener("statechange", showButton);
    setTimeout(showButton, 300);
    for (const type of ["pointerdown", "pointerup", "keydown"]) {
      addEventListener(type, () => context.state !== "closed" && context.resume());
    }
  }

  /** Call after each frame. */
  listen() {
    if (this.#context?.state === "running") this.#run.listen();
  }

  fill() {
    const context = this.#context;
    if (context?.state !== "running") return;
    const now = Math.ceil((context.currentTime + context.baseLatency) * RATE);
    const hasRunDry = this.#queuedTo > 0 && this.#queuedTo < now;
    this.#lead = Math.min(Math.max(this.#lead * (hasRunDry ? 1.5 : 0.9995), LEAD_SECONDS.least), LEAD_SECONDS.most);
    this.#queuedTo = Math.max(this.#queuedTo, now);
    const frames = Math.round(now + this.#lead * RATE - this.#queuedTo);
    if (frames <= 0) return;
    const samples = /** @type {Float32Array<ArrayBuffer>} */ (this.#run.mix(frames));
    const buffer = context.createBuffer(2, frames, RATE);
    buffer.copyToChannel(samples.subarray(0, frames), 0);
    buffer.copyToChannel(samples.subarray(frames), 1);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.start(this.#queuedTo / RATE);
    this.#queuedTo += frames;
  }

  close() {
    setTimeout(() => this.#context?.close(), 1000 * this.#lead);
  }
}
