import { post } from "../lib/api.js";
import { action } from "../lib/feedback.js";
import { blind } from "./sheet.js";

async function openSample() {
  const { id } = await post(blind("/cases/sample"));
  location.assign(`/cases/${id}`);
}

/** Make a button open a new simulated case. */
export const offerSample = (button) => button.addEventListener("click", action(openSample));
