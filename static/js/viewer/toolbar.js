// The viewer's tools, zoom, display and layout controls.

import { el, fill, icon, iconButton } from "../lib/dom.js";

export const ZOOM_STEP = 1.25;

const TOOLS = {
  box: ["Box", "Draw, move and resize boxes (D)"],
  pan: ["Pan", "Move the image (P, or Shift and drag)"],
  ruler: ["Scale", "Give the image a scale by dragging along a known distance"],
};

export class Toolbar {
  constructor(viewer) {
    this.viewer = viewer;
    this.tools = el("div.segments", { role: "group", "aria-label": "Tool" });
    this.layouts = el("div.segments", { role: "group", "aria-label": "Images side by side" });
    this.sliders = { brightness: this.#slider("Brightness"), contrast: this.#slider("Contrast") };
    this.node = el(
      "div.toolbar",
      this.tools,
      el(
        "div.segments",
        iconButton("zoom-out", "Zoom out (-)", () => viewer.zoom(1 / ZOOM_STEP)),
        iconButton("zoom-in", "Zoom in (+)", () => viewer.zoom(ZOOM_STEP)),
        iconButton("fit", "Fit, and reset brightness and contrast (F)", () => viewer.reset()),
      ),
      Object.entries(this.sliders).map(([name, slider]) => el("div.row", icon(name), slider)),
      el("span.grow"),
      this.layouts,
    );
  }

  #slider(label) {
    const range = { type: "range", min: 0.4, max: 2.4, step: "any", value: 1 };
    return el("input", {
      ...range,
      title: label,
      "aria-label": label,
      oninput: () => this.apply(),
    });
  }

  apply() {
    const { brightness, contrast } = this.sliders;
    for (const pane of this.viewer.panes) {
      pane.canvas.adjust({ brightness: brightness.value, contrast: contrast.value });
    }
  }

  nudge(changes) {
    for (const [name, change] of Object.entries(changes))
      this.sliders[name].valueAsNumber += change;
    this.apply();
  }

  reset() {
    for (const slider of Object.values(this.sliders)) slider.value = 1;
    this.apply();
  }

  draw() {
    const { viewer } = this;
    const tools = viewer.tools.map((tool) => {
      const [label, title] = TOOLS[tool];
      const state = { "data-key": tool, "aria-pressed": viewer.tool === tool };
      const onclick = () => viewer.setTool(tool);
      return el("button.quiet.small", { ...state, title, onclick }, icon(tool), label);
    });
    const layouts = [1, 2, 4].filter((panes) => viewer.images.length > Math.max(panes / 2, 1));
    const buttons = layouts.map((panes) => {
      const shown = Math.min(panes, viewer.images.length);
      const state = { "data-key": panes, "aria-pressed": viewer.panes.length === shown };
      return el(
        "button.quiet.small",
        { ...state, onclick: () => viewer.setLayout(panes) },
        `${panes}-up`,
      );
    });
    fill(this.tools, tools);
    fill(this.layouts, buttons);
  }
}
