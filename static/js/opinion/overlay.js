// The controls for an opinion's map and outline, and the marks that they put on the images.

import { el } from "../lib/dom.js";
import { onKeys } from "../lib/keys.js";
import { size } from "./panel.js";

const METHODS = { "egrad-cam": "EGrad-CAM", "ablation-cam": "Ablation-CAM" };

export const toBox = ([x, y, width, height]) => ({ x, y, width, height });

/** Make one for each page. `onChange` should hand the viewer new `marks()` and the `opacity`. */
export class OverlayBar {
  method = "egrad-cam";
  showsMap = true;
  showsOutline = true;

  constructor(onChange) {
    const button = (label, title, isOn, change) => {
      const node = el("button.quiet.small", { title }, label);
      node.addEventListener("click", () => {
        change();
        this.#draw();
        onChange();
      });
      return { node, isOn };
    };
    const flip = (name) => () => {
      this[name] = !this[name];
    };
    const map = button("Map", "Show or hide the map (M)", () => this.showsMap, flip("showsMap"));
    const outline = button(
      "Outline",
      "Show or hide the outline (O)",
      () => this.showsOutline,
      flip("showsOutline"),
    );
    const methods = Object.entries(METHODS).map(([method, label]) =>
      button(
        label,
        "Switch the method (E)",
        () => this.showsMap && this.method === method,
        () => Object.assign(this, { method, showsMap: true }),
      ),
    );
    this.buttons = [map, outline, ...methods];
    this.slider = el("input", {
      type: "range",
      min: 0.1,
      max: 1,
      step: 0.05,
      value: 0.45,
      oninput: onChange,
    });
    this.explains = el("span");
    this.node = el(
      "div.toolbar.overlay-bar",
      { role: "group", "aria-label": "Overlay" },
      el("div.segments", map.node, outline.node),
      el(
        "div.segments",
        methods.map(({ node }) => node),
      ),
      el("label.row", "Opacity", this.slider),
      el("span.grow"),
      el("div.row.legend", this.explains, "weak", el("span.ramp"), "strong"),
    );
    onKeys({
      m: () => map.node.click(),
      o: () => outline.node.click(),
      e: () => methods.find(({ isOn }) => !isOn()).node.click(),
    });
    this.#draw();
    this.setOpinion(null);
  }

  get opacity() {
    return this.slider.valueAsNumber;
  }

  #draw() {
    for (const { node, isOn } of this.buttons) node.ariaPressed = isOn();
  }

  /** The bar keeps its room while there is nothing to show, so that the images never jump. */
  setOpinion(opinion) {
    const explained = opinion?.overlays[0]?.explains;
    this.node.classList.toggle("idle", !explained);
    this.explains.textContent = explained ? `Evidence for ${explained}:` : "";
  }

  /** The viewer's marks for a scored opinion's planes. */
  marks(opinion, name) {
    return opinion.planes.map(({ image, frame, box, outline }, index) => {
      const map = opinion.overlays.find((it) => it.plane === index && it.method === this.method);
      return {
        kind: "active",
        image,
        frame,
        box: toBox(box),
        label: [name, outline && size(outline)].filter(Boolean).join(" · "),
        outline: this.showsOutline && outline?.points,
        heat: this.showsMap && map && { url: map.url, caption: caption(map) },
      };
    });
  }
}

function caption({ method, explains, maps_kept: kept, maps_total: total }) {
  const share = kept < total ? ` · ${kept} of ${total} feature maps` : "";
  return `${METHODS[method]}: evidence for ${explains}${share}`;
}
