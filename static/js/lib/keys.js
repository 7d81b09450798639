// Single-key shortcuts that stay out of the way of typing and of the browser's own.

const TYPING = "input:not([type=range], [type=checkbox], [type=radio]), textarea, select";

/** `handlers` maps lower-case key names to functions. */
export function onKeys(handlers) {
  document.addEventListener("keydown", (event) => {
    const handler = handlers[event.key?.toLowerCase()];
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (!handler || modified || event.repeat || event.defaultPrevented) return;
    if (event.target.matches(TYPING) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    handler();
  });
}

/**
 * Hand the keys back to the shortcuts once a field in `area` is done with. A list picked from by
 * mouse would keep the focus, and the next BI-RADS key would silently change it.
 */
export function releaseFields(area) {
  let byPointer = false;
  area.addEventListener("pointerdown", () => {
    byPointer = true;
  });
  area.addEventListener("keydown", ({ key, target }) => {
    byPointer = false;
    const done = key === "Escape" || (key === "Enter" && target.matches("input"));
    if (done && target.matches(TYPING)) target.blur();
  });
  const release = ({ target }) => byPointer && target.matches("select") && target.blur();
  area.addEventListener("input", release, { capture: true });
}
