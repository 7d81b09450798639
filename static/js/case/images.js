// Joins the viewer to the desk: what is drawn becomes planes, and planes and opinions become marks.

import { byId, el, field } from "../lib/dom.js";
import { dialog } from "../lib/feedback.js";
import { OverlayBar } from "../opinion/overlay.js";
import { overlap } from "../viewer/geometry.js";
import { Viewer } from "../viewer/viewer.js";
import { Proposals } from "./proposals.js";

const sameFrame = (a, b) => a.image === b.image && a.frame === b.frame;

export class Images {
  /** Millimetres a pixel, as the reader gave them, by image. */
  #scales = new Map();
  #proposals = new Proposals(() => this.#draw());
  #overlay = new OverlayBar(() => this.#draw());
  #wasOpen = false;

  constructor(desk) {
    this.desk = desk;
    this.viewer = new Viewer(byId("viewer"), {
      onDraw: (drawn) => this.#add(drawn),
      onChange: ({ plane }, box) => this.#edit(() => Object.assign(plane, { box })),
      onRemove: ({ plane }) => this.#edit((sheet) => sheet.removePlane(plane)),
      onPick: (mark) => (mark.sheet ? desk.select(mark.sheet) : this.#add(mark)),
      onMeasure: (image, pixels, what) => this.#askScale(image, pixels, what),
      onFrame: () => this.#draw(),
      onTool: () => desk.changed(),
    });
    byId("viewer").after(this.#overlay.node);
    this.viewer.setTools(desk.case.voided ? ["pan"] : ["box", "pan", "ruler"]);
    this.viewer.setImages(
      desk.case.images.map((image) => ({
        label: image.name,
        width: image.width,
        height: image.height,
        frameCount: image.frame_count,
        frameUrl: (frame) => `${image.frames_url}/${frame}`,
      })),
    );
    desk.onChange(() => this.#follow());
    desk.addEventListener("select", () => this.#turnTo(desk.sheet));
  }

  #turnTo(sheet) {
    this.viewer.showAll(sheet.planes);
    this.viewer.setTool(sheet.lesion && !sheet.changed ? "pan" : "box");
    if (sheet.stage === "drawing") this.viewer.focus();
  }

  /** Once an opinion shows, a stray drag should move the image and not the box. */
  #follow() {
    const { stage, opinion } = this.desk.sheet;
    const opened = stage === "open" && !this.#wasOpen;
    this.#wasOpen = stage === "open";
    if (opened && opinion.status === "scored") this.viewer.setTool("pan");
    this.#draw();
  }

  #draw() {
    const { desk } = this;
    const others = desk.sheets.filter((sheet) => sheet !== desk.sheet);
    const boxes = [...others.flatMap((sheet) => this.#plainMarks(sheet)), ...this.#activeMarks()];
    this.#overlay.setOpinion(desk.sheet.opinion);
    this.viewer.setMarks([...this.#proposalsBeside(boxes), ...boxes], this.#overlay.opacity);
  }

  #plainMarks(sheet) {
    const kind = sheet === this.desk.sheet ? "active" : "other";
    const label = this.desk.nameOf(sheet);
    return sheet.planes.map((plane) => ({ ...plane, kind, label, sheet, plane }));
  }

  #activeMarks() {
    const { sheet } = this.desk;
    if (sheet.opinion?.status !== "scored") return this.#plainMarks(sheet);
    const marks = this.#overlay.marks(sheet.opinion, this.desk.nameOf(sheet));
    return marks.map((mark, index) => ({ ...mark, plane: sheet.planes[index] }));
  }

  #proposalsBeside(boxes) {
    const { sheet, case: record } = this.desk;
    if (this.viewer.tool !== "box") return [];
    const unboxed = this.viewer.panes
      .filter((pane) => pane.frame !== null)
      .map(({ index, frame }) => ({ id: record.images[index].id, image: index, frame }))
      .filter((shown) => !sheet.planes.some((plane) => sameFrame(plane, shown)));
    const taken = (mark) => boxes.some((it) => sameFrame(it, mark) && overlap(it.box, mark.box));
    return this.#proposals.marks(unboxed).filter((mark) => !taken(mark));
  }

  #edit(change) {
    if (this.desk.locked) return;
    change(this.desk.sheet);
    this.desk.changed();
  }

  async #add(drawn) {
    const here = this.desk.sheet.planes.filter((plane) => sameFrame(plane, drawn));
    let replaced = here.find((plane) => overlap(plane.box, drawn.box));
    if (here.length && !replaced) {
      const meaning = await askWhatSecondBoxIs(this.desk.nameOf(this.desk.sheet));
      if (!meaning) return;
      if (meaning === "lesion") this.desk.addLesion();
      if (meaning === "correction") replaced = here.at(-1);
    }
    this.#edit((sheet) => {
      if (replaced) replaced.box = drawn.box;
      else sheet.addPlane(drawn, this.#scaleOf(drawn.image));
    });
  }

  #scaleOf(image) {
    const planes = this.desk.sheets.flatMap((sheet) => sheet.planes);
    const scaled = planes.find((plane) => plane.image === image && plane.mm_per_pixel);
    return this.#scales.get(image) ?? scaled?.mm_per_pixel;
  }

  async #askScale(image, pixels, what) {
    const length = { name: "mm", type: "number", min: 0.5, max: 300, step: "any", required: true };
    const mm = await dialog({
      title: `Scale of image ${image + 1}`,
      body: field(`${what} is ${Math.round(pixels)} pixels. In millimetres:`, el("input", length)),
      confirm: "Set scale",
      submit: (values) => Number(values.mm),
    });
    if (!mm) return;
    this.#scales.set(image, mm / pixels);
    this.#edit((sheet) => {
      for (const plane of sheet.planes) if (plane.image === image) plane.mm_per_pixel = mm / pixels;
    });
    this.viewer.setTool("box");
  }
}

/** Guessing could score two lesions as one. */
function askWhatSecondBoxIs(name) {
  const choices = {
    lesion: "Another lesion",
    plane: `Another plane of ${name.toLowerCase()}, as on a split screen`,
    correction: "A correction of the first box",
  };
  return dialog({
    title: "What is this second box?",
    body: Object.entries(choices).map(([value, label], index) =>
      el("label.check", el("input", { type: "radio", name: "is", value, checked: !index }), label),
    ),
    confirm: "Continue",
    submit: (values) => values.is,
  });
}
