import { showBar } from "../case/bar.js";
import { showCorrections } from "../case/corrections.js";
import { Desk } from "../case/desk.js";
import { showFindings } from "../case/findings.js";
import { Images } from "../case/images.js";
import { showLesions } from "../case/lesions.js";
import { Signing } from "../case/signing.js";
import { byId, fill } from "../lib/dom.js";
import { onKeys, releaseFields } from "../lib/keys.js";
import { pacsPanel } from "../pacs/panel.js";

/** What the PACS is sent can change only when a stored lesion does. */
function showDeliveries(desk) {
  const panel = pacsPanel(desk.case.id, () => location.reload());
  const stored = () => JSON.stringify(desk.sheets.flatMap((sheet) => sheet.lesion ?? []));
  let known = stored();
  byId("planes").after(panel.element);
  desk.onChange(() => {
    if (desk.busy || stored() === known) return;
    known = stored();
    panel.refresh();
  });
}

function start(desk) {
  byId("workstation").hidden = false;
  const { viewer } = new Images(desk);
  showBar(desk);
  showCorrections(desk.case);
  showLesions(desk, viewer);
  showFindings(desk);
  showDeliveries(desk);
  new Signing(desk);
  releaseFields(byId("workstation"));
  onKeys({ "?": () => byId("help").click(), w: () => location.assign("/") });
  desk.select(desk.sheet);
}

function explain(error) {
  byId("unavailable").hidden = false;
  fill(byId("why"), error.message);
}

Desk.open(byId("workstation").dataset.case).then(start, explain);
