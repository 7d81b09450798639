// The middle of the panel: what to do next, or the opinion and all that followed it.

import { byId, el, fill } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { opinionPanel } from "../opinion/panel.js";
import { descriptorFields } from "./descriptors.js";
import { history } from "./history.js";
import { outcomeRow } from "./outcome.js";
import { isReader } from "./sheet.js";

export function showFindings(desk) {
  const node = byId("findings");
  const tabs = [...byId("views").children];
  let view = "opinion";
  const turnTo = (wanted) => {
    view = wanted;
    node.parentElement.scrollTop = 0;
    desk.changed();
  };
  for (const tab of tabs) tab.addEventListener("click", () => turnTo(tab.value));
  onKeys({ h: () => turnTo(view === "opinion" ? "record" : "opinion") });

  desk.onChange(() => {
    const { stage, lesion } = desk.sheet;
    if (stage !== "open") view = "opinion";
    byId("views").hidden = stage !== "open";
    for (const tab of tabs) tab.ariaPressed = tab.value === view;
    fill(
      byId("other-readers"),
      lesion?.other_readers.length ? count(lesion.other_readers.length, "other reader") : null,
    );
    const unfolded = node.querySelector("details")?.open;
    fill(node, view === "record" ? aftermath(desk) : STAGES[stage](desk));
    if (unfolded) node.querySelector("details")?.toggleAttribute("open", true);
  });
}

const guide = (title, ...lines) =>
  el(
    "div.guide",
    el("h2", title),
    lines.filter(Boolean).map((line) => el("p.muted", line)),
  );

const voided = () => guide("This case is voided", "It takes no more boxes or readings.");

function drawing(desk) {
  if (desk.case.voided) return voided();
  return guide(
    "Box the lesion",
    "Drag a tight box round it on each image that shows it, or click a proposed box to accept it.",
    "An image without a proposed box is not thereby normal.",
  );
}

function blind({ sheet, case: record }) {
  if (record.voided) return voided();
  const { unaided = true, other_readers: others = [] } = sheet.lesion ?? {};
  const unboxed = !sheet.lesion && record.images.length > sheet.planes.length;
  const hint = unboxed && "If another image shows this lesion, box it there too.";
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
  return [opinionPanel(sheet.opinion, sheet.entry.birads), descriptorFields(sheet, editing)];
}

const aftermath = (desk) => [outcomeRow(desk), history(desk.sheet.lesion)];

const STAGES = { drawing, blind, stale, open };
