// Single-key shortcuts that stay out of the way of typing and of the browser's own.

const TEXT = "input:not([type=range], [type=checkbox], [type=radio]), textarea";

// A list that was clicked keeps the focus, and the next BI-RADS key would silently change it.
// So a list gets the keys only from someone who reached it by keyboard.
let byPointer = false;
addEventListener("pointerdown", () => {
  byPointer = true;
});
addEventListener("keydown", ({ key }) => {
  if (key === "Tab") byPointer = false;
});

const takesKeys = (target) => target.matches(TEXT) || (target.matches("select") && !byPointer);

/** `handlers` maps lower-case key names to functions. */
export function onKeys(handlers) {
  document.addEventListener("keydown", (event) => {
    const handler = handlers[event.key?.toLowerCase()];
    // Many layouts need AltGr, which Windows reports as Ctrl and Alt, to type a bracket.
    const chord = event.metaKey || event.ctrlKey !== event.altKey;
    if (!handler || chord || event.repeat || event.defaultPrevented) return;
    if (takesKeys(event.target) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    handler();
  });
}

/** Let Escape, or Enter in a one-line field, hand the keys in `area` back to the shortcuts. */
export function releaseFields(area) {
  area.addEventListener("keydown", ({ key, target }) => {
    const done = key === "Escape" || (key === "Enter" && target.matches("input"));
    if (done && takesKeys(target)) target.blur();
  });
}
