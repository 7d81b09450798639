// The foot of the panel: the reader's first call, their final one, and signing it.

import { get } from "../lib/api.js";
import { byId, el, fill, icon } from "../lib/dom.js";
import { action, toast } from "../lib/feedback.js";
import { moment } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { BiradsPicker, CATEGORIES } from "../opinion/picker.js";
import { descriptorsOf } from "./descriptors.js";
import { isReader } from "./sheet.js";

const KEPT = "Kept my own first call";
const STEPPED = "Took the suggested step";
const REASONS = [
  "Morphology on these images",
  "Findings on other images or Doppler",
  "Stable or changed since prior studies",
  "Mammography or MRI",
  "Clinical history or risk",
  "The map misses the lesion",
  "Other (see comment)",
];

const overrides = ({ opinion, entry }) =>
  opinion?.status === "scored" && Boolean(entry.birads) && entry.birads !== opinion.category;

/** The reason that the record itself shows to be true, which saves choosing one. */
function evidentReason({ entry, firstCall, opinion }) {
  if (entry.birads === firstCall) return KEPT;
  return entry.birads === opinion.steps[firstCall] ? STEPPED : "";
}

const reasonOf = (sheet) => (overrides(sheet) ? sheet.entry.reason || evidentReason(sheet) : "");

const isDone = (sheet) =>
  sheet.stage === "open" && sheet.signed && !Object.keys(sheet.edits).length;

export class Signing {
  #advancing = false;
  form = byId("signing");
  picker = new BiradsPicker((birads) => this.#pick(birads));

  constructor(desk) {
    this.desk = desk;
    const { comment, reason } = this.form.elements;
    byId("prompt").after(this.picker.node);
    for (const control of [comment, reason]) {
      control.addEventListener("input", () => {
        desk.sheet.edits[control.name] = control.value;
        desk.changed();
      });
    }
    comment.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) byId("sign").click();
    });
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#sign();
    });
    byId("reveal").addEventListener("click", () => this.#advance((sheet) => sheet.reveal()));
    byId("save-boxes").addEventListener("click", () => desk.run((sheet) => sheet.saveBoxes()));
    byId("undo").addEventListener("click", () => desk.run((sheet) => sheet.undo()));
    byId("next").addEventListener(
      "click",
      action(() => this.#next()),
    );
    const press = (id) => () => byId(id).checkVisibility() && byId(id).click();
    onKeys({ r: press("reveal"), s: press("sign"), t: () => comment.focus() });
    desk.onChange(() => this.#draw());
  }

  /** Take a step, then put the focus where Enter takes the next. */
  async #advance(step) {
    if (this.#advancing) return;
    this.#advancing = true;
    const taken = await this.desk.run(step);
    this.#advancing = false;
    this.#draw();
    if (taken) this.#focusNextStep();
  }

  #focusNextStep() {
    const { sheet } = this.desk;
    if (isDone(sheet)) byId("next").focus();
    else if (overrides(sheet) && !reasonOf(sheet)) this.form.elements.reason.focus();
    else byId("sign").focus();
  }

  #pick(birads) {
    const { sheet } = this.desk;
    if (sheet.stage === "blind") {
      this.#advance(() => sheet.callFirst(birads));
      return;
    }
    if (birads !== sheet.entry.birads) sheet.edits = { ...sheet.edits, birads, reason: undefined };
    this.desk.changed();
    byId("sign").focus();
  }

  #sign() {
    this.#advance((sheet) =>
      sheet.sign({ ...sheet.entry, reason: reasonOf(sheet), descriptors: descriptorsOf(sheet) }),
    );
  }

  #unsigned() {
    return this.desk.sheets.find((sheet) => sheet.planes.length && !isDone(sheet));
  }

  async #next() {
    const sheet = this.#unsigned();
    if (sheet) return this.desk.select(sheet);
    for (const state of ["unread", "needs-boxes"]) {
      const { items } = await get("/cases", { state, limit: 20 });
      const next = items.find((item) => item.id !== this.desk.case.id && !item.simulated);
      if (next) return location.assign(`/cases/${next.id}`);
    }
    return toast("No other case is waiting.", "info");
  }

  #draw() {
    const { sheet } = this.desk;
    const { stage, entry } = sheet;
    const done = isDone(sheet);
    const signing = isReader && stage === "open";
    const show = (id, visible) => byId(id).toggleAttribute("hidden", !visible);
    this.form.hidden = this.desk.case.voided;
    this.form.ariaBusy = this.#advancing;
    fill(byId("prompt"), this.#advancing ? "Working…" : prompt(sheet));
    this.picker.node.hidden = !isReader || stage === "stale";
    this.picker.set({
      chosen: signing && entry.birads,
      disabled: stage === "drawing" || this.#advancing,
    });
    show("before", stage !== "open");
    show("save-boxes", isReader && stage === "blind" && sheet.changed);
    show("undo", sheet.lesion && sheet.changed);
    show("after", signing);
    show("sign", !done);
    show("next", done);
    byId("reveal").disabled = !sheet.planes.length;
    byId("reveal").className = isReader && stage !== "stale" ? "quiet small" : "primary grow";
    byId("reveal").firstChild.textContent = revealLabel(stage);
    byId("sign").disabled = !entry.birads;
    byId("sign").textContent = `Sign ${entry.birads ?? ""}`;
    byId("next").textContent = this.#unsigned() ? "Next lesion" : "Next case";
    const { comment } = this.form.elements;
    if (comment.value !== entry.comment) comment.value = entry.comment;
    this.#drawReason(sheet);
  }

  #drawReason(sheet) {
    const { reason } = this.form.elements;
    reason.required = overrides(sheet);
    reason.parentElement.hidden = !reason.required;
    if (!reason.required) return;
    const chosen = reasonOf(sheet);
    const reasons = new Set([evidentReason(sheet), ...REASONS, chosen].filter(Boolean));
    fill(
      reason,
      !chosen && el("option", { value: "" }, "Choose a reason"),
      [...reasons].map((text) => el("option", { selected: text === chosen }, text)),
    );
  }
}

function revealLabel(stage) {
  if (stage === "stale") return "Get a new opinion";
  return isReader ? "Skip to the opinion" : "Get the opinion";
}

function prompt(sheet) {
  const { stage, entry, firstCall } = sheet;
  if (!isReader) return el("span.muted", "Only a radiologist’s account can sign a reading.");
  if (stage === "stale") return null;
  if (stage !== "open")
    return [el("strong", "Your BI-RADS"), el("span.muted", "Keys 0–3, A, B, C, 5, 6")];
  if (isDone(sheet)) {
    const signed = el("strong.row.signed", icon("check"), `Signed BI-RADS ${entry.birads}`);
    return [signed, el("span.muted", moment(sheet.signed.created_at))];
  }
  const aside = firstCall ? `Your first call: ${firstCall}` : CATEGORIES.get(entry.birads);
  return [el("strong", firstCall ? "Keep or change it" : "Your BI-RADS"), el("span.muted", aside)];
}
