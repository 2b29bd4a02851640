// The canvas: its WebGL context, and its size.

import { Refusal, notify } from "./dom.js";

/** Shadows get cheaper each time that pictures have come this slowly for so long. */
const SLOW = { pictureMs: 28, forMs: 2000 };

export class View {
  canvas;
  #context;
  /** @type {import("./choreograph.js").Run | undefined} */
  #run;
  #size = "";
  #slowSince = performance.now();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    // The renderer smooths edges in a picture of its own, which it copies here.
    const context = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!context) {
      throw new Refusal(
        "This scene needs WebGL 2, which this browser lacks or has turned off. Try a current Chrome, Firefox or Safari.",
      );
    }
    this.canvas = canvas;
    this.#context = context;
  }

  /**
   * @param {import("./choreograph.js").Run} run
   * @param {() => void} onRestored
   */
  show(run, onRestored) {
    this.#run = run;
    // Phones take the context away from a page in the background.
    this.canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault();
      run.attach(undefined);
    });
    this.canvas.addEventListener("webglcontextrestored", () => {
      run.attach(this.#context);
      onRestored();
    });
    if (!this.#context.isContextLost()) run.attach(this.#context);
    this.#fit();
  }

  /** No event tells of a move to a screen of another density, so this looks before each picture. */
  #fit() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const size = `${width} ${height} ${devicePixelRatio}`;
    if (size === this.#size) return;
    this.#size = size;
    this.canvas.width = Math.max(1, Math.round(width * devicePixelRatio));
    this.canvas.height = Math.max(1, Math.round(height * devicePixelRatio));
    this.#run?.resize(width, height, this.canvas.width, this.canvas.height);
  }

  /** @param {import("./clock.js").Clock} clock */
  draw(clock) {
    if (this.#context.isContextLost()) return;
    this.#fit();
    const [now, isSlow] = [performance.now(), clock.pictureMs > SLOW.pictureMs];
    const lowers = isSlow && now - this.#slowSince > SLOW.forMs;
    if (lowers) this.#run?.lowerShadows();
    if (lowers || !isSlow) this.#slowSince = now;
    notify("picture", this.#run?.draw(clock.lag()) ?? "");
  }
}
