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
