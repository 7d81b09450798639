// Paints one frame and its marks, and converts between screen and image coordinates.

import "../../vendor/konva/konva.min.js";

const { Konva } = globalThis;

const ZOOM = { least: 0.05, most: 32 };
const HANDLE = 7;
const OUTLINE = "#7fe3cf";
const STYLES = {
  active: { stroke: "#7cc4f5", strokeWidth: 1.5 },
  other: { stroke: "#aab4c0", strokeWidth: 1 },
  proposal: { stroke: "#dfc070", strokeWidth: 1.5, dash: [5, 4] },
};

export class Canvas {
  scale = 1;
  #stage;
  #pictureLayer = new Konva.Layer({ listening: false });
  #markLayer = new Konva.Layer({ listening: false });
  #picture = new Konva.Image();

  /** `onView` is called when zoom or size change, since labels and handles keep their size. */
  constructor(container, image, onView) {
    this.container = container;
    this.image = image;
    this.onView = onView;
    this.#stage = new Konva.Stage({ container, listening: false });
    this.#picture.size({ width: image.width, height: image.height });
    this.#stage.add(this.#pictureLayer.add(this.#picture), this.#markLayer);
    this.observer = new ResizeObserver(() => this.#resize());
    this.observer.observe(container);
  }

  destroy() {
    this.observer.disconnect();
    this.#stage.destroy();
  }

  #resize() {
    for (const layer of this.#stage.getLayers()) layer.getCanvas().setPixelRatio(devicePixelRatio);
    this.#stage.size({ width: this.container.clientWidth, height: this.container.clientHeight });
    this.fit();
  }

  #place(scale, x, y) {
    this.scale = scale;
    this.#stage.scale({ x: scale, y: scale }).position({ x, y });
    this.onView();
  }

  fit() {
    const { width, height } = this.#stage.size();
    if (!width || !height) return;
    const scale = Math.min(width / this.image.width, height / this.image.height);
    this.#place(
      scale,
      (width - scale * this.image.width) / 2,
      (height - scale * this.image.height) / 2,
    );
  }

  /** Zoom about a point of the image, which stays where it is. */
  zoom(factor, about = this.centre()) {
    const scale = Math.min(Math.max(this.scale * factor, ZOOM.least), ZOOM.most);
    const growth = scale - this.scale;
    this.#place(scale, this.#stage.x() - about.x * growth, this.#stage.y() - about.y * growth);
  }

  pan(dx, dy) {
    this.#stage.move({ x: dx, y: dy });
  }

  centreOn({ x, y }) {
    const centre = this.centre();
    this.pan((centre.x - x) * this.scale, (centre.y - y) * this.scale);
  }

  /** The point of the image under a pointer. */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.container.getBoundingClientRect();
    return this.#toImage(clientX - left, clientY - top);
  }

  centre() {
    return this.#toImage(this.#stage.width() / 2, this.#stage.height() / 2);
  }

  #toImage(x, y) {
    return { x: (x - this.#stage.x()) / this.scale, y: (y - this.#stage.y()) / this.scale };
  }

  show(picture) {
    this.#picture.image(picture);
  }

  /** Only the display changes: the model always gets the stored pixels. */
  adjust({ brightness, contrast }) {
    const { style } = this.#pictureLayer.getNativeCanvasElement();
    style.filter = `brightness(${brightness}) contrast(${contrast})`;
  }

  paint({ marks, heat, opacity, handles, ruler }) {
    const { width, height } = this.image;
    const shapes = [
      ...heat.map((image) => new Konva.Image({ image, width, height, opacity })),
      ...marks.flatMap((mark) => this.#shapesOf(mark, handles)),
    ];
    if (ruler) shapes.push(line(ruler, STYLES.proposal));
    this.#markLayer.destroyChildren();
    for (const shape of shapes) this.#markLayer.add(shape);
  }

  #shapesOf({ box, kind, label, outline }, handles) {
    const style = STYLES[kind];
    const shapes = [new Konva.Rect({ ...box, ...style, strokeScaleEnabled: false })];
    if (outline) shapes.push(line(outline, { stroke: OUTLINE, strokeWidth: 1.25, closed: true }));
    if (label) shapes.push(this.#label(box, label, style.stroke));
    if (handles && kind === "active") shapes.push(...this.#handles(box, style.stroke));
    return shapes;
  }

  #unscaled(x, y) {
    return { x, y, scaleX: 1 / this.scale, scaleY: 1 / this.scale };
  }

  #label(box, text, fill) {
    const above = box.y * this.scale > 24;
    const anchor = this.#unscaled(box.x, above ? box.y : box.y + box.height);
    return new Konva.Label({ ...anchor, offsetY: above ? 23 : -5 }).add(
      new Konva.Tag({ fill: "rgb(0 0 0 / 82%)", cornerRadius: 3 }),
      new Konva.Text({ text, fill, padding: 3, fontSize: 12, fontFamily: "Inter, sans-serif" }),
    );
  }

  #handles(box, fill) {
    const square = {
      width: HANDLE,
      height: HANDLE,
      offsetX: HANDLE / 2,
      offsetY: HANDLE / 2,
      fill,
    };
    return [box.x, box.x + box.width].flatMap((x) =>
      [box.y, box.y + box.height].map(
        (y) => new Konva.Rect({ ...this.#unscaled(x, y), ...square }),
      ),
    );
  }
}

function line(points, style) {
  return new Konva.Line({ points: points.flat(), strokeScaleEnabled: false, ...style });
}
