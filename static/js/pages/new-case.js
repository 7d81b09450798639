import { offerSample } from "../case/sample.js";
import { blind } from "../case/sheet.js";
import { byId, fill } from "../lib/dom.js";
import { onSubmit } from "../lib/feedback.js";
import { onFiles } from "../lib/files.js";
import { Uploader } from "../lib/uploader.js";
import { pullButton } from "../pacs/pull.js";

const uploader = new Uploader();
byId("pending").prepend(uploader.node);

const form = onSubmit(byId("new-case"), async (identity) => {
  const { id } = await uploader.send(blind("/cases"), identity);
  location.assign(`/cases/${id}`);
});

/** Files leave at once, so that the next thing the reader sees is their images. */
function receive(files, fromFolder) {
  uploader.add(files, fromFolder);
  byId("pending").hidden = false;
  byId("send").hidden = false;
  form.requestSubmit(byId("send"));
}

onFiles(receive);
offerSample(byId("sample"));
for (const input of form.querySelectorAll("input[type=file]")) {
  input.previousElementSibling.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    receive([...input.files], input.webkitdirectory);
    input.value = "";
  });
}
fill(byId("pull"), await pullButton());
