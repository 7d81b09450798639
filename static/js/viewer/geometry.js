// Boxes as whole image pixels, { x, y, width, height }. Zoom and screen density never enter here.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The box whose corners are the pixel boundaries nearest to two points, within the image. */
export function between(from, to, image) {
  const across = [from.x, to.x].map((x) => clamp(Math.round(x), 0, image.width));
  const down = [from.y, to.y].map((y) => clamp(Math.round(y), 0, image.height));
  return {
    x: Math.min(...across),
    y: Math.min(...down),
    width: Math.abs(across[1] - across[0]),
    height: Math.abs(down[1] - down[0]),
  };
}

/** Drag a box by `grip`: "move", or the compass points of the edges held, such as "nw". */
export function dragged(box, grip, dx, dy, image) {
  if (grip === "move") {
    return {
      ...box,
      x: clamp(Math.round(box.x + dx), 0, image.width - box.width),
      y: clamp(Math.round(box.y + dy), 0, image.height - box.height),
    };
  }
  const shift = (edge, distance) => (grip.includes(edge) ? distance : 0);
  const from = { x: box.x + shift("w", dx), y: box.y + shift("n", dy) };
  const to = { x: box.x + box.width + shift("e", dx), y: box.y + box.height + shift("s", dy) };
  return between(from, to, image);
}

/** What a point takes hold of, or null. Edges can be held from `reach` away. */
export function gripAt(box, point, reach) {
  const row = side(point.y - box.y, box.height, reach, "n", "s");
  const column = side(point.x - box.x, box.width, reach, "w", "e");
  if (row === null || column === null) return null;
  return row + column || "move";
}

function side(offset, length, reach, near, far) {
  if (offset < -reach || offset > length + reach) return null;
  // A small box keeps a middle to be moved by.
  const inside = Math.min(reach, length / 4);
  if (offset <= inside) return near;
  return offset >= length - inside ? far : "";
}

export const isEmpty = (box) => box.width < 1 || box.height < 1;

export function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export const describe = (box) => `${box.width} × ${box.height} px at ${box.x}, ${box.y}`;
