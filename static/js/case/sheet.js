// One lesion as this reader is working on it: what is stored, and what is not yet.

import { get, patch, post, user } from "../lib/api.js";
import { toBox } from "../opinion/overlay.js";

export const isReader = user.role === "radiologist";

/** Asking blind keeps a radiologist's next reading unaided. */
export const blind = (path) => `${path}?blind=${isReader}`;

function editable({ image, frame, box, plane, mm_per_pixel, scale_from }) {
  const scale = scale_from === "user" ? mm_per_pixel : null;
  return { image, frame, box: toBox(box), plane, mm_per_pixel: scale };
}

export class Sheet {
  lesion = null;
  planes = [];
  details = { kind: "mass", side: null, clock: null, distance_cm: null };
  sideGiven = false;
  /** What the reader has changed since their last reading. */
  edits = {};

  constructor(caseId, lesion) {
    this.caseId = caseId;
    if (lesion) this.#adopt(lesion);
  }

  /** Take the server's word, but keep boxes that are still being changed. */
  #adopt(lesion, { keepBoxes = this.lesion && this.changed } = {}) {
    const { kind, side, clock, distance_cm } = lesion;
    this.lesion = lesion;
    this.details = { kind, side, clock, distance_cm };
    if (!keepBoxes) this.undo();
  }

  get #path() {
    return `/lesions/${this.lesion.id}`;
  }

  get #storedPlanes() {
    return this.lesion?.planes.map(editable) ?? [];
  }

  get changed() {
    return JSON.stringify(this.planes) !== JSON.stringify(this.#storedPlanes);
  }

  /**
   * "drawing": no box yet. "blind": the reader hasn't seen an opinion.
   * "stale": they have, but of other boxes. "open": they see the opinion of these boxes.
   */
  get stage() {
    const shown = this.lesion && !this.lesion.withheld;
    if (shown && !this.changed) return "open";
    // A declined opinion told the reader nothing, so their own call can still come first.
    const callIsDue = this.lesion?.unaided && !this.firstCall;
    if (shown && !callIsDue) return "stale";
    return this.planes.length ? "blind" : "drawing";
  }

  /** The opinion, if it may be shown beside the boxes as they are now. */
  get opinion() {
    const opinion = this.lesion?.opinion;
    return opinion && opinion.status !== "hidden" && !this.changed ? opinion : null;
  }

  get #ownReadings() {
    return this.lesion?.readings.filter((reading) => reading.reader === user.name) ?? [];
  }

  get firstCall() {
    return this.#ownReadings.findLast((reading) => reading.unaided)?.birads;
  }

  /** The reader's signed reading of the current boxes, if it is their latest word. */
  get signed() {
    const last = this.#ownReadings.at(-1);
    return last?.signed && last.opinion_id === this.lesion.opinion.id ? last : null;
  }

  /** The reading as it would be signed now. */
  get entry() {
    const last = this.#ownReadings.at(-1);
    const birads = this.edits.birads ?? last?.birads;
    return {
      birads,
      comment: this.edits.comment ?? last?.comment ?? "",
      reason: this.edits.reason ?? (birads === last?.birads ? last?.reason : ""),
      descriptors: this.edits.descriptors ?? (last?.signed ? last.descriptors : null),
    };
  }

  addPlane({ image, frame, box }, scale = null) {
    this.planes.push({ image, frame, box, plane: null, mm_per_pixel: scale });
  }

  removePlane(plane) {
    this.planes = this.planes.filter((other) => other !== plane);
  }

  undo() {
    this.planes = this.#storedPlanes;
  }

  async saveBoxes() {
    if (!this.changed) return;
    const planes = this.planes.map(({ box, ...plane }) => ({
      ...plane,
      box: [box.x, box.y, box.width, box.height],
    }));
    const lesion = this.lesion
      ? await patch(blind(this.#path), { planes, opinion_id: this.lesion.opinion.id })
      : await post(blind(`/cases/${this.caseId}/lesions`), { planes, ...this.details });
    this.#adopt(lesion, { keepBoxes: false });
  }

  /** Until the reader says, a new lesion is on the side that the files of its planes agree on. */
  takeSideFrom(images) {
    if (this.lesion || this.sideGiven) return;
    const sides = new Set(this.planes.flatMap((plane) => images[plane.image].side ?? []));
    this.details.side = sides.size === 1 ? [...sides][0] : null;
  }

  async setDetails(details) {
    this.sideGiven ||= "side" in details;
    if (this.lesion) this.#adopt(await patch(blind(this.#path), details));
    else Object.assign(this.details, details);
  }

  async reveal() {
    await this.saveBoxes();
    this.#adopt(await post(`${this.#path}/reveal`));
  }

  /** The call is stored before the opinion is asked for: that is what makes it unaided. */
  async callFirst(birads) {
    await this.saveBoxes();
    await this.#addReading({ birads, signed: false });
    await this.reveal();
  }

  async sign(reading) {
    await this.#addReading({ ...reading, signed: true });
    this.edits = {};
    await this.#refresh();
  }

  #addReading(reading) {
    return post(`${this.#path}/readings`, { ...reading, opinion_id: this.lesion.opinion.id });
  }

  async recordOutcome(outcome) {
    await post(`${this.#path}/pathology`, outcome);
    await this.#refresh();
  }

  async #refresh() {
    this.#adopt(await get(blind(this.#path)));
  }
}
