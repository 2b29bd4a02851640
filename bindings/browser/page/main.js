// Starts a visit: loads the scene, and connects it to the browser.

import { Run } from "./choreograph.js";
import { Clock } from "./clock.js";
import { Refusal, drawCurtain, element, notify, raiseCurtain, showCaption } from "./dom.js";
import { Hub } from "./hub.js";
import { Keyboard } from "./keyboard.js";
import { load } from "./loading.js";
import { Outputs } from "./outputs.js";
import { watchPointer } from "./pointer.js";
import { Speakers } from "./sound.js";
import { Videos } from "./video.js";
import { View } from "./view.js";

/** What follows `#` never reaches a server, so that is where a token goes. */
const options = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));

/**
 * Keeps persisted variables for this page alone. A private window may have no storage.
 * @param {string} name
 */
function openStore(name) {
  const key = `choreograph ${new URL(".", location.href).pathname} ${name}`;
  /** @param {() => string | null | void} use */
  const attempt = (use) => {
    try {
      return use();
    } catch {
      notify("store", "This browser does not let the scene remember anything.");
    }
  };
  return {
    read: () => attempt(() => localStorage.getItem(key)),
    write: (/** @type {string} */ text) => attempt(() => localStorage.setItem(key, text)),
  };
}

/** @param {string | null | void} stored */
function describeVisit(stored) {
  return JSON.stringify({
    query: [...new URLSearchParams(location.search)],
    randomSeed: 1 + (crypto.getRandomValues(new Uint32Array(1))[0] % 999_999_999),
    user: options.get("name"),
    room: options.get("room"),
    token: options.get("token"),
    keepsTrace: options.has("trace"),
    zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    secret: [...crypto.getRandomValues(new Uint8Array(16))],
    stored,
  });
}

/** @param {unknown} error */
function fail(error) {
  console.error(error);
  if (error instanceof Refusal) drawCurtain("failed", error.message, String(error.cause ?? ""));
  else {
    const advice = `${location.search ? "Check the link. " : ""}Its author can use the text below to mend it.`;
    drawCurtain("failed", `This scene cannot run. ${advice}`, error instanceof Error ? error.message : String(error));
  }
}

async function visit() {
  drawCurtain("loading", "Loading…");
  const view = new View(/** @type {HTMLCanvasElement} */ (element("scene")));
  const { manifest, manifestText, files } = await load();
  const [store, outputs] = [openStore(manifest.name), new Outputs(manifest.name, manifest.post)];
  const run = new Run(manifestText, describeVisit(store.read()), files, {
    append: outputs.append.bind(outputs),
    addPicture: outputs.addPicture.bind(outputs),
    record: outputs.record.bind(outputs),
    store: store.write,
    showCaption,
  });
  files.clear();
  // It is there for the browser's console, and for tests.
  Object.assign(window, { choreograph: run });

  const [clock, speakers, videos] = [new Clock(run), new Speakers(run), new Videos(run)];
  const keyboard = new Keyboard(run, clock, view.canvas);
  const hub = manifest.hub ? new Hub(run, manifest.hub) : undefined;
  watchPointer(run, clock, view.canvas, keyboard);
  view.show(run, () => videos.showAgain());

  const end = () => {
    clock.stop();
    speakers.close();
    videos.close();
    outputs.finish();
  };
  /** @param {boolean} draws */
  const advance = (draws) => {
    try {
      clock.runDueFrames(() => speakers.listen());
      speakers.fill();
      hub?.send();
      keyboard.follow();
      videos.follow();
      if (draws) view.draw(clock);
      if (!run.hasExited()) return;
      hub?.leave();
      drawCurtain("ended", "The scene has ended.");
    } catch (error) {
      fail(error);
    }
    end();
  };
  raiseCurtain();
  view.canvas.focus();
  clock.start(advance);
}

visit().catch(fail);
