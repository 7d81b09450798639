// What every page has: menus, logging out, the idle time-out and a last resort for errors.

import { get, goToLogin, msSinceLastCall, noteCall, remove, user } from "./lib/api.js";
import { byId } from "./lib/dom.js";
import { action, toast } from "./lib/feedback.js";

const IDLE_CHECK_MS = 5000;

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
}

/** Take patients off an unattended screen, and keep the login of someone who is only looking. */
function watchIdleness(limit) {
  noteCall();
  for (const type of ["pointerdown", "keydown", "wheel"]) {
    document.addEventListener(type, () => {
      if (msSinceLastCall() < limit / 10) return;
      noteCall();
      get("/session");
    });
  }
  const timer = setInterval(() => {
    if (msSinceLastCall() < limit) return;
    clearInterval(timer);
    remove("/session").finally(goToLogin);
  }, IDLE_CHECK_MS);
}

async function logOut() {
  await remove("/session");
  sessionStorage.clear();
  location.assign("/login");
}

document.addEventListener("click", ({ target }) =>
  closeMenus(target.closest("summary")?.parentNode),
);
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, "bad"));
addEventListener("error", ({ error }) => error && toast(error.message, "bad"));

if (user.name) {
  byId("log-out").addEventListener("click", action(logOut));
  watchIdleness(1000 * Number(document.body.dataset.idleSeconds));
}
