import { byId, el, row } from "../lib/dom.js";
import { moment, sentence } from "../lib/format.js";
import { followFilters, pagedTable } from "../lib/paging.js";

function entryRow({ created_at, user, action, case_id, detail }) {
  const links = case_id && [
    el(
      "a",
      { href: `?case_id=${case_id}`, title: "Only this case" },
      el("code", case_id.slice(0, 8)),
    ),
    el("a.button.quiet.small", { href: `/cases/${case_id}` }, "Open"),
  ];
  return row(moment(created_at), user, sentence(action), links, el("td.note", detail));
}

const load = pagedTable(byId("entries"), "/access-log", entryRow);
followFilters(byId("filters"), (values) => load(values, "No entry matches."));
