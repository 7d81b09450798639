// Choosing among a case's lesions, and each one's place in the breast and its planes.

import { byId, el, fill, icon, iconButton, select } from "../lib/dom.js";
import { dialog } from "../lib/feedback.js";
import { sentence } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { planeName } from "../opinion/panel.js";

const PLANES = ["transverse", "longitudinal", "radial", "antiradial"];

export function showLesions(desk, viewer) {
  const location = byId("location");
  location.addEventListener("change", ({ target }) => {
    if (!target.reportValidity()) return;
    const convert = ["clock", "distance_cm"].includes(target.name) ? Number : String;
    const value = target.value ? convert(target.value) : null;
    desk.run((sheet) => sheet.setDetails({ [target.name]: value }));
  });
  const next = () => desk.sheets[(desk.sheets.indexOf(desk.sheet) + 1) % desk.sheets.length];
  onKeys({ n: () => desk.addLesion(), l: () => desk.select(next()) });

  desk.onChange(() => {
    drawTabs(desk);
    drawPlanes(desk, viewer);
    location.disabled = desk.case.voided;
    if (desk.busy) return;
    for (const control of location.elements) {
      const beingTyped = control.type === "number" && control === document.activeElement;
      if (!beingTyped) control.value = desk.sheet.details[control.name] ?? "";
    }
  });
}

function drawTabs(desk) {
  const tabs = desk.sheets.map((sheet, index) =>
    el(
      "button.quiet.small",
      {
        "data-key": index,
        "aria-pressed": sheet === desk.sheet,
        onclick: () => desk.select(sheet),
      },
      desk.nameOf(sheet),
      sheet.signed && [icon("check"), el("span.visually-hidden", "signed")],
    ),
  );
  const add = { "data-key": "add", title: "Add a lesion (N)", onclick: () => desk.addLesion() };
  const adder = el("button.quiet.small", add, icon("plus"), "Add lesion");
  fill(byId("lesions"), tabs, !desk.case.voided && adder);
}

function drawPlanes(desk, viewer) {
  const { sheet } = desk;
  const untouched = !sheet.planes.length && !sheet.lesion && desk.sheets.length === 1;
  const remove = { "data-key": "remove", onclick: () => confirmRemoval(desk) };
  byId("planes").hidden = viewer.tool !== "box" || untouched;
  fill(
    byId("planes"),
    el("div.row.spread", el("h2", "Planes"), el("button.quiet.small", remove, "Remove lesion")),
    sheet.planes.map((plane, index) => planeRow(desk, viewer, plane, index)),
  );
}

function planeRow(desk, viewer, plane, index) {
  const name = planeName({ ...plane, plane: null });
  const labels = [...new Set([...PLANES, plane.plane].filter(Boolean))];
  const onchange = ({ target }) => {
    plane.plane = target.value || null;
    desk.changed();
  };
  const remove = () => {
    desk.sheet.removePlane(plane);
    desk.changed();
  };
  return el(
    "div.row",
    el("button.quiet.small", { title: "Show it", onclick: () => viewer.show(plane) }, name),
    el("span.grow"),
    select(
      { "aria-label": `Plane of ${name}`, "data-key": `plane-${index}`, onchange },
      [["", "Plane not named"], ...labels.map((label) => [label, sentence(label)])],
      plane.plane,
    ),
    iconButton("close", `Remove the box on ${name}`, remove),
  );
}

function confirmRemoval(desk) {
  const { sheet } = desk;
  if (!sheet.lesion) return desk.removeLesion(sheet);
  return dialog({
    title: `Remove ${desk.nameOf(sheet).toLowerCase()}?`,
    body: el("p", "It leaves the case and its reports. The record keeps it, marked as withdrawn."),
    confirm: "Remove",
    danger: true,
    submit: () => desk.removeLesion(sheet),
  });
}
