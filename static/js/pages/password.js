// Setting a password from a one-time link, or changing one's own.

import { post, put, user } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { onSubmit, toast } from "../lib/feedback.js";

const form = onSubmit(byId("password"), async ({ repeated, ...values }) => {
  if (repeated !== values.password) throw new Error("The two passwords differ.");
  if (user.name) {
    document.body.dataset.csrf = (await put("/session/password", values)).csrf_token;
    form.reset();
    toast("Password changed");
  } else {
    // The link's secret is in the fragment, which no server or proxy sees or logs.
    await post("/password", { ...values, token: location.hash.slice(1) });
    location.replace("/");
  }
});
