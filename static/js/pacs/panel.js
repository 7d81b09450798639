// A case's traffic with the PACS: boxes that came, results that went, and downloads.

import { get, post } from "../lib/api.js";
import { badge, el, fill } from "../lib/dom.js";
import { action } from "../lib/feedback.js";
import { moment } from "../lib/format.js";

const POLL_MS = 2000;
// Every call keeps the login alive, so an open page must not go on asking for ever.
const MOST_POLLS = 30;
const STATES = {
  waiting: ["Sending", "info"],
  running: ["Sending", "info"],
  retrying: ["Will try again", "warn"],
  done: ["Sent", "good"],
  failed: ["Not sent", "bad"],
};

const underWay = (job) => job && job.state !== "done" && job.state !== "failed";

function deliveryLine(delivery, retry) {
  const { destination, lesion_number: lesion, result_number: number, verified, error } = delivery;
  const what = `Lesion ${lesion}, result ${number}${verified ? "" : ", unverified"}`;
  const when = delivery.state === "done" && moment(delivery.finished_at);
  const again = { type: "button", "data-key": delivery.id, onclick: action(() => retry(delivery)) };
  return el(
    "div",
    el(
      "div.row",
      el("span.grow", destination),
      error && el("button.quiet.small", again, "Try now"),
      badge(...STATES[delivery.state]),
    ),
    el("p.muted.small", [what, when, error].filter(Boolean).join(" · ")),
  );
}

/** A destination's latest result for each lesion, and any earlier one that it hasn't had. */
function worthShowing(deliveries) {
  const key = (delivery) => `${delivery.lesion_id} ${delivery.destination}`;
  const isLatest = (delivery) =>
    deliveries.find((other) => key(other) === key(delivery)) === delivery;
  return deliveries.filter((delivery) => delivery.state !== "done" || isLatest(delivery));
}

function boxesNotice(boxes) {
  if (boxes?.error) return el("p.notice.warn", `Boxes from the PACS: ${boxes.error}`);
  return (
    underWay(boxes) && el("p.notice.info", "Boxes came from the PACS and will be scored soon.")
  );
}

const downloadLink = ({ url, lesion_number: lesion }) =>
  el("a.button.small", { href: url, download: true }, `Lesion ${lesion} as DICOM`);

/** `onScored` is called when boxes from the PACS have been scored while the page was open. */
export function pacsPanel(caseId, onScored) {
  const element = el("section.stack", { "aria-label": "PACS", hidden: true });
  let timer;
  let scoring = false;

  async function retry({ id }) {
    await post(`/pacs/deliveries/${id}/retry`);
    await refresh();
  }

  async function refresh(polls = MOST_POLLS) {
    const { boxes, deliveries, downloads } = await get(`/cases/${caseId}/pacs`);
    const parts = [
      boxesNotice(boxes),
      ...worthShowing(deliveries).map((delivery) => deliveryLine(delivery, retry)),
      downloads.length > 0 && el("div.row", downloads.map(downloadLink)),
    ].filter(Boolean);
    fill(element, el("h2", "PACS"), parts);
    element.hidden = parts.length === 0;
    if (scoring && !underWay(boxes)) onScored?.();
    scoring = underWay(boxes);
    clearTimeout(timer);
    if (polls > 0 && [boxes, ...deliveries].some(underWay)) {
      timer = setTimeout(refresh, POLL_MS, polls - 1);
    }
  }

  refresh();
  return { element, refresh: () => refresh() };
}
