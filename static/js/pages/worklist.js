import { caseBadges, patientId, patientTitle } from "../case/patient.js";
import { offerSample } from "../case/sample.js";
import { badge, byId, el, fill, row } from "../lib/dom.js";
import { day, moment } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { followFilters, pagedTable } from "../lib/paging.js";
import { pullButton } from "../pacs/pull.js";

const STATES = {
  "needs-boxes": ["Needs boxes", "warn"],
  unread: ["Unread", "info"],
  read: ["Read", "good"],
};

function caseRow(item) {
  const link = el("a.whole-row", { href: `/cases/${item.id}` }, patientTitle(item));
  return row(
    link,
    patientId(item.patient),
    item.accession,
    day(item.study_date),
    el("td.muted", moment(item.created_at), item.origin === "pacs" && " · PACS"),
    `${item.image_count} / ${item.lesion_count}`,
    item.my_birads,
    el(
      "div.row",
      !item.voided && badge(...STATES[item.state]),
      item.awaiting_pathology && badge("Awaiting pathology"),
      item.disagree && badge("Disagree", "bad"),
      caseBadges(item),
    ),
  );
}

/** The start of a day where the reader is, `later` days on. */
function midnight(date, later = 0) {
  const instant = new Date(`${date}T00:00`);
  instant.setDate(instant.getDate() + later);
  return instant.toISOString();
}

function moveFocus(step) {
  const links = [...document.querySelectorAll(".whole-row")];
  links[Math.max(links.indexOf(document.activeElement) + step, 0)]?.focus();
}

const filters = byId("filters");
const load = pagedTable(byId("cases"), "/cases", caseRow);
const reload = followFilters(filters, async ({ from, to, ...values }) => {
  const period = { since: from && midnight(from), until: to && midnight(to, 1) };
  const filtered = from || to || Object.keys(values).length;
  await load({ ...values, ...period }, "No case matches.");
  const firstVisit = !filtered && !document.querySelector(".whole-row");
  byId("welcome").hidden = !firstVisit;
  byId("listing").hidden = firstVisit;
});

offerSample(byId("sample"));
addEventListener("pageshow", ({ persisted }) => persisted && reload());
document.addEventListener("visibilitychange", () => document.hidden || reload());
filters.elements.q.addEventListener("keydown", ({ key }) => key === "ArrowDown" && moveFocus(1));
onKeys({
  "/": () => filters.elements.q.focus(),
  n: () => location.assign("/cases/new"),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
});
fill(byId("pull"), await pullButton());
