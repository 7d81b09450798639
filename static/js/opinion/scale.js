// A probability's place on the BI-RADS scale. Bands get equal room, since the low ones decide most.

import { el } from "../lib/dom.js";
import { percent } from "../lib/format.js";

const UPPER_EDGES = { "4A": 0.1, "4B": 0.5, "4C": 0.95, 5: 1 };

/** Category 3 ends at the bundle's rule-out threshold, which a site may have moved. */
function bandsFor(ruleOut) {
  const above = Object.entries(UPPER_EDGES).filter(([, high]) => high > ruleOut);
  const edges = [["3", ruleOut], ...above.sort((a, b) => a[1] - b[1])];
  return edges.map(([name, high], index) => ({ name, low: edges[index - 1]?.[1] ?? 0, high }));
}

function place(probability, bands) {
  const index = bands.findLastIndex((band) => band.low <= probability);
  const { low, high } = bands[index];
  return `${(100 * (index + (probability - low) / (high - low))) / bands.length}%`;
}

export function biradsScale({ probability, category, thresholds, members }) {
  const bands = bandsFor(thresholds.rule_out);
  const at = (value) => ({ "--at": place(value, bands) });
  return el(
    "div.scale",
    { role: "img", "aria-label": `${percent(probability)} on the BI-RADS scale: ${category}` },
    bands.map(({ name }) => el(`span.band.${name === category ? "chosen" : ""}`, name)),
    bands.slice(1).map(({ low }) => el("span.edge", at(low), `${Number((100 * low).toFixed(1))}%`)),
    members.map((member) => el("span.vote", at(member.probability))),
    el("span.needle", at(probability)),
  );
}
