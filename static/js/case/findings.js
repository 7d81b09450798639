// The middle of the panel: what to do next, or the opinion and all that followed it.

import { byId, el, fill } from "../lib/dom.js";
import { opinionPanel } from "../opinion/panel.js";
import { descriptorFields } from "./descriptors.js";
import { history } from "./history.js";
import { outcomeRow } from "./outcome.js";
import { isReader } from "./sheet.js";

export function showFindings(desk) {
  const node = byId("findings");
  desk.onChange(() => {
    const unfolded = node.querySelector("details")?.open;
    fill(node, STAGES[desk.sheet.stage](desk));
    if (unfolded) node.querySelector("details")?.toggleAttribute("open", true);
  });
}

const guide = (title, ...lines) =>
  el(
    "div.guide",
    el("h2", title),
    lines.filter(Boolean).map((line) => el("p.muted", line)),
  );

function drawing() {
  return guide(
    "Box the lesion",
    "Drag a tight box round it on each image that shows it, or click a proposed box to accept it.",
    "An image without a proposed box is not thereby normal.",
  );
}

function blind({ sheet }) {
  const { unaided = true, other_readers: others = [] } = sheet.lesion ?? {};
  const hint = !sheet.lesion && "Box any other plane of this lesion first.";
  if (sheet.opinion) return opinionPanel(sheet.opinion);
  if (!isReader) return guide("Ready for an opinion", hint);
  return guide(
    "Your own call comes first",
    hint,
    unaided
      ? "The opinion appears once you give your BI-RADS. You can then keep or change it."
      : "This opinion has already left the service, as to the PACS, so your call counts as aided.",
    others.length && `Also read by ${others.join(", ")}. You will see their readings afterwards.`,
  );
}

function stale() {
  return guide(
    "The planes have changed",
    "The earlier opinion no longer applies. It stays in the history.",
  );
}

function open(desk) {
  const { sheet } = desk;
  const editing = { disabled: !isReader || desk.case.voided, onEdit: () => desk.changed() };
  return [
    opinionPanel(sheet.opinion, sheet.firstCall ?? sheet.entry.birads),
    descriptorFields(sheet, editing),
    outcomeRow(desk),
    history(sheet.lesion),
  ];
}

const STAGES = { drawing, blind, stale, open };
