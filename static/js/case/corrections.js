// Changing the case itself: more images, its patient, voiding and erasure.

import { post, put, user } from "../lib/api.js";
import { byId, el, field, fill } from "../lib/dom.js";
import { dialog } from "../lib/feedback.js";
import { onFiles } from "../lib/files.js";
import { Uploader } from "../lib/uploader.js";
import { patientId, patientTitle } from "./patient.js";
import { blind } from "./sheet.js";

const reasonField = () =>
  field("Reason, for the log", el("input", { name: "reason", required: true }));

export function showCorrections(record) {
  const isAdmin = user.role === "admin";
  const { patient, voided, simulated } = record;
  const changeable = !voided && !simulated;
  const item = (label, run, tone = "") =>
    el(`button.${tone}`, { onclick: () => run(record) }, label);
  const log = `/admin/log?${new URLSearchParams({ case_id: record.id })}`;
  fill(
    byId("corrections"),
    changeable && item("Add images…", chooseImages),
    changeable && patient.id && isAdmin && item("Move to another patient…", setPatient),
    isAdmin && el("a.button", { href: log }, "Access log"),
    !voided && item("Void this case…", voidCase),
    isAdmin && item("Erase this case…", eraseCase, "danger"),
    isAdmin && patient.id && item("Erase this patient…", erasePatient, "danger"),
  );
  byId("corrections").parentElement.hidden = !byId("corrections").children.length;
  byId("name-patient").hidden = !changeable || Boolean(patient.id);
  byId("name-patient").addEventListener("click", () => setPatient(record));
  onFiles((files, fromFolder) => changeable && addImages(record, files, fromFolder));
}

function chooseImages(record) {
  const input = el("input", { type: "file", multiple: true });
  input.addEventListener("change", () => addImages(record, [...input.files], false));
  input.click();
}

function addImages(record, files, fromFolder) {
  const uploader = new Uploader();
  uploader.add(files, fromFolder);
  dialog({
    title: `Add to this case: ${patientTitle(record)}`,
    body: uploader.node,
    confirm: "Add",
    async submit() {
      await uploader.send(blind(`/cases/${record.id}/images`));
      location.reload();
    },
  });
}

function setPatient({ id, patient, accession }) {
  const text = (label, name, more) =>
    field(label, el("input", { name, autocomplete: "off", ...more }));
  dialog({
    title: patient.id ? `Move from patient ${patientId(patient)}` : "Name the patient",
    body: [
      text("Patient ID", "patient_id", { required: true }),
      text("Issuer of the ID (optional)", "issuer", { value: patient.issuer }),
      text("Name (optional)", "patient_name", { value: patient.id ? "" : patient.name }),
      text("Accession number (optional)", "accession", { value: accession }),
      patient.id && reasonField(),
    ],
    async submit(values) {
      const given = Object.entries(values).filter(([, value]) => value);
      await put(`/cases/${id}/patient`, Object.fromEntries(given));
      location.reload();
    },
  });
}

function voidCase({ id }) {
  const effect =
    "It leaves the worklist and the audit, and can no longer be read. Its record is kept.";
  dialog({
    title: "Void this case?",
    body: [el("p", effect), reasonField()],
    confirm: "Void",
    danger: true,
    async submit(values) {
      await post(`/cases/${id}/void`, values);
      location.reload();
    },
  });
}

function erase(title, scope, path, subject) {
  const effect = `${scope} will be deleted for good, with all images, opinions, readings and outcomes.`;
  const understood = el("input", { type: "checkbox", required: true });
  dialog({
    title,
    body: [
      el("p", effect),
      reasonField(),
      el("label.check", understood, "I know that this can’t be undone"),
    ],
    confirm: "Erase",
    danger: true,
    async submit(values) {
      await post(path, { ...subject, ...values });
      location.assign("/");
    },
  });
}

const eraseCase = ({ id }) => erase("Erase this case?", "This case", `/cases/${id}/erasure`);

function erasePatient({ patient }) {
  const subject = { patient_id: patient.id, issuer: patient.issuer };
  erase(
    `Erase patient ${patientId(patient)}?`,
    "Every case of theirs",
    "/patients/erasure",
    subject,
  );
}
