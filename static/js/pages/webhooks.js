import { get, post, remove } from "../lib/api.js";
import { badge, byId, el, field, fillRows, row } from "../lib/dom.js";
import { dialog, showSecret } from "../lib/feedback.js";
import { moment, sentence } from "../lib/format.js";

async function confirmRemoval({ id, url }) {
  await dialog({
    title: "Remove this webhook?",
    body: el("p", `Nothing more will be sent to ${url}.`),
    confirm: "Remove",
    danger: true,
    submit: () => remove(`/webhooks/${id}`),
  });
  await load();
}

function lastMessage({ last_state: state, last_error: error }) {
  if (state === "done") return badge("Delivered", "good");
  const tone = error ? "bad" : "";
  return state && [badge(sentence(state), tone), el("p.note.small", error)];
}

function webhookRow(webhook) {
  return row(
    el("code", webhook.url),
    webhook.events.join(", "),
    moment(webhook.created_at),
    lastMessage(webhook),
    el(
      "td.actions",
      el("button.quiet.small", { onclick: () => confirmRemoval(webhook) }, "Remove"),
    ),
  );
}

async function load() {
  const { items } = await get("/webhooks");
  fillRows(byId("webhooks"), items.map(webhookRow), "No webhooks yet.");
}

async function add() {
  const made = await dialog({
    title: "Add a webhook",
    body: [
      field("Address", el("input", { name: "url", type: "url", required: true })),
      byId("events").content.cloneNode(true),
    ],
    confirm: "Add",
    submit: ({ url, ...events }) => post("/webhooks", { url, events: Object.keys(events) }),
  });
  if (!made) return;
  await load();
  const purpose = "The receiver checks each message’s signature with it. It can’t be shown again.";
  await showSecret("Signing secret", purpose, made.secret);
}

byId("add").addEventListener("click", add);
await load();
