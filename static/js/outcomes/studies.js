// The list of reader studies: administrators set them up, and radiologists find theirs.

import { get, post, put, remove, upload, user } from "../lib/api.js";
import { badge, byId, el, field, fillRows, row, select } from "../lib/dom.js";
import { dialog } from "../lib/feedback.js";
import { count, moment, sentence } from "../lib/format.js";

const POLL_MS = 2000;
const TONES = { importing: "info", failed: "bad", open: "good", closed: "" };
const EXPERIENCE = [
  ["", "Experience not stated"],
  ["experienced", "Experienced"],
  ["less experienced", "Less experienced"],
];

const isAdmin = user.role === "admin";
let poll;

async function create() {
  const progress = el("progress", { value: 0, hidden: true, "aria-label": "Upload" });
  const gap = { name: "gap_days", type: "number", min: 0, max: 365, value: 0, required: true };
  const study = await dialog({
    title: "New reader study",
    body: [
      field("Name", el("input", { name: "name", required: true, autocomplete: "off" })),
      field(
        "ZIP of a lesion table and its images",
        el("input", { name: "archive", type: "file", accept: ".zip", required: true }),
      ),
      el("p.muted.small", "The table needs image, x, y, width, height, patient and label."),
      field("Days between the unaided and the aided round", el("input", gap)),
      el("p.muted.small", "With 0, the opinion appears straight after each unaided call."),
      progress,
    ],
    confirm: "Import",
    submit: (values) => {
      const form = new FormData();
      for (const [name, value] of Object.entries(values)) form.set(name, value);
      return upload("/studies", form, (value) => Object.assign(progress, { value, hidden: false }));
    },
  });
  if (!study) return;
  await load();
  await assign(study);
}

async function assign(study) {
  const { items } = await get("/users");
  const assigned = new Map(study.readers.map((reader) => [reader.name, reader]));
  const eligible = items.filter(
    ({ name, role, disabled }) => assigned.has(name) || (role === "radiologist" && !disabled),
  );
  const choices = eligible.map(({ name }) => ({
    name,
    box: el("input", { type: "checkbox", checked: assigned.has(name) }),
    level: select(
      { "aria-label": `Experience of ${name}` },
      EXPERIENCE,
      assigned.get(name)?.experience,
    ),
  }));
  await dialog({
    title: `Readers of ${study.name}`,
    body: choices.length
      ? choices.map(({ name, box, level }) =>
          el("div.row", el("label.check.grow", box, name), level),
        )
      : el("p.muted", "There are no radiologists yet. Add them under Administration."),
    submit: () =>
      put(`/studies/${study.id}/readers`, {
        readers: choices
          .filter(({ box }) => box.checked)
          .map(({ name, level }) => ({ name, experience: level.value || null })),
      }),
  });
  await load();
}

async function confirmThen(confirm, study, warning, submit) {
  const title = `${confirm} ${study.name}?`;
  await dialog({ title, body: el("p", warning), confirm, danger: true, submit });
  await load();
}

function close(study) {
  const warning = "Nobody can read in it afterwards, and its readers can see the results.";
  return confirmThen("Close", study, warning, () => post(`/studies/${study.id}/close`));
}

function erase(study) {
  const warning = "Its images, readings and results are removed for good.";
  return confirmThen("Erase", study, warning, () => remove(`/studies/${study.id}`));
}

function progress({ state, problem, imported, size, to_read: total, readers }) {
  if (state === "failed") return problem ?? "The import failed.";
  if (state === "importing") return `${imported} of ${count(size, "lesion")} scored`;
  if (!readers.length) return el("span.muted", "No readers yet");
  return readers.map(({ name, unaided, aided }) =>
    el(
      "div",
      isAdmin && [el("bdi", name), " "],
      el(`span.${isAdmin ? "muted" : ""}`, `${unaided} unaided and ${aided} aided, of ${total}`),
    ),
  );
}

function actions(study) {
  const { id, state, readers } = study;
  const key = (label) => ({ "data-key": label + id });
  const link = (label, path, look) =>
    el(`a.button.small.${look}`, { href: path, ...key(label) }, label);
  const button = (label, work) =>
    el("button.quiet.small", { onclick: () => work(study), ...key(label) }, label);
  const results = link("Results", `/studies/${id}`, "");
  if (isAdmin) {
    return [
      ["open", "closed"].includes(state) && results,
      ["importing", "open"].includes(state) && button("Readers", assign),
      state === "open" && button("Close", close),
      button("Erase", erase),
    ];
  }
  if (state === "closed") return results;
  const [{ unaided, aided }] = readers;
  if (state !== "open") return null;
  if (aided === study.to_read) return badge("Finished", "good");
  return link(unaided ? "Continue" : "Start", `/studies/${id}/read`, "primary");
}

function studyRow(study) {
  return row(
    [
      el("div", study.name),
      el("div.muted.small", moment(study.created_at)),
      isAdmin && study.in_training > 0 && badge(`Model trained on ${study.in_training}`, "bad"),
    ],
    study.gap_days ? `After ${count(study.gap_days, "day")}` : "At once",
    badge(sentence(study.state), TONES[study.state]),
    progress(study),
    el("td.actions", actions(study)),
  );
}

async function load() {
  clearTimeout(poll);
  const { items } = await get("/studies");
  const none = isAdmin ? "No studies yet." : "You haven’t been assigned to a study.";
  fillRows(byId("studies"), items.map(studyRow), none);
  if (items.some(({ state }) => state === "importing")) poll = setTimeout(load, POLL_MS);
}

byId("add")?.addEventListener("click", create);
await load();
