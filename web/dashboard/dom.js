/*
 * What the dashboard and the single-file pages are all built with. Text goes in as text, never as markup.
 * It imports nothing, since those pages hold a copy of it.
 */

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * Finds a part of the page that is known to be there.
 * @param {string} selector
 */
export const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * Makes an HTML element. Children that are empty are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * Makes an SVG element.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * Makes a chart's horizontal rule, with its label to the left.
 * @param {string} label
 * @param {number} left
 * @param {number} right
 * @param {number} y
 */
export const ruleOf = (label, left, right, y) => [
  shape("line", { class: "rule", x1: left, x2: right, y1: y, y2: y }),
  shape("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, label),
];

/**
 * Returns the SVG path of a line. Unknown values leave gaps. Each piece starts with a tiny stroke, so that a lone
 * value shows.
 * @param {(number | null)[]} values
 * @param {(index: number) => number} x
 * @param {(value: number) => number} y
 */
export function linePath(values, x, y) {
  const strokes = values.map((value, i) => {
    if (value === null) return "";
    const point = `${x(i).toFixed(1)} ${y(value).toFixed(1)}`;
    return i > 0 && values[i - 1] !== null ? `L${point}` : `M${point}h0.1`;
  });
  return strokes.join("");
}

/**
 * Writes a number of bytes in the largest unit that it fills.
 * @param {number} count
 * @param {(amount: number) => string} format
 */
export function sizeText(count, format) {
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), 5);
  return `${format(count / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

/**
 * Makes a table with a row of headings.
 * @param {{ title: string, numeric?: boolean }[]} columns
 * @param {Child[][]} rows
 */
export function tableOf(columns, rows) {
  const classOf = (/** @type {number} */ i) => (columns[i].numeric ? "numeric" : "");
  const head = columns.map(({ title }, i) => element("th", { scope: "col", className: classOf(i) }, title));
  const body = rows.map((cells) =>
    element("tr", {}, ...cells.map((cell, i) => element("td", { className: classOf(i) }, cell))));
  return element("table", {}, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body));
}
