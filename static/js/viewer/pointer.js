// What mouse, pen and fingers do in a pane.

import { between, dragged, gripAt, isEmpty } from "./geometry.js";

// In screen pixels.
const REACH = { mouse: 7, pen: 10, touch: 18 };
const CLICK_SLOP = 4;

const MIDDLE_BUTTON = 1;
const RIGHT_BUTTON = 2;

const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

export function followPointer(pane) {
  const { canvas } = pane;
  const surface = canvas.container;
  const pointers = new Map();
  let gesture = null;
  let start = null;
  let moved = false;

  surface.addEventListener("pointerdown", (event) => {
    surface.setPointerCapture(event.pointerId);
    surface.focus({ focusVisible: false });
    pointers.set(event.pointerId, event);
    pane.preview(null);
    gesture = pointers.size > 1 ? pinch(canvas, pointers) : begin(pane, event);
    start = event;
    moved = pointers.size > 1;
  });

  surface.addEventListener("pointermove", (event) => {
    const previous = pointers.get(event.pointerId);
    if (!previous) {
      surface.style.cursor = cursorAt(pane, event);
      return;
    }
    pointers.set(event.pointerId, event);
    moved ||= apart(event, start) >= CLICK_SLOP;
    if (moved) gesture?.move(event, previous);
  });

  const release = (event) => {
    pointers.delete(event.pointerId);
    pane.preview(null);
    if (gesture && event.type === "pointerup") {
      if (moved) gesture.end?.(event);
      else if (event.button === 0) click(pane, event);
    }
    gesture = null;
  };
  surface.addEventListener("pointerup", release);
  surface.addEventListener("pointercancel", release);
  surface.addEventListener("contextmenu", (event) => event.preventDefault());
  surface.addEventListener("wheel", (event) => turnWheel(pane, event), { passive: false });
}

function turnWheel(pane, event) {
  event.preventDefault();
  // In a PACS the wheel pages through a loop.
  if (pane.cine && !event.ctrlKey) pane.cine.step(Math.sign(event.deltaY));
  else pane.canvas.zoom(Math.exp(-event.deltaY / 500), pane.canvas.pointAt(event));
}

/** The smallest of `marks` under the pointer, with the part of it that is held. */
function under(pane, event, marks) {
  const point = pane.canvas.pointAt(event);
  const reach = (REACH[event.pointerType] ?? REACH.mouse) / pane.canvas.scale;
  const area = ({ mark }) => mark.box.width * mark.box.height;
  return marks
    .map((mark) => ({ mark, grip: gripAt(mark.box, point, reach) }))
    .filter(({ grip }) => grip)
    .sort((a, b) => area(a) - area(b))[0];
}

function cursorAt(pane, event) {
  const held = under(pane, event, pane.editableMarks());
  if (held) return held.grip === "move" ? "move" : `${held.grip}-resize`;
  return pane.viewer.tool === "pan" ? "grab" : "crosshair";
}

function click(pane, event) {
  const hit = under(pane, event, pane.marks());
  if (hit && hit.mark.kind !== "active") pane.viewer.handlers.onPick?.(hit.mark);
}

function begin(pane, event) {
  const { canvas, viewer } = pane;
  if (event.button === RIGHT_BUTTON) return adjustDisplay(viewer);
  if (event.button === MIDDLE_BUTTON || event.shiftKey || viewer.tool === "pan") return pan(canvas);
  const from = canvas.pointAt(event);
  if (viewer.tool === "ruler") return measure(pane, from);
  const held = under(pane, event, pane.editableMarks());
  if (!held) return reshape(pane, null, (to) => between(from, to, pane.image));
  return reshape(pane, held.mark, (to) =>
    dragged(held.mark.box, held.grip, to.x - from.x, to.y - from.y, pane.image),
  );
}

/** Draw a new box, or change that of `mark`. */
function reshape(pane, mark, boxAt) {
  return {
    move: (event) => pane.preview({ mark, box: boxAt(pane.canvas.pointAt(event)) }),
    end(event) {
      const box = boxAt(pane.canvas.pointAt(event));
      if (!isEmpty(box)) pane.commit(mark, box);
    },
  };
}

function measure(pane, from) {
  return {
    move(event) {
      const to = pane.canvas.pointAt(event);
      pane.preview({ ruler: [from.x, from.y, to.x, to.y] });
    },
    end(event) {
      const to = pane.canvas.pointAt(event);
      const pixels = Math.hypot(to.x - from.x, to.y - from.y);
      pane.viewer.handlers.onMeasure(pane.index, pixels, "The line");
    },
  };
}

function pan(canvas) {
  return {
    move: (now, before) => canvas.pan(now.clientX - before.clientX, now.clientY - before.clientY),
  };
}

function adjustDisplay(viewer) {
  return {
    move: (now, before) =>
      viewer.toolbar.nudge({
        brightness: (before.clientY - now.clientY) / 250,
        contrast: (now.clientX - before.clientX) / 250,
      }),
  };
}

function pinch(canvas, pointers) {
  return {
    move(now, before) {
      const still = [...pointers.values()].find((pointer) => pointer.pointerId !== now.pointerId);
      const middle = {
        clientX: (now.clientX + still.clientX) / 2,
        clientY: (now.clientY + still.clientY) / 2,
      };
      canvas.pan((now.clientX - before.clientX) / 2, (now.clientY - before.clientY) / 2);
      canvas.zoom(apart(now, still) / Math.max(apart(before, still), 1), canvas.pointAt(middle));
    },
  };
}
