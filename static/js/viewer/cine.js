// The scrubber under a loop.

import { el, iconButton } from "../lib/dom.js";

const FRAME_MS = 50;

export class Cine {
  #playing = false;

  constructor(pane) {
    this.pane = pane;
    this.frameCount = pane.image.frameCount;
    this.slider = el("input.grow", {
      type: "range",
      min: 1,
      max: this.frameCount,
      value: 1,
      "aria-label": `Frame of image ${pane.index + 1}`,
      oninput: () => this.#seek(this.slider.valueAsNumber - 1),
    });
    this.counter = el("span");
    this.button = iconButton("play", "Play or pause", () => this.#play(!this.#playing));
    this.node = el("div.cine", this.button, this.slider, this.counter);
  }

  #seek(frame) {
    this.stop();
    this.pane.goTo(frame);
  }

  step(frames) {
    this.#seek(Math.min(Math.max(this.pane.wanted + frames, 0), this.frameCount - 1));
  }

  stop() {
    this.#play(false);
  }

  async #play(playing) {
    const run = playing && Symbol();
    this.#playing = run;
    this.button.ariaPressed = playing;
    while (run && this.#playing === run) {
      const pause = new Promise((resolve) => setTimeout(resolve, FRAME_MS));
      await Promise.all([this.pane.goTo((this.pane.wanted + 1) % this.frameCount), pause]);
    }
  }

  draw() {
    this.slider.value = this.pane.wanted + 1;
    this.counter.textContent = `${this.pane.frame + 1} / ${this.frameCount}`;
  }
}
