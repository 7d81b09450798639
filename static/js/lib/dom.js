// Building the page. Strings always become text nodes, so what users wrote is never markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/**
 * el("button.primary", { onclick, disabled }, "Sign"). The attributes are optional.
 * Children may be nested arrays; null, undefined and false are left out.
 */
export function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) setAttribute(node, name, value);
  return fill(node, rest);
}

function setAttribute(node, name, value) {
  if (value === null || value === undefined) return;
  if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
  // The content security policy forbids the style attribute but allows single properties.
  else if (name.startsWith("--")) node.style.setProperty(name, value);
  else if (typeof value === "boolean" && !name.startsWith("aria-"))
    node.toggleAttribute(name, value);
  else node.setAttribute(name, value);
}

/** Replace a node's children. Focus returns to the new element with the same `data-key`. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.dataset.key;
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused) node.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus();
  return node;
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#icon-${name}`);
  return svg;
}

export const field = (label, control) => el("label.field", label, control);

export const badge = (text, tone = "") => el(`span.badge.${tone}`, text);

export function iconButton(name, label, onclick) {
  const attributes = { type: "button", title: label, "aria-label": label, onclick };
  return el("button.quiet.small", attributes, icon(name));
}

/** `options` holds values, or [value, label] pairs. */
export function select(attributes, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return el(
    "select",
    attributes,
    pairs.map(([value, label]) => el("option", { value, selected: value === chosen }, label)),
  );
}

/** A description list of [term, value] pairs, without those that have no value. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value || value === 0);
  return el(
    "dl.facts",
    known.map(([term, value]) => [el("dt", term), el("dd", value)]),
  );
}

/** A table row. Cells that aren't already `td` elements are wrapped in one. */
export function row(...cells) {
  return el(
    "tr",
    cells.map((cell) => (cell?.tagName === "TD" ? cell : el("td", cell))),
  );
}

export function fillRows(body, rows, whenEmpty) {
  const colspan = body.closest("table").tHead.rows[0].cells.length;
  fill(body, rows.length ? rows : row(el("td.empty", { colspan }, whenEmpty)));
}
