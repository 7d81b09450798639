// BI-RADS descriptors: a suggestion joins the reading only once the reader accepts it.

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

export const descriptorsOf = (sheet) => sheet.entry.descriptors ?? {};

export function descriptorFields(sheet, { disabled, onEdit }) {
  const chosen = descriptorsOf(sheet);
  const suggestions = suggested(sheet.opinion);
  const choose = (values) => {
    sheet.edits.descriptors = Object.fromEntries(Object.entries(values).filter(([, v]) => v));
    onEdit();
  };
  const fields = Object.entries(LEXICON).map(([name, terms]) => {
    const values = [...new Set([...terms, suggestions[name], chosen[name]].filter(Boolean))];
    const onchange = ({ target }) => choose({ ...chosen, [name]: target.value });
    const offered = !chosen[name] && suggestions[name];
    const options = [
      ["", offered ? `${sentence(offered)}?` : "Not stated"],
      ...values.map((value) => [value, sentence(value)]),
    ];
    return field(
      el("span", sentence(name), offered && el("span.suggested", " · suggested")),
      select({ name, "data-key": name, disabled, onchange }, options, chosen[name]),
    );
  });
  const onclick = () => choose({ ...suggestions, ...chosen });
  const accept =
    Object.keys(suggestions).length > 0 &&
    el("button.small", { "data-key": "accept", disabled, onclick }, "Accept suggestions");
  return el("div.descriptors", { role: "group", "aria-label": "Descriptors" }, fields, accept);
}
