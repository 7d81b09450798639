// Asking the user and telling them what happened.

import { byId, el, icon } from "./dom.js";

const TOAST_MS = { good: 3000, info: 4000, bad: 10000 };

export function toast(message, tone = "good") {
  const notice = el(`p.notice.${tone}`, message);
  const toasts = byId("toasts");
  // Shown afresh, it lies above any dialog that has opened since.
  toasts.hidePopover();
  toasts.showPopover();
  toasts.replaceChildren(notice);
  setTimeout(() => notice.remove(), TOAST_MS[tone]);
}

/** Run `work` once at a time for a button, and hand any failure's message to `report`. */
async function whileBusy(button, work, report) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    report(error.message);
  } finally {
    button.ariaBusy = null;
  }
}

/** A click handler that shows progress and reports failure. */
export function action(work) {
  return (event) => whileBusy(event.currentTarget, work, (message) => toast(message, "bad"));
}

/** Submit a form through `work(values)`. A failure shows in the form, which keeps its contents. */
export function onSubmit(form, work) {
  const problem = el("p.notice.bad", { role: "alert" });
  form.lastElementChild.before(problem);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    problem.replaceChildren();
    const values = Object.fromEntries(new FormData(form));
    whileBusy(
      event.submitter ?? form,
      () => work(values),
      (message) => problem.replaceChildren(message),
    );
  });
  return form;
}

/**
 * A modal dialog. With `submit(values)` it is a form that closes once that succeeds.
 * Resolves, when it closes, to what `submit` returned.
 */
export function dialog({ title, body, confirm = "Save", submit, danger = false, wide = false }) {
  const modal = el(`dialog.${wide ? "wide" : ""}`, { "aria-label": title });
  const buttons = el(
    "div.row.end",
    el("button", { type: "button", onclick: () => modal.close() }, submit ? "Cancel" : "Close"),
    submit && el(`button.${danger ? "danger" : "primary"}`, confirm),
  );
  let result;
  const form = onSubmit(el("form.stack", el("h2", title), body, buttons), async (values) => {
    result = await submit?.(values);
    modal.close();
  });
  modal.append(form);
  document.body.append(modal);
  modal.showModal();
  return new Promise((resolve) => {
    modal.addEventListener("close", () => {
      modal.remove();
      resolve(result);
    });
  });
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch (cause) {
    throw new Error("The browser won’t let this page copy. Select the text and copy it.", {
      cause,
    });
  }
  toast("Copied");
}

export function copyButton(text) {
  const onclick = action(() => copy(text));
  return el("button", { type: "button", onclick }, icon("copy"), "Copy");
}

/** Show a link, token or key that the server won't give again. */
export function showSecret(title, explanation, secret) {
  const box = el("input.grow", { readonly: true, value: secret, "aria-label": title });
  box.addEventListener("focus", () => box.select());
  const body = [el("p.muted", explanation), el("div.row", box, copyButton(secret))];
  return dialog({ title, body });
}
