// Finding a study in a PACS and opening it as a case.

import { get, post } from "../lib/api.js";
import { el, field, fill, select } from "../lib/dom.js";
import { action, dialog } from "../lib/feedback.js";
import { day } from "../lib/format.js";

const POLL_MS = 400;
const UID = /^[012](\.\d+){2,}$/;

/** Follow a pull for as long as its dialog is open. The job goes on without it. */
async function follow(started, status) {
  let pull = started;
  while (status.isConnected && pull.state !== "done" && pull.state !== "failed") {
    const trouble = pull.error && `${pull.error}. The study will reach the worklist when it can.`;
    fill(status, el(`p.notice.${trouble ? "warn" : "info"}`, trouble ?? "Fetching the study…"));
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    pull = await get(`/pacs/pulls/${pull.id}`);
  }
  const address = `/cases/${pull.case_id}`;
  if (pull.state === "failed") {
    const rest = pull.case_id && el("a.button", { href: address }, "Open what arrived");
    fill(status, el("p.notice.bad", pull.error), rest);
  } else if (status.isConnected) location.assign(address);
}

function studyChoice(study, open) {
  const who = [study.patient_name, study.patient_id].filter(Boolean).join(" · ");
  const what = [day(study.study_date), study.modalities.join(", "), study.description];
  return el(
    "div.row",
    el("div.grow", el("p", who), el("p.muted.small", what.filter(Boolean).join(" · "))),
    el("button.primary", { type: "button", onclick: action(open) }, "Open"),
  );
}

function pullDialog(sources) {
  const names = sources.map(({ id, name }) => [id, name]);
  const source = select({}, names, sources[0].id);
  const wanted = el("input", { autocomplete: "off" });
  const status = el("div.stack", { role: "status" });

  async function find() {
    const text = wanted.value.trim();
    const key = UID.test(text) ? { study_uid: text } : { accession: text };
    const query = { source: source.value };
    const open = async ({ study_uid }) =>
      follow(await post("/pacs/pulls", { ...query, study_uid }), status);
    try {
      const { items } = await get("/pacs/studies", { ...query, ...key });
      const choices = items.map((study) => studyChoice(study, () => open(study)));
      fill(status, choices.length ? choices : el("p.muted", "The PACS has no such study."));
      status.querySelector("button")?.focus();
    } catch (error) {
      fill(status, el("p.notice.bad", error.message));
    }
  }

  const button = el("button", { type: "button", onclick: action(find) }, "Find");
  wanted.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    button.click();
  });
  const search = el("div.grow", field("Accession number or study UID", wanted));
  dialog({
    title: "Open a study from the PACS",
    body: [
      sources.length > 1 && field("PACS", source),
      el("div.row.bottom", search, button),
      status,
    ],
  });
  wanted.focus();
}

/** The button that opens the dialog, or null where no PACS can be queried. */
export async function pullButton() {
  const { items } = await get("/pacs/sources");
  return items.length ? el("button", { onclick: () => pullDialog(items) }, "From PACS") : null;
}
