// The open case and its lesions. Every part of the page redraws when this says "change".

import { get, remove, user } from "../lib/api.js";
import { toast } from "../lib/feedback.js";
import { blind, Sheet } from "./sheet.js";

export class Desk extends EventTarget {
  #queue = Promise.resolve();
  #waiting = 0;

  constructor(record) {
    super();
    this.case = record;
    this.sheets = record.lesions.map((lesion) => new Sheet(record.id, lesion));
    this.#restoreDrafts();
    if (!this.sheets.length) this.sheets.push(new Sheet(record.id));
    this.sheet = this.sheets.find((sheet) => !sheet.signed) ?? this.sheets[0];
  }

  static async open(caseId) {
    return new Desk(await get(blind(`/cases/${caseId}`)));
  }

  get busy() {
    return this.#waiting > 0;
  }

  get locked() {
    return this.busy || this.case.voided;
  }

  onChange(draw) {
    this.addEventListener("change", draw);
  }

  changed() {
    this.sheet.takeSideFrom(this.case.images);
    this.#keepDrafts();
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Requests go one after another, in the order asked. A failure is reported and leaves the
   * reader's work as it was. Resolves to whether `work` succeeded.
   */
  run(work) {
    const { sheet } = this;
    this.#waiting += 1;
    this.changed();
    this.#queue = this.#queue.then(async () => {
      try {
        await work(sheet);
        return true;
      } catch (error) {
        toast(error.message, "bad");
        return false;
      } finally {
        this.#waiting -= 1;
        this.changed();
      }
    });
    return this.#queue;
  }

  /** Stored lesions keep their numbers, which reports quote. New ones follow. */
  nameOf(sheet) {
    const last = Math.max(0, ...this.sheets.map((other) => other.lesion?.number ?? 0));
    const unsaved = this.sheets.filter((other) => !other.lesion);
    return `Lesion ${sheet.lesion?.number ?? last + 1 + unsaved.indexOf(sheet)}`;
  }

  select(sheet) {
    this.sheet = sheet;
    this.changed();
    this.dispatchEvent(new Event("select"));
  }

  addLesion() {
    if (this.locked) return;
    const empty = this.sheets.find((sheet) => !sheet.lesion && !sheet.planes.length);
    if (!empty) this.sheets.push(new Sheet(this.case.id));
    this.select(empty ?? this.sheets.at(-1));
  }

  async removeLesion(sheet) {
    if (sheet.lesion) await remove(`/lesions/${sheet.lesion.id}`);
    this.sheets = this.sheets.filter((other) => other !== sheet);
    if (this.sheets.length) this.select(this.sheets[0]);
    else this.addLesion();
  }

  get #draftKey() {
    return `sonopinion.draft.${user.name}.${this.case.id}`;
  }

  /** Unsaved work outlives a reload or an expired login, in this tab only. */
  #keepDrafts() {
    const drafts = this.sheets
      .filter((sheet) => sheet.changed || Object.keys(sheet.edits).length)
      .map(({ lesion, planes, details, sideGiven, edits, changed }) => ({
        id: lesion?.id,
        work: { edits, ...(changed && { planes }), ...(!lesion && { details, sideGiven }) },
      }));
    if (drafts.length) sessionStorage.setItem(this.#draftKey, JSON.stringify(drafts));
    else sessionStorage.removeItem(this.#draftKey);
  }

  #restoreDrafts() {
    for (const { id, work } of JSON.parse(sessionStorage.getItem(this.#draftKey)) ?? []) {
      const stored = id && this.sheets.find((sheet) => sheet.lesion?.id === id);
      if (stored) Object.assign(stored, work);
      else if (!id) this.sheets.push(Object.assign(new Sheet(this.case.id), work));
    }
  }
}
