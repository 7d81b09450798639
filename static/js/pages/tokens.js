import { get, post, remove } from "../lib/api.js";
import { badge, byId, el, field, fillRows, row, select } from "../lib/dom.js";
import { dialog, showSecret } from "../lib/feedback.js";
import { moment } from "../lib/format.js";

async function revoke({ id, user }) {
  await dialog({
    title: `Revoke this token of ${user}?`,
    body: el("p", "Whatever uses it is refused from now on."),
    confirm: "Revoke",
    danger: true,
    submit: () => remove(`/tokens/${id}`),
  });
  await load();
}

function tokenRow(token) {
  const button = el("button.quiet.small", { onclick: () => revoke(token) }, "Revoke");
  return row(
    token.user,
    token.label,
    moment(token.created_at),
    moment(token.last_used_at) ?? "Never",
    el("td.actions", token.revoked_at ? badge(`Revoked ${moment(token.revoked_at)}`) : button),
  );
}

async function load() {
  const { items } = await get("/tokens");
  fillRows(byId("tokens"), items.map(tokenRow), "No tokens yet.");
}

async function add() {
  const { items } = await get("/users");
  const users = items.filter((user) => !user.disabled);
  const choices = users.map(({ name, role }) => [name, `${name} (${role})`]);
  const likely = users.find((user) => user.role === "integration")?.name;
  const made = await dialog({
    title: "Create a token",
    body: [
      field("Acts as", select({ name: "user" }, choices, likely)),
      field("What it is for (optional)", el("input", { name: "label", autocomplete: "off" })),
    ],
    confirm: "Create",
    submit: (values) => post("/tokens", values),
  });
  if (!made) return;
  await load();
  await showSecret("New token", "Copy it now: it can’t be shown again.", made.token);
}

byId("add").addEventListener("click", add);
await load();
