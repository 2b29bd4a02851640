// Turns the mouse, a pen and fingers into the scene's one pointer. Two fingers pinch, which turns the wheel.

const BUTTONS = ["Left", "Middle", "Right"];
/** Their bits in an event's `buttons`. */
const BITS = [1, 4, 2];
/** A wheel's notch, in each of the units that browsers use: pixels, lines and pages. */
const NOTCH = [100, 3, 1];
/** One notch brings the camera nearer by this factor. */
const ZOOM_PER_NOTCH = 1 / 0.9;
/** A finger that has moved less than this many pixels may still be a tap. */
const SLOP = 8;

/**
 * @param {import("./choreograph.js").Run} run
 * @param {import("./clock.js").Clock} clock
 * @param {HTMLCanvasElement} canvas
 * @param {import("./keyboard.js").Keyboard} keyboard
 */
export function watchPointer(run, clock, canvas, keyboard) {
  const moveTo = (/** @type {PointerEvent} */ event) => clock.input({ Move: [event.clientX, event.clientY] });

  let heldBits = 0;
  /** A second button that goes down or up comes as a move, so the buttons are compared at every event. */
  const onMouse = (/** @type {PointerEvent} */ event) => {
    keyboard.noteModifiers(event);
    moveTo(event);
    for (const [index, bit] of BITS.entries()) {
      if ((heldBits ^ event.buttons) & bit) {
        clock.input(event.buttons & bit ? { Press: BUTTONS[index] } : { Release: BUTTONS[index] }, event);
      }
    }
    heldBits = event.buttons;
  };

  /** @type {Map<number, PointerEvent>} */
  const fingers = new Map();
  /** The button that the first finger holds. A second finger lets it go. */
  let touched = "";
  const spread = () => {
    const [a, b] = fingers.values();
    return b ? Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) : 0;
  };
  /**
   * In a panel that can scroll, a finger presses nothing until it is clear that it does not swipe up or down. A swipe
   * drags the panel's bar.
   * @type {{ start: PointerEvent, bar: Float32Array } | undefined}
   */
  let swipe;
  const press = (/** @type {PointerEvent} */ event) => {
    touched = run.buttonForTouch(event.clientX, event.clientY);
    swipe = undefined;
    moveTo(event);
    clock.input({ Press: touched }, event);
  };
  const letGo = (/** @type {PointerEvent} */ event) => {
    if (swipe && !touched && event.type === "pointerup") press(swipe.start);
    if (touched) clock.input({ Release: touched }, event);
    touched = "";
    swipe = undefined;
  };
  const followSwipe = (/** @type {PointerEvent} */ event) => {
    if (!swipe) return;
    const [across, down] = [event.clientX - swipe.start.clientX, event.clientY - swipe.start.clientY];
    const [x, y, rate] = swipe.bar;
    if (!touched) {
      if (Math.hypot(across, down) < SLOP) return;
      if (Math.abs(across) > Math.abs(down)) {
        press(swipe.start);
        return moveTo(event);
      }
      clock.input({ Move: [x, y] });
      clock.input({ Press: (touched = "Left") });
    }
    clock.input({ Move: [x, y - down / rate] });
  };
  const onTouch = (/** @type {PointerEvent} */ event) => {
    const before = spread();
    if (event.type === "pointerdown") {
      fingers.set(event.pointerId, event);
      if (fingers.size > 1) return letGo(event);
      const bar = run.scrollBarFor(event.clientX, event.clientY);
      if (bar) swipe = { start: event, bar };
      else press(event);
    } else if (event.type === "pointermove") {
      fingers.set(event.pointerId, event);
      if (swipe) followSwipe(event);
      else if (touched) moveTo(event);
      else if (before && spread()) clock.input({ Wheel: Math.log(spread() / before) / Math.log(ZOOM_PER_NOTCH) });
    } else {
      fingers.delete(event.pointerId);
      letGo(event);
      // Even a quick tap must be hovered over for a frame.
      requestAnimationFrame(() => setTimeout(() => fingers.size === 0 && clock.input("Leave"), 50));
    }
  };

  for (const type of /** @type {const} */ (["pointerdown", "pointermove", "pointerup", "pointercancel"])) {
    canvas.addEventListener(type, (event) => {
      if (type === "pointerdown") canvas.setPointerCapture(event.pointerId);
      if (event.pointerType === "touch") onTouch(event);
      else onMouse(event);
    });
  }
  canvas.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && clock.input("Leave"));
  // The focus must not leave the hidden field, or a phone's keyboard would close and open again.
  canvas.addEventListener("mousedown", (event) => event.preventDefault());
  canvas.addEventListener("click", (event) => keyboard.focus(run.hasFieldAt(event.clientX, event.clientY)));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  const onWheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as a small turn of the wheel, with Ctrl.
    const isPinch = event.ctrlKey && Math.abs(event.deltaY) < 50;
    if (event.deltaY) clock.input({ Wheel: (-event.deltaY / NOTCH[event.deltaMode]) * (isPinch ? 10 : 1) });
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
