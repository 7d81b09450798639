// BI-RADS descriptors: the model's suggestions, for the reader to keep or correct.

import { el, field, select } from "../lib/dom.js";
import { sentence } from "../lib/format.js";

const LEXICON = {
  shape: ["oval", "round", "lobulated", "irregular"],
  orientation: ["parallel", "not parallel"],
  margin: [
    "circumscribed",
    "not circumscribed",
    "indistinct",
    "angular",
    "microlobulated",
    "spiculated",
  ],
  echo_pattern: [
    "anechoic",
    "hyperechoic",
    "isoechoic",
    "hypoechoic",
    "heterogeneous",
    "complex cystic and solid",
  ],
  posterior_features: ["none", "enhancement", "shadowing", "combined"],
};

function suggested({ descriptors, planes }) {
  const values = Object.fromEntries(descriptors.map(({ name, value }) => [name, value]));
  const orientations = planes.flatMap((plane) => plane.outline?.orientation ?? []);
  // A mass that stands upright in any plane is not parallel.
  const orientation = orientations.find((value) => value !== "parallel") ?? orientations[0];
  return orientation ? { ...values, orientation } : values;
}

export const descriptorsOf = (sheet) => sheet.entry.descriptors ?? suggested(sheet.opinion);

export function descriptorFields(sheet, { disabled, onEdit }) {
  const chosen = descriptorsOf(sheet);
  const suggestions = suggested(sheet.opinion);
  const fields = Object.entries(LEXICON).map(([name, terms]) => {
    const values = [...new Set([...terms, suggestions[name], chosen[name]].filter(Boolean))];
    const onchange = ({ target }) => {
      const entries = Object.entries({ ...chosen, [name]: target.value });
      sheet.edits.descriptors = Object.fromEntries(entries.filter(([, value]) => value));
      onEdit();
    };
    const options = [["", "Not stated"], ...values.map((value) => [value, sentence(value)])];
    const fromModel = chosen[name] && chosen[name] === suggestions[name];
    return field(
      el("span", sentence(name), fromModel && el("span.suggested", " · suggested")),
      select({ name, "data-key": name, disabled, onchange }, options, chosen[name]),
    );
  });
  return el("div.descriptors", { role: "group", "aria-label": "Descriptors" }, fields);
}
