import { showBar } from "../case/bar.js";
import { showCorrections } from "../case/corrections.js";
import { Desk } from "../case/desk.js";
import { showFindings } from "../case/findings.js";
import { Images } from "../case/images.js";
import { showLesions } from "../case/lesions.js";
import { Signing } from "../case/signing.js";
import { byId, fill } from "../lib/dom.js";
import { onKeys } from "../lib/keys.js";

function start(desk) {
  byId("workstation").hidden = false;
  const { viewer } = new Images(desk);
  showBar(desk);
  showCorrections(desk.case);
  showLesions(desk, viewer);
  showFindings(desk);
  new Signing(desk);
  onKeys({ "?": () => byId("help").click(), w: () => location.assign("/") });
  desk.select(desk.sheet);
  if (desk.sheet.stage === "drawing") viewer.focus();
}

function explain(error) {
  byId("unavailable").hidden = false;
  fill(byId("why"), error.message);
}

Desk.open(byId("workstation").dataset.case).then(start, explain);
