import { get, post, put } from "../lib/api.js";
import { badge, byId, el, facts, fill, fillRows, row } from "../lib/dom.js";
import { action, dialog } from "../lib/feedback.js";
import { count, percent } from "../lib/format.js";

async function activate({ id, name }) {
  await dialog({
    title: `Activate ${name}?`,
    body: el("p", "It will make every new opinion, for everyone. You can switch back here."),
    confirm: "Activate",
    submit: () => put("/bundles/active", { id }),
  });
  await load();
}

function bundleRow(bundle, pinned) {
  const button = el(
    "button.small",
    { disabled: pinned, onclick: () => activate(bundle) },
    "Activate",
  );
  return row(
    bundle.name,
    bundle.id === "default" ? "Installed with the service" : `This site’s folder ${bundle.id}`,
    el("td.actions", bundle.active ? badge("Active", "good") : button),
  );
}

function describeMember({ name, branches, planes }) {
  const networks = branches.map((it) => `${it.architecture}, ${it.crop} crop, ${it.size} px`);
  return [`Member ${name}`, networks.join(" + ") + (planes === "stack" ? ", stacked planes" : "")];
}

function describe({ name, training, thresholds, members }) {
  const { images, malignant, patients, sites, calibrated_on } = training;
  return [
    el("h2", name),
    facts([
      [
        "Trained on",
        `${count(images, "image")} (${malignant} malignant) of ${count(patients, "patient")}`,
      ],
      ["Sites", sites.join(", ")],
      ["Calibrated on", calibrated_on],
      ["Probably benign", `below ${percent(thresholds.rule_out)}`],
      ["Suspicious", `above ${percent(thresholds.suspicious)}`],
      ...members.map(describeMember),
    ]),
  ];
}

function drawRescoring({ outdated, waiting, failed }) {
  const start = action(async () => drawRescoring(await post("/rescoring", { scope: "unread" })));
  const lines = [
    `${count(outdated, "lesion")} with another bundle’s opinion`,
    waiting > 0 && `${waiting} waiting to be rescored`,
    failed > 0 && `${failed} failed`,
  ];
  byId("rescoring").hidden = outdated === 0;
  fill(
    byId("rescoring"),
    el("p.grow", lines.filter(Boolean).join(" · ")),
    waiting > 0
      ? el("button.small", { onclick: action(load) }, "Refresh")
      : el("button.small", { onclick: start }, "Rescore those not yet read"),
  );
}

async function load() {
  const { items, pinned, manifest } = await get("/bundles");
  byId("pinned").hidden = !pinned;
  fillRows(
    byId("bundles"),
    items.map((bundle) => bundleRow(bundle, pinned)),
    "No bundles.",
  );
  fill(byId("manifest"), describe(manifest));
  drawRescoring(await get("/rescoring"));
}

await load();
