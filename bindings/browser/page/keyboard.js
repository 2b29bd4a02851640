// Turns keys into inputs. Text for a field goes through a hidden <input>, since a phone's keyboard and an input method
// tell only how that has changed.

import { element } from "./dom.js";

/** @type {Record<string, string | undefined>} */
const NAMES = {
  " ": "space",
  Enter: "enter",
  Tab: "tab",
  Escape: "escape",
  Backspace: "backspace",
  Delete: "delete",
  Insert: "insert",
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "up",
  ArrowDown: "down",
  Home: "home",
  End: "end",
  PageUp: "page_up",
  PageDown: "page_down",
};
/**
 * Keys walk by their place, whatever the layout.
 * @type {Record<string, string | undefined>}
 */
const WALKING = { ...NAMES, KeyW: "w", KeyA: "a", KeyS: "s", KeyD: "d" };
const CONTROL = 2;
/** A phone's Backspace does nothing in an empty field, so the hidden one never is. */
const FILLER = " ".repeat(32);

const graphemes = (/** @type {string} */ text) =>
  Intl.Segmenter ? Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment) : [...text];

/** @param {KeyboardEvent} event */
function nameOf(event) {
  if (/^F([1-9]|1[0-2])$/.test(event.key)) return event.key.toLowerCase();
  // Only Shift makes a capital, so that Caps Lock does not turn a scene's keys off.
  const key = !event.shiftKey && event.getModifierState("CapsLock") ? event.key.toLowerCase() : event.key;
  return NAMES[event.key] ?? ([...key].length === 1 ? key : undefined);
}

export class Keyboard {
  #run;
  #clock;
  #canvas;
  #field = /** @type {HTMLInputElement} */ (element("typing"));
  /** What the hidden field held when the scene last heard of it. */
  #typed = FILLER;
  #wasTyping = false;
  #modifiers = 0;
  /**
   * The name under which each held key went down.
   * @type {Map<string, string>}
   */
  #held = new Map();

  /**
   * @param {import("./choreograph.js").Run} run
   * @param {import("./clock.js").Clock} clock
   * @param {HTMLCanvasElement} canvas
   */
  constructor(run, clock, canvas) {
    this.#run = run;
    this.#clock = clock;
    this.#canvas = canvas;
    addEventListener("keydown", (event) => this.#onDown(event));
    addEventListener("keyup", (event) => this.#onUp(event));
    addEventListener("blur", () => {
      this.#held.clear();
      this.#modifiers = 0;
      clock.input("Blur");
    });
    this.#field.addEventListener("input", (event) => this.#onEdit(/** @type {InputEvent} */ (event)));
    this.#field.addEventListener("copy", (event) => this.#onCopy(event));
    this.#field.addEventListener("cut", (event) => this.#onCopy(event));
  }

  /** Call after each batch of frames. */
  follow() {
    const isTyping = this.#run.isTyping();
    if (isTyping !== this.#wasTyping) this.focus(isTyping);
    this.#wasTyping = isTyping;
  }

  /**
   * An iPhone shows its keyboard only if this is called during a tap.
   * @param {boolean} isForField
   */
  focus(isForField) {
    this.#refill();
    (isForField ? this.#field : this.#canvas).focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent | PointerEvent} event */
  noteModifiers(event) {
    const modifiers = Number(event.shiftKey) + CONTROL * Number(event.ctrlKey || event.metaKey) + 4 * Number(event.altKey);
    if (modifiers !== this.#modifiers) this.#clock.input({ Modifiers: modifiers });
    this.#modifiers = modifiers;
  }

  #refill() {
    this.#field.value = this.#typed = FILLER;
    this.#field.setSelectionRange(FILLER.length, FILLER.length);
  }

  /** @param {KeyboardEvent} event */
  #onDown(event) {
    const isForPage = event.target instanceof Element && event.target.closest("#files, button");
    // 229 stands for any key that an input method has taken.
    if (isForPage || event.isComposing || event.keyCode === 229) return;
    this.noteModifiers(event);
    const [name, walking] = [nameOf(event), WALKING[event.code]];
    const isCommand = (event.ctrlKey && !event.altKey) || event.metaKey;
    const isText = event.target === this.#field && [...event.key].length === 1;
    if (!name || (isText && !(isCommand && name === "a"))) return;
    if (walking && !isCommand) this.#run.walk(walking, true);
    // The browser keeps its shortcuts, and the keys that the scene has no use for.
    const isBrowsers = isCommand ? event.target !== this.#field : /^(tab|f\d+)$/.test(name) && !this.#run.takesKey(name);
    if (!isBrowsers) event.preventDefault();
    if (event.target === this.#field) this.#refill();
    // macOS tells of no key that goes up while Command is held.
    if (event.metaKey) return this.#clock.input({ Key: name }, event);
    if (this.#held.get(event.code) !== name) this.#release(event);
    this.#held.set(event.code, name);
    this.#clock.input({ KeyDown: name }, event);
  }

  /** @param {KeyboardEvent} event */
  #onUp(event) {
    this.noteModifiers(event);
    const walking = WALKING[event.code];
    if (walking) this.#run.walk(walking, false);
    this.#release(event);
  }

  /** @param {KeyboardEvent} event */
  #release(event) {
    const name = this.#held.get(event.code);
    if (this.#held.delete(event.code)) this.#clock.input({ KeyUp: name }, event);
  }

  /** @param {InputEvent} event */
  #onEdit(event) {
    const [before, now] = [graphemes(this.#typed), graphemes(this.#field.value)];
    let same = 0;
    while (same < before.length && before[same] === now[same]) same++;
    for (const _ of before.slice(same)) this.#clock.input({ Key: "backspace" });
    if (now.length > same) this.#clock.input({ Paste: now.slice(same).join("") });
    this.#typed = this.#field.value;
    if (!event.isComposing && this.#typed.length < FILLER.length) this.#refill();
  }

  /** @param {ClipboardEvent} event */
  #onCopy(event) {
    const selected = this.#run.selectedText();
    event.preventDefault();
    if (selected) event.clipboardData?.setData("text/plain", selected);
    if (selected && event.type === "cut") this.#clock.input({ Key: "delete" });
  }
}
