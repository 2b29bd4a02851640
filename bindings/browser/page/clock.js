// Decides when frames are due, as the desktop's pacer does.

const FRAME_MS = 1000 / 60;
/** After a stall the scene catches up by a second at most. A hidden page is woken about that often. */
const MAX_CATCH_UP_FRAMES = 66;
const LONGEST_BATCH_MS = 100;
/** A display that wakes the page a little early must not put a frame off until its next picture. */
const EARLY_MS = 4;

export class Clock {
  #run;
  /** The moment that `#frames` counts from. */
  #origin = 0;
  #frames = 0;
  #isStopped = false;
  #lastPicture = 0;
  /** A running mean of the time between pictures. */
  pictureMs = FRAME_MS;

  /** @param {import("./choreograph.js").Run} run */
  constructor(run) {
    this.#run = run;
  }

  /** @param {(draws: boolean) => void} advance */
  start(advance) {
    this.#origin = this.#lastPicture = performance.now();
    const onPicture = (/** @type {number} */ now) => {
      if (this.#isStopped) return;
      const passed = now - this.#lastPicture;
      if (passed > 1.5 * FRAME_MS) this.input({ LateFrames: 1 });
      this.pictureMs += (Math.min(passed, 200) - this.pictureMs) / 20;
      this.#lastPicture = now;
      advance(true);
      requestAnimationFrame(onPicture);
    };
    requestAnimationFrame(onPicture);
    // A hidden page gets no pictures, but its sound and its room go on.
    setInterval(() => document.hidden && !this.#isStopped && advance(false), 2 * FRAME_MS);
  }

  stop() {
    this.#isStopped = true;
  }

  /** @param {() => void} afterFrame */
  runDueFrames(afterFrame) {
    const start = performance.now();
    const due = Math.floor((start + EARLY_MS - this.#origin) / FRAME_MS) + 1 - this.#frames;
    this.#frames += Math.max(0, due - MAX_CATCH_UP_FRAMES);
    for (let done = 0; done < Math.min(due, MAX_CATCH_UP_FRAMES) && !this.#run.hasExited(); done++) {
      if (performance.now() - start > LONGEST_BATCH_MS) break;
      this.#run.step(Math.round(performance.timeOrigin + this.#origin + this.#frames++ * FRAME_MS) / 1000);
      afterFrame();
    }
  }

  /** How many frames before the latest a picture must lie. At 60 pictures a second, each shows a frame of its own. */
  lag() {
    if (Math.abs(this.pictureMs - FRAME_MS) < 1 || this.pictureMs > 2 * FRAME_MS) return undefined;
    return Math.min(Math.max(this.#frames - (performance.now() + EARLY_MS - this.#origin) / FRAME_MS, 0), 1);
  }

  /**
   * Gives the next frame an input. An event adds the time at which it happened.
   * @param {string | object} input
   * @param {Event} [event]
   */
  input(input, event) {
    if (this.#isStopped) return;
    if (event) {
      const sinceLastFrame = event.timeStamp - this.#origin - (this.#frames - 1) * FRAME_MS;
      this.#run.input(JSON.stringify({ Stamp: Math.round(sinceLastFrame * 1000) / 1e6 }));
    }
    this.#run.input(JSON.stringify(input));
  }
}
