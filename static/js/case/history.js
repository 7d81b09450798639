// Who said what about a lesion, and when.

import { badge, el } from "../lib/dom.js";
import { moment, percent, sentence } from "../lib/format.js";
import { outcomeText } from "./outcome.js";

function entry(when, who, what, ...notes) {
  const node = el(
    "li",
    el("div.row.spread", el("strong", who), el("time.muted.small", moment(when))),
    el("div.row", what),
    notes.filter(Boolean).map((note) => el("p.note", note)),
  );
  return { when, node };
}

function ofReading(reading) {
  const said = [
    `BI-RADS ${reading.birads}`,
    badge(reading.unaided ? "Unaided" : "Aided"),
    reading.signed && badge("Signed", "info"),
    reading.override && badge("Override", "warn"),
  ];
  const reason = reading.reason && `Reason: ${reading.reason}`;
  const described = Object.entries(reading.descriptors)
    .map(([name, value]) => `${sentence(name)}: ${value}`)
    .join(" · ");
  return entry(reading.created_at, reading.reader, said, reason, reading.comment, described);
}

function ofOpinion({ created_at, created_by, bundle, status, probability, category }, replaced) {
  const said = status === "scored" ? `${percent(probability)}, BI-RADS ${category}` : "Declined";
  const source = `Bundle ${bundle}, asked by ${created_by}`;
  return entry(created_at, "Model", [said, replaced && badge("Replaced")], source);
}

function ofOutcome(outcome, replaced) {
  const said = [`Outcome: ${outcomeText(outcome)}`, replaced && badge("Replaced")];
  return entry(outcome.created_at, outcome.recorded_by, said);
}

export function history(lesion) {
  const entries = [
    ...lesion.earlier_opinions.map((opinion) => ofOpinion(opinion, true)),
    ofOpinion(lesion.opinion, false),
    ...lesion.readings.map(ofReading),
    ...lesion.earlier_pathology.map((outcome) => ofOutcome(outcome, true)),
    ...(lesion.pathology ? [ofOutcome(lesion.pathology, false)] : []),
  ];
  entries.sort((a, b) => new Date(b.when) - new Date(a.when));
  return el(
    "section.stack",
    { "aria-label": "History" },
    el("h2", "History"),
    el(
      "ol.history",
      entries.map(({ node }) => node),
    ),
  );
}
