// Keeps a <video> for each video of the scene at the scene's time.

import { element, notify } from "./dom.js";

/** A playing video that is further off than this jumps. Nearer, it runs a little faster or slower. */
const MAX_DRIFT_SECONDS = 0.3;
/** Browsers play at these speeds. Beyond them, a video jumps from picture to picture. */
const SPEEDS = { least: 0.0625, most: 16 };

/** @typedef {{ id: number, address: string, time: number, speed: number, loops: boolean, level: number }} Wanted */

export class Videos {
  #run;
  /** @type {Map<number, { video: HTMLVideoElement, address: string, shownTime: number }>} */
  #players = new Map();
  #maySound = false;

  /** @param {import("./choreograph.js").Run} run */
  constructor(run) {
    this.#run = run;
    for (const type of ["pointerup", "keydown"]) {
      addEventListener(type, () => {
        this.#maySound = element("sound").hidden = true;
        // Safari lets a video sound only if it is told to during a gesture.
        for (const { video } of this.#players.values()) video.muted = video.volume === 0;
      });
    }
  }

  follow() {
    /** @type {Wanted[]} */
    const wanted = JSON.parse(this.#run.videos());
    const addresses = new Map(wanted.map(({ id, address }) => [id, address]));
    for (const [id, { address }] of this.#players) if (addresses.get(id) !== address) this.#remove(id);
    for (const one of wanted) this.#steer(one);
  }

  /** Has every picture sent to the graphics card again. */
  showAgain() {
    for (const player of this.#players.values()) player.shownTime = NaN;
  }

  close() {
    for (const { video } of this.#players.values()) video.pause();
  }

  /** @param {number} id */
  #remove(id) {
    const video = this.#players.get(id)?.video;
    video?.removeAttribute("src");
    video?.load();
    this.#players.delete(id);
    this.#run.showVideo(id, undefined);
  }

  /** @param {Wanted} wanted */
  #open({ id, address }) {
    const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true, preload: "auto" });
    video.addEventListener("error", () => video.src && notify("video", "This browser cannot play a video of the scene."));
    // A server that sends no ranges, as Python's does not, leaves a video unable to seek or loop.
    video.addEventListener(
      "loadedmetadata",
      async () => {
        if (video.seekable.length > 0 && video.seekable.end(0) > 0) return;
        const whole = await (await fetch(address)).blob();
        if (video.src) video.src = URL.createObjectURL(whole);
      },
      { once: true },
    );
    video.addEventListener("emptied", () => video.currentSrc.startsWith("blob:") && URL.revokeObjectURL(video.currentSrc));
    video.src = address;
    const player = { video, address, shownTime: NaN };
    this.#players.set(id, player);
    return player;
  }

  /** @param {Wanted} wanted */
  #steer(wanted) {
    const player = this.#players.get(wanted.id) ?? this.#open(wanted);
    const { video } = player;
    video.loop = wanted.loops;
    video.volume = Math.min(Math.max(wanted.level, 0), 1);
    video.muted = !this.#maySound || video.volume === 0;
    if (!this.#maySound && video.volume > 0) element("sound").hidden = false;
    if (video.readyState < video.HAVE_METADATA || video.seeking) return;
    if (video.readyState >= video.HAVE_CURRENT_DATA && video.currentTime !== player.shownTime) {
      player.shownTime = video.currentTime;
      this.#run.showVideo(wanted.id, video);
    }

    const time = Math.min(wanted.time, video.duration);
    const isOver = !wanted.loops && video.duration - time < 0.02;
    const plays = wanted.speed >= SPEEDS.least && wanted.speed <= SPEEDS.most && !isOver;
    let behind = time - video.currentTime;
    if (plays && wanted.loops && Number.isFinite(video.duration)) {
      behind -= video.duration * Math.round(behind / video.duration);
    }
    if (Math.abs(behind) > (plays ? MAX_DRIFT_SECONDS * Math.max(wanted.speed, 1) : 0.01)) video.currentTime = time;
    if (!plays) return video.pause();
    const nudge = Math.abs(behind) < 0.04 ? 1 : 1 + 0.05 * Math.sign(behind);
    video.playbackRate = Math.min(Math.max(wanted.speed * nudge, SPEEDS.least), SPEEDS.most);
    // It is refused while a phone saves power. The jumps above then move the picture on.
    if (video.paused && !(video.ended && !wanted.loops)) video.play().catch(() => {});
  }
}
