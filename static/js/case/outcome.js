// A lesion's pathology or follow-up result.

import { el, field, select } from "../lib/dom.js";
import { dialog } from "../lib/feedback.js";
import { sentence } from "../lib/format.js";

const RESULTS = ["benign", "malignant", "high-risk", "non-diagnostic"];
const BASES = [
  ["biopsy", "Biopsy"],
  ["surgery", "Surgery"],
  ["follow-up", "Stable at follow-up"],
];

export function outcomeText({ result, basis, diagnosis }) {
  return [sentence(result), basis && ` at ${basis}`, diagnosis && ` (${diagnosis})`]
    .filter(Boolean)
    .join("");
}

export function outcomeRow(desk) {
  const { pathology } = desk.sheet.lesion;
  const button = { "data-key": "outcome", disabled: desk.case.voided, onclick: () => ask(desk) };
  return el(
    "section.row",
    { "aria-label": "Outcome" },
    el("h2", "Outcome"),
    el("p.grow.note", pathology ? outcomeText(pathology) : "Not known yet"),
    el("button.small", button, pathology ? "Correct" : "Enter outcome"),
  );
}

async function ask(desk) {
  const { sheet } = desk;
  const known = sheet.lesion.pathology ?? {};
  const results = [["", "Choose"], ...RESULTS.map((result) => [result, sentence(result)])];
  await dialog({
    title: `Outcome of ${desk.nameOf(sheet).toLowerCase()}`,
    body: [
      field("Result", select({ name: "result", required: true }, results, known.result)),
      field("Basis", select({ name: "basis" }, BASES, known.basis)),
      field("Diagnosis (optional)", el("input", { name: "diagnosis", value: known.diagnosis })),
    ],
    submit: (outcome) => sheet.recordOutcome(outcome),
  });
  desk.changed();
}
