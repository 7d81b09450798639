import { post } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { onSubmit } from "../lib/feedback.js";

/** Only ever a page of this service, whatever the link said. */
function destination() {
  const next = URL.parse(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
  return next?.origin === location.origin ? next.href : "/";
}

onSubmit(byId("login"), async (credentials) => {
  await post("/session", credentials);
  location.replace(destination());
});
