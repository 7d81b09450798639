// An opinion in words and figures. It takes the REST API's opinion object as it comes.

import { badge, el, facts } from "../lib/dom.js";
import { count, percent, sentence } from "../lib/format.js";
import { biradsScale } from "./scale.js";

export const TONES = { "probably benign": "good", indeterminate: "warn", suspicious: "bad" };

export function size({ diameter_mm: mm, diameter_px: px }) {
  return mm === null ? `${Math.round(px)} px` : `${mm.toFixed(1)} mm`;
}

export function planeName({ image, frame, plane }) {
  return [`Image ${image + 1}`, frame > 0 && `frame ${frame + 1}`, plane]
    .filter(Boolean)
    .join(", ");
}

/** `birads` is the reader's own call, for which a step may be suggested. */
export function opinionPanel(opinion, birads) {
  if (opinion.status === "declined") {
    return el(
      "div.opinion.notice.warn",
      el("strong", "No opinion on this lesion"),
      el("p", opinion.reason),
    );
  }
  return el(
    `div.opinion.${TONES[opinion.call]}`,
    el(
      "div.verdict",
      el("strong.figure", percent(opinion.probability)),
      el("strong.call", sentence(opinion.call)),
      el("span.muted.small", "likelihood of malignancy"),
      el("span", `BI-RADS ${opinion.category}`),
    ),
    biradsScale(opinion),
    suggestion(opinion, birads),
    agreement(opinion),
    measurements(opinion.planes),
  );
}

function suggestion({ steps, category }, birads) {
  const step = steps[birads];
  if (!step) return null;
  const direction = category === "3" ? "down" : "up";
  return el(
    "p.notice.info",
    `Consider stepping ${direction} from ${birads} to `,
    el("strong", step),
    ".",
  );
}

function range(votes) {
  const probabilities = votes.map((vote) => vote.probability);
  const ends = [Math.min(...probabilities), Math.max(...probabilities)].map(percent);
  return [...new Set(ends)].join(" to ");
}

function agreement({ members, planes, uncertain, bundle }) {
  const several = planes.length > 1;
  const bar = (name, probability) =>
    el(
      "div.bar",
      { "--at": `${100 * probability}%` },
      el("span", name),
      el("span", percent(probability)),
    );
  return el(
    "details.agreement",
    el(
      "summary",
      uncertain && [badge("Uncertain", "warn"), " "],
      `${count(members.length, "model")}: ${range(members)}`,
      several && ` · planes: ${range(planes)}`,
    ),
    uncertain &&
      el(
        "p.small",
        "The models or planes disagree: give this opinion less weight. It can’t be category 3.",
      ),
    members.map((member) => bar(member.name, member.probability)),
    several && planes.map((plane) => bar(planeName(plane), plane.probability)),
    el(
      "p.muted.small",
      `Bundle ${bundle}. The whole is calibrated afresh, so it isn’t their mean.`,
    ),
  );
}

function measurements(planes) {
  const outlined = planes.filter((plane) => plane.outline);
  return facts(
    outlined.map(({ outline, ...plane }) => [
      planeName(plane),
      `${size(outline)} long, depth/width ${outline.depth_to_width.toFixed(2)}`,
    ]),
  );
}
