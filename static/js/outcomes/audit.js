// Importing a table of outcomes: it is checked and shown first, and recorded only on request.

import { post } from "../lib/api.js";
import { badge, byId, el, field, row } from "../lib/dom.js";
import { dialog } from "../lib/feedback.js";
import { count, sentence } from "../lib/format.js";

const MOST_SHOWN = 200;

function send(file, parameters = "") {
  const form = new FormData();
  form.set("table", file);
  return post(`/imports/outcomes${parameters}`, form);
}

function chooseTable() {
  const code = (name) => el("code", name);
  return dialog({
    title: "Import outcomes",
    body: [
      el(
        "p.muted",
        ["Each row needs a ", code("result"), " (benign, malignant, high-risk or non-diagnostic)"],
        [" and an ", code("accession"), ", ", code("patient_id"), " or ", code("lesion"), " id."],
        [" Add ", code("side"), " or ", code("lesion_number"), " where there are several lesions."],
        [" ", code("diagnosis"), " and ", code("basis"), " are optional."],
      ),
      field("CSV or Excel file", el("input", { type: "file", name: "table", required: true })),
    ],
    confirm: "Check",
    submit: async ({ table }) => ({ table, plan: await send(table, "?dry_run=true") }),
  });
}

function changeRow(change) {
  return row(
    el("td.muted", change.row),
    change.patient_id,
    change.accession,
    change.lesion_number,
    [
      sentence(change.result),
      change.effect === "replaces" && [" ", badge("Was different", "warn")],
    ],
    change.diagnosis,
  );
}

function preview({ changes, unchanged, blank }) {
  const [replacing, added, amending] = ["replaces", "new", "amends"].map((effect) =>
    changes.filter((change) => change.effect === effect),
  );
  const totals = [
    count(added.length, "new outcome"),
    replacing.length && `${replacing.length} replacing a different result`,
    amending.length && `${amending.length} changing only the diagnosis or basis`,
    unchanged && `${unchanged} already recorded`,
    blank && `${count(blank, "row")} without a result`,
  ];
  const headings = ["Row", "Patient ID", "Accession", "Lesion", "Result", "Diagnosis"];
  const table = el(
    "table",
    changes.length > MOST_SHOWN && el("caption", `The first ${MOST_SHOWN}`),
    el("thead", el("tr", ...headings.map((heading) => el("th", { scope: "col" }, heading)))),
    el("tbody", [...replacing, ...added, ...amending].slice(0, MOST_SHOWN).map(changeRow)),
  );
  const region = { tabindex: 0, role: "region", "aria-label": "Outcomes to record" };
  return [
    el("p", `${totals.filter(Boolean).join(", ")}.`),
    changes.length > 0 && el("div.card.flush.preview", region, table),
  ];
}

async function importOutcomes() {
  const { table, plan } = (await chooseTable()) ?? {};
  if (!plan) return;
  const recorded = await dialog({
    title: `Outcomes in ${table.name}`,
    body: preview(plan),
    wide: true,
    confirm: `Record ${count(plan.changes.length, "outcome")}`,
    submit: plan.changes.length ? () => send(table) : undefined,
  });
  if (recorded) location.reload();
}

byId("import").addEventListener("click", importOutcomes);
