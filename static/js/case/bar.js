// The bar above the images: whose case this is, its reports, and what can be done to it.

import { get, url } from "../lib/api.js";
import { byId, el, fill } from "../lib/dom.js";
import { action, copy, copyButton, dialog } from "../lib/feedback.js";
import { day } from "../lib/format.js";
import { caseBadges, patientId, patientTitle } from "./patient.js";

export function showBar(desk) {
  const record = desk.case;
  const particulars = [
    record.patient.id && `ID ${patientId(record.patient)}`,
    record.accession && `Accession ${record.accession}`,
    day(record.study_date),
    record.voided && `Reason for voiding: ${record.void_reason}`,
  ];
  const line = particulars.filter(Boolean).join(" · ");
  fill(byId("patient"), patientTitle(record)).title = patientTitle(record);
  fill(byId("particulars"), line).title = line;
  fill(byId("badges"), caseBadges(record));

  const report = `/cases/${record.id}/report`;
  byId("pdf").addEventListener("click", () => open(url(`${report}.pdf`), "_blank", "noopener"));
  byId("copy-report").addEventListener(
    "click",
    action(() => copyReport(`${report}.txt`)),
  );
  byId("help").addEventListener("click", () => byId("shortcuts").showModal());

  // A report holds every lesion's opinion, so it must not be a way past an unaided call.
  desk.onChange(() => {
    const boxed = desk.sheets.filter((sheet) => sheet.stage !== "drawing");
    const ready = boxed.length > 0 && boxed.every((sheet) => sheet.stage === "open");
    for (const button of [byId("pdf"), byId("copy-report")]) {
      button.disabled = !ready;
      button.title = ready ? "" : "Available once you have seen each lesion’s opinion";
    }
  });
}

async function copyReport(path) {
  const text = await get(path);
  // The clipboard is closed to plain HTTP, and to some browsers once a request has intervened.
  await copy(text).catch(() => {
    const box = el("textarea", { readonly: true, rows: 16, "aria-label": "Report" }, text);
    dialog({ title: "Report", wide: true, body: [box, el("div", copyButton(text))] });
    box.select();
  });
}
