// Reading in a study. A call can't be taken back, so it is picked with one key and sent with Enter.

import { get, post } from "../lib/api.js";
import { byId, el, fill } from "../lib/dom.js";
import { action } from "../lib/feedback.js";
import { moment } from "../lib/format.js";
import { OverlayBar, toBox } from "../opinion/overlay.js";
import { opinionPanel } from "../opinion/panel.js";
import { BiradsPicker } from "../opinion/picker.js";
import { Viewer } from "../viewer/viewer.js";

const path = `/studies/${byId("workstation").dataset.study}`;
const confirmButton = byId("confirm");
const viewer = new Viewer(byId("viewer"));
const overlay = new OverlayBar(drawMarks);
const picker = new BiradsPicker(choose);
let turn;
let chosen;

function drawMarks() {
  const boxes = turn.planes.map(({ image, frame, box }) => ({
    kind: "active",
    image,
    frame,
    box: toBox(box),
  }));
  viewer.setMarks(turn.opinion ? overlay.marks(turn.opinion) : boxes, overlay.opacity);
}

function choose(birads) {
  chosen = birads;
  picker.set({ chosen });
  confirmButton.disabled = !chosen;
  const label = chosen ? `Confirm ${chosen} ${turn.stage}` : "Choose a category";
  fill(confirmButton, label, chosen && el("kbd", { "aria-hidden": true }, "Enter"));
  if (chosen) confirmButton.focus();
}

function showImages(planes) {
  const images = [];
  for (const { image, width, height, frame_count: frameCount, frames_url: frames } of planes) {
    images[image] = { label: "", width, height, frameCount, frameUrl: (n) => `${frames}/${n}` };
  }
  viewer.setImages(images);
  viewer.showAll(planes);
}

function pause(title, text) {
  byId("workstation").hidden = true;
  byId("pause").hidden = false;
  byId("pause-title").textContent = title;
  byId("pause-text").textContent = text;
}

function show(next) {
  const sameLesion = next.lesion === turn?.lesion;
  turn = next;
  const { stage, number, total, opinion, own_call: ownCall } = turn;
  if (stage === "done") {
    return pause("Nothing left to read", "Thank you. The results appear once the study is closed.");
  }
  if (stage === "waiting") {
    return pause("Unaided round finished", `The aided round opens on ${moment(turn.resumes_at)}.`);
  }
  byId("workstation").hidden = false;
  byId("place").textContent = `Lesion ${number} of ${total}, ${stage}`;
  Object.assign(byId("progress"), { max: total, value: number - 1 });
  if (!sameLesion) showImages(turn.planes);
  overlay.setOpinion(opinion);
  drawMarks();
  const blind = el("p.muted", "Give your own category. The opinion is hidden for this reading.");
  fill(byId("findings"), opinion ? opinionPanel(opinion, ownCall) : blind);
  byId("prompt").textContent = ownCall
    ? `You said ${ownCall} unaided. What is your call now?`
    : `Your BI-RADS, ${opinion ? "with" : "without"} the opinion`;
  // Never preselected: a second press of Enter would pass for a considered reading.
  choose(null);
}

async function confirm() {
  const call = { lesion: turn.lesion, stage: turn.stage, birads: chosen };
  try {
    show(await post(`${path}/calls`, call));
  } catch (error) {
    if (error.status === 409) show(await get(`${path}/turn`));
    throw error;
  }
}

for (const button of picker.buttons) button.hidden = ["0", "6"].includes(button.value);
byId("viewer").after(overlay.node);
confirmButton.before(picker.node);
confirmButton.addEventListener("click", action(confirm));
await get(`${path}/turn`).then(show, (error) => pause("This study can’t be read", error.message));
