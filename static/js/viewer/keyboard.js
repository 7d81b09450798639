// What keys do in the pane that has the focus.

import { between, dragged, isEmpty } from "./geometry.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const BOX_STEP = 8;
const PAN_STEP = 40;

const ENTER = { box: place, ruler: measureHeight };

export function followKeyboard(pane) {
  const keys = {
    Enter: () => ENTER[pane.viewer.tool]?.(pane),
    Delete: () => remove(pane),
    Backspace: () => remove(pane),
    PageUp: () => pane.cine?.step(-1),
    PageDown: () => pane.cine?.step(1),
  };
  pane.canvas.container.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) nudge(pane, ARROWS[event.key], event);
    else if (event.key in keys) keys[event.key]();
    else return;
    event.preventDefault();
  });
}

/** Accept the proposed box, or put a new one in the middle of the view. */
function place(pane) {
  const proposal = pane.marks().find((mark) => mark.kind === "proposal");
  if (proposal) {
    pane.viewer.handlers.onPick(proposal);
    return;
  }
  if (pane.editableMarks().length) return;
  const { x, y } = pane.canvas.centre();
  const half = 50 / pane.canvas.scale;
  const box = between({ x: x - half, y: y - half }, { x: x + half, y: y + half }, pane.image);
  if (!isEmpty(box)) pane.commit(null, box);
}

function measureHeight({ viewer, index, image }) {
  viewer.handlers.onMeasure(index, image.height, "The whole image’s height");
}

function remove(pane) {
  const mark = pane.editableMarks().at(-1);
  if (mark) pane.viewer.handlers.onRemove(mark);
}

function nudge(pane, [dx, dy], { shiftKey, ctrlKey, altKey }) {
  const mark = pane.editableMarks().at(-1);
  if (!mark) {
    pane.canvas.pan(-dx * PAN_STEP, -dy * PAN_STEP);
    return;
  }
  const step = ctrlKey || altKey ? 1 : BOX_STEP;
  const box = dragged(mark.box, shiftKey ? "se" : "move", dx * step, dy * step, pane.image);
  if (!isEmpty(box)) pane.commit(mark, box);
}
