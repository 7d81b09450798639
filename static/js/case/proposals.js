// Boxes that the model proposes for the frames on screen, fetched once each.

import { get } from "../lib/api.js";
import { toBox } from "../opinion/overlay.js";

// Each costs the server a forward pass, so frames that are only scrubbed past get none.
const SETTLE_MS = 200;

export class Proposals {
  #boxes = new Map();
  #timer;

  constructor(onArrival) {
    this.onArrival = onArrival;
  }

  /** The marks known so far for these { id, image, frame }. The rest are asked for. */
  marks(frames) {
    const path = ({ id, frame }) => `/images/${id}/frames/${frame}/proposals`;
    clearTimeout(this.#timer);
    const missing = frames.map(path).filter((wanted) => !this.#boxes.has(wanted));
    if (missing.length) this.#timer = setTimeout(() => this.#fetch(missing), SETTLE_MS);
    return frames.flatMap((shown) =>
      (this.#boxes.get(path(shown)) ?? []).map((box) => ({
        kind: "proposal",
        label: "Proposed: click to accept",
        image: shown.image,
        frame: shown.frame,
        box,
      })),
    );
  }

  async #fetch(paths) {
    for (const path of paths) this.#boxes.set(path, []);
    for (const path of paths) {
      const { proposals } = await get(path);
      this.#boxes.set(
        path,
        proposals.map(({ box }) => toBox(box)),
      );
      this.onArrival();
    }
  }
}
