// Calls to the service. A failure is an Error whose message is a sentence for the user.

const UNREACHABLE = "The server could not be reached. Nothing here is lost: try again.";
const LAST_CALL = "sonopinion.last-call";

export const user = { name: document.body.dataset.user, role: document.body.dataset.role };

const csrf = () => document.body.dataset.csrf ?? "";

/** Shared by all tabs, as the login is. */
export const msSinceLastCall = () => Date.now() - Number(localStorage.getItem(LAST_CALL));
export const noteCall = () => localStorage.setItem(LAST_CALL, Date.now());

export function goToLogin() {
  location.assign(`/login?${new URLSearchParams({ next: location.pathname + location.search })}`);
}

/** A path under /api/v1, with those parameters that have a value. */
export function url(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  return `/api/v1${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

function interpret(status, type, text) {
  const body = type?.includes("json") && text ? JSON.parse(text) : text;
  if (status < 400) return body;
  const detail = body.detail ?? `The server answered with status ${status}.`;
  // A message that starts with a word, not a file's name, is given its capital.
  const message = detail.replace(/^[a-z](?=[a-z]* [^:]*$)/, (letter) => letter.toUpperCase());
  throw Object.assign(new Error(message), { status });
}

async function call(method, address, body) {
  const json = body !== undefined && !(body instanceof FormData);
  const headers = { "X-CSRF-Token": csrf(), ...(json && { "Content-Type": "application/json" }) };
  const request = fetch(address, { method, headers, body: json ? JSON.stringify(body) : body });
  const response = await request.catch((cause) =>
    Promise.reject(new Error(UNREACHABLE, { cause })),
  );
  noteCall();
  if (response.status === 401 && user.name) goToLogin();
  return interpret(response.status, response.headers.get("Content-Type"), await response.text());
}

export const get = (path, parameters) => call("GET", url(path, parameters));
export const post = (path, body) => call("POST", url(path), body);
export const put = (path, body) => call("PUT", url(path), body);
export const patch = (path, body) => call("PATCH", url(path), body);
export const remove = (path) => call("DELETE", url(path));

/** Post a FormData and report the share sent, which fetch() can't. */
export async function upload(path, form, onProgress) {
  const request = new XMLHttpRequest();
  request.open("POST", url(path));
  request.setRequestHeader("X-CSRF-Token", csrf());
  request.upload.onprogress = ({ loaded, total }) => {
    noteCall();
    onProgress(loaded / total);
  };
  await new Promise((resolve, reject) => {
    request.onload = resolve;
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.send(form);
  });
  return interpret(request.status, request.getResponseHeader("Content-Type"), request.responseText);
}
