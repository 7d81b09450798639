// The BI-RADS categories as a row of buttons, each with one key.

import { el } from "../lib/dom.js";
import { toast } from "../lib/feedback.js";
import { onKeys } from "../lib/keys.js";

export const CATEGORIES = new Map([
  ["0", "Incomplete"],
  ["1", "Negative"],
  ["2", "Benign"],
  ["3", "Probably benign"],
  ["4A", "Low suspicion"],
  ["4B", "Moderate suspicion"],
  ["4C", "High suspicion"],
  ["5", "Highly suggestive of malignancy"],
  ["6", "Proven malignancy"],
]);

const keyOf = (category) => category.at(-1);

/** Make one for each page: it listens to the keys for as long as it is visible and enabled. */
export class BiradsPicker {
  constructor(onPick) {
    this.buttons = [...CATEGORIES].map(([value, meaning]) => {
      const title = `${meaning} (key ${keyOf(value)})`;
      return el("button", { type: "button", value, title, onclick: () => onPick(value) }, value);
    });
    this.node = el("fieldset.birads", { "aria-label": "BI-RADS category" }, this.buttons);
    const press = (button) => () => button.checkVisibility() && button.click();
    onKeys({
      4: () => toast("Press A, B or C for category 4A, 4B or 4C.", "info"),
      ...Object.fromEntries(this.buttons.map((b) => [keyOf(b.value).toLowerCase(), press(b)])),
    });
  }

  set({ chosen = null, disabled = false }) {
    this.node.disabled = disabled;
    for (const button of this.buttons) button.ariaPressed = button.value === chosen;
  }
}
