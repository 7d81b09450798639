import { get, post, remove } from "../lib/api.js";
import { byId, el, field, fillRows, row, select } from "../lib/dom.js";
import { action, dialog } from "../lib/feedback.js";
import { moment, sentence } from "../lib/format.js";

const PATH = "/single-sign-on";
const NEW_USERS = [
  ["radiologist", "A new radiologist"],
  ["admin", "A new administrator"],
];

async function admit(request, linked) {
  const { items } = await get("/users");
  const free = items.filter(
    (user) => user.role !== "integration" && !linked.some(({ id }) => id === user.id),
  );
  const name = el("input", { name: "name", value: request.name, required: true });
  const nameField = field("Name on their readings", name);
  const existing = (id) => free.find((user) => user.id === id);
  const onchange = ({ target }) => {
    nameField.hidden = name.disabled = Boolean(existing(target.value));
  };
  const accounts = [...NEW_USERS, ...free.map((user) => [user.id, `${user.name} (${user.role})`])];
  await dialog({
    title: `Admit ${request.code}`,
    body: [
      el("p.muted", "Hear this code from the person first: a name or an email proves nothing."),
      field("They log in as", select({ name: "account", onchange }, accounts)),
      nameField,
    ],
    confirm: "Admit",
    submit: ({ account, name }) =>
      post(
        `${PATH}/requests/${request.id}/admission`,
        existing(account) ? { name: existing(account).name } : { name, role: account },
      ),
  });
}

function unlink(user) {
  return dialog({
    title: `Unlink ${user.name}?`,
    body: el("p", "They are logged out, and need a password or a new admission to log in again."),
    confirm: "Unlink",
    danger: true,
    submit: () => remove(`${PATH}/users/${user.id}`),
  });
}

function button(label, work) {
  return el("button.quiet.small", { onclick: action(() => work().then(load)) }, label);
}

async function load() {
  const { requests, users } = await get(PATH);
  const requestRow = (request) =>
    row(
      el("code", request.code),
      request.name,
      request.email,
      el("td.muted", moment(request.last_tried_at)),
      el(
        "td.actions",
        button("Admit", () => admit(request, users)),
        button("Dismiss", () => remove(`${PATH}/requests/${request.id}`)),
      ),
    );
  const userRow = (user) =>
    row(
      user.name,
      sentence(user.role),
      el(
        "td.actions",
        button("Unlink", () => unlink(user)),
      ),
    );
  fillRows(byId("requests"), requests.map(requestRow), "Nobody is waiting.");
  fillRows(byId("linked"), users.map(userRow), "Nobody yet.");
}

await load();
