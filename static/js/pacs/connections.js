// The administrator's page of PACS connections.

import { get, post, put, remove } from "../lib/api.js";
import { badge, byId, el, facts, fill, fillRows, row } from "../lib/dom.js";
import { action, dialog, onSubmit, toast } from "../lib/feedback.js";
import { editConnection, RESULTS } from "./connection-form.js";

const LOOPBACK = ["127.0.0.1", "::1", "localhost"];

async function check({ id }) {
  const { ok, detail } = await post(`/pacs/connections/${id}/check`);
  toast(detail, ok ? "good" : "bad");
}

async function edit(connection) {
  if (await editConnection(connection)) await load();
}

async function confirmRemoval({ id, name }) {
  await dialog({
    title: `Remove ${name}?`,
    body: el("p", "It can no longer send studies, and results still owed to it are dropped."),
    confirm: "Remove",
    danger: true,
    submit: () => remove(`/pacs/connections/${id}`),
  });
  await load();
}

function connectionRow(connection) {
  const { url, ae_title: title, host, port } = connection;
  const button = (label, onclick) => el("button.quiet.small", { onclick }, label);
  const ways = [connection.may_send && "Received", connection.may_query && "Pulled"];
  return row(
    connection.name,
    [
      el("code", url ?? `${title} at ${host}${port ? `:${port}` : ""}`),
      " ",
      connection.tls && badge("TLS", "good"),
    ],
    ways.filter(Boolean).join(", ") || "None",
    RESULTS[connection.results],
    el(
      "td.actions",
      (url || port) &&
        button(
          "Test",
          action(() => check(connection)),
        ),
      button("Change", () => edit(connection)),
      button("Remove", () => confirmRemoval(connection)),
    ),
  );
}

function showListener({ listening, problem, ae_title: title, host, port, tls }) {
  const state = listening ? badge("Listening", "good") : badge("Closed until someone may send");
  const advice = "Only this machine can reach the port. For others, set SONOPINION_DICOM_HOST.";
  fill(
    byId("listener"),
    facts([
      ["State", problem ? badge("Closed", "bad") : state],
      ["AE title", title],
      ["Address", `${host}:${port}`],
      ["TLS", tls ? "Offered on the same port" : "No certificate set"],
    ]),
    problem && el("p.notice.bad", problem),
    listening && LOOPBACK.includes(host) && el("p.notice.info", advice),
  );
}

async function load() {
  const [{ items }, receiving] = await Promise.all([
    get("/pacs/connections"),
    get("/pacs/receiving"),
  ]);
  fillRows(byId("connections"), items.map(connectionRow), "No connections yet.");
  showListener(receiving);
  return receiving.rules;
}

byId("add").addEventListener("click", () => edit());
const form = onSubmit(byId("rules"), async ({ labels, quiet_seconds: seconds }) => {
  const words = labels.split(",").filter((word) => word.trim());
  await put("/pacs/receiving", { labels: words, quiet_seconds: Number(seconds) });
  toast("Saved");
});
const rules = await load();
form.elements.labels.value = rules.labels.join(", ");
form.elements.quiet_seconds.value = rules.quiet_seconds;
