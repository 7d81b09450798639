import { get, user as me, patch, post, remove } from "../lib/api.js";
import { badge, byId, el, field, fillRows, row, select } from "../lib/dom.js";
import { action, dialog, showSecret, toast } from "../lib/feedback.js";
import { moment } from "../lib/format.js";

const ROLES = [
  ["radiologist", "Radiologist"],
  ["admin", "Administrator"],
  ["integration", "Integration"],
];

function showLink(name, link) {
  return showSecret(
    `One-time link for ${name}`,
    "Give it to them alone. It sets their password.",
    link,
  );
}

async function confirmRole({ id, name }, role) {
  const effect = "Their readings of lesions that already have an opinion will count as aided.";
  await dialog({
    title: `Give ${name} the role ${role}?`,
    body: role === "radiologist" && el("p", effect),
    confirm: "Change role",
    submit: () => patch(`/users/${id}`, { role }),
  });
  await load();
}

function status({ disabled, has_password, role }) {
  if (disabled) return badge("Disabled", "bad");
  if (role === "integration") return badge("Tokens only");
  return has_password ? badge("Active", "good") : badge("No password yet", "warn");
}

function userRow(user) {
  const path = `/users/${user.id}`;
  const button = (label, work) =>
    el("button.quiet.small", { "data-key": label + user.id, onclick: action(work) }, label);
  const role = {
    "aria-label": `Role of ${user.name}`,
    "data-key": user.id,
    onchange: ({ target }) => confirmRole(user, target.value),
  };
  const newLink = async () => showLink(user.name, (await post(`${path}/link`)).link);
  const logOut = async () => {
    await remove(`${path}/logins`);
    toast(`${user.name} is logged out everywhere`);
  };
  const toggle = async () => {
    await patch(path, { disabled: !user.disabled });
    await load();
  };
  const logsIn = !user.disabled && user.role !== "integration";
  return row(
    [user.name, user.name === me.name && el("span.muted", " (you)")],
    select(role, ROLES, user.role),
    status(user),
    el("td.muted", moment(user.created_at)),
    el(
      "td.actions",
      logsIn && [button("Password link", newLink), button("Log out", logOut)],
      button(user.disabled ? "Enable" : "Disable", toggle),
    ),
  );
}

async function load() {
  const { items } = await get("/users");
  fillRows(byId("users"), items.map(userRow), "No users.");
}

async function add() {
  const added = await dialog({
    title: "Add a user",
    body: [
      field("Name", el("input", { name: "name", required: true, autocomplete: "off" })),
      field("Role", select({ name: "role" }, ROLES)),
    ],
    confirm: "Add",
    submit: (values) => post("/users", values),
  });
  if (!added) return;
  await load();
  if (added.role !== "integration") await showLink(added.name, added.link);
}

byId("add").addEventListener("click", add);
await load();
