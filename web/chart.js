/* Charts in SVG: lines over time, and columns and bars that set two periods side by side. */
import { element, linePath, ruleOf, shape } from "./dashboard/dom.js";

/** @typedef {{ name: string, colour: string, values: (number | null)[] }} Line */

/**
 * @typedef {object} Scale
 * @property {(value: number) => string} format
 * @property {number} base 1024 for bytes, else 1000
 * @property {number} least the lowest that the top of the axis may be
 */

export const COLOURS = ["#2f7ed8", "#e8710a", "#1a9e6c", "#d1495b", "#8e6bd1", "#0fa3b1", "#b8860b", "#d6679f"];

/** @param {number} value */
export const rounded = (value) => String(Number(value.toPrecision(3)));

/**
 * A round distance between rules that gives four of them or fewer.
 * @param {number} top
 * @param {number} base
 */
function stepFor(top, base) {
  const unit = base ** Math.floor(Math.log(top / 4) / Math.log(base));
  const steps = [1, 2, 5, 10, 25, 50, 100, 250, 500, base].map((step) => step * unit);
  return steps.find((step) => 4 * step >= top) ?? top;
}

export class Chart {
  static margin = { left: 68, right: 8, top: 8, bottom: 20 };

  /**
   * @param {string} title
   * @param {Scale} scale
   * @param {(time: number) => string} [formatTime] for times that are no dates
   */
  constructor(title, scale, formatTime) {
    this.scale = scale;
    this.formatTime = formatTime;
    this.figure = document.createElement("figure");
    this.svg = shape("svg", { role: "img", "aria-label": title });
    this.readout = document.createElement("output");
    const caption = document.createElement("figcaption");
    caption.textContent = title;
    this.figure.append(caption, this.svg, this.readout);
    this.svg.addEventListener("pointerleave", () => (this.readout.value = ""));
  }

  /**
   * @param {number[]} times in milliseconds
   * @param {Line[]} lines
   * @param {number | null} limit drawn as a dashed line
   */
  draw(times, lines, limit) {
    const { left, right, top, bottom } = Chart.margin;
    const { width, height } = this.svg.getBoundingClientRect();
    const allValues = lines.flatMap((line) => line.values.map((value) => value ?? 0));
    const highest = Math.max(this.scale.least, limit ?? 0, ...allValues);
    const step = stepFor(highest, this.scale.base);
    const ceiling = Math.ceil(highest / step) * step;
    const span = Math.max(times[times.length - 1] - times[0], 1);
    const xs = times.map((time) => left + ((time - times[0]) / span) * (width - left - right));
    const y = (/** @type {number} */ value) => height - bottom - (value / ceiling) * (height - bottom - top);
    const clock = (/** @type {number} */ i) =>
      this.formatTime?.(times[i]) ?? new Date(times[i])[span > 864e5 ? "toLocaleString" : "toLocaleTimeString"]();

    this.svg.replaceChildren();
    for (let value = 0; value <= ceiling; value += step)
      this.svg.append(...ruleOf(this.scale.format(value), left, width - right, y(value)));
    if (limit) this.svg.append(shape("line", { class: "limit", x1: left, x2: width - right, y1: y(limit), y2: y(limit) }));
    this.svg.append(shape("text", { x: left, y: height - 4 }, clock(0)));
    this.svg.append(shape("text", { x: width - right, y: height - 4, "text-anchor": "end" }, clock(times.length - 1)));
    for (const { name, colour, values } of lines)
      this.svg.append(shape("path", { d: linePath(values, (i) => xs[i], y), stroke: colour, "data-name": name }));

    this.svg.onpointermove = (event) => {
      const x = event.clientX - this.svg.getBoundingClientRect().left;
      const i = xs.reduce((best, at, index) => (Math.abs(at - x) < Math.abs(xs[best] - x) ? index : best), 0);
      const readings = lines.map(({ name, values: { [i]: value } }) =>
        `${name}: ${value === null ? "unknown" : this.scale.format(value)}`);
      this.readout.value = [clock(i), ...readings].join("\n");
    };
  }
}

/*
 * The two charts below are laid out in percent. So they need no redrawing when the width changes, which a page has no
 * time for when it is printed. The classes `current` and `previous` give the colours.
 */

/** @typedef {{ value: ?number, previous: ?number }} Pair */

/** @param {number} part */
const percentage = (part) => `${(100 * part).toFixed(2)}%`;

/**
 * Makes a chart with a column for each pair's value, and a paler one before it for its previous value.
 * @param {string} title
 * @param {(Pair & { label: string, tip: string })[]} pairs
 * @param {Scale} scale
 */
export function pairedColumns(title, pairs, scale) {
  const highest = Math.max(scale.least, ...pairs.flatMap(({ value, previous }) => [value ?? 0, previous ?? 0]));
  const step = stepFor(highest, scale.base), rules = Math.ceil(highest / step);
  const svg = shape("svg", { class: "columns", role: "img", "aria-label": title });
  const hasPrevious = pairs.some(({ previous }) => previous !== null);
  const x = (/** @type {number} */ slots) => percentage(slots / pairs.length);

  for (let rule = 0; rule <= rules; rule++) {
    const y = percentage(1 - rule / rules);
    svg.append(shape("line", { class: "rule", x1: 0, x2: "100%", y1: y, y2: y }),
      shape("text", { x: -6, y, dy: 4, "text-anchor": "end" }, scale.format(rule * step)));
  }
  pairs.forEach(({ label, tip, value, previous }, i) => {
    /** @type {(kind: string, amount: ?number, left: number, width: number) => SVGElement[]} */
    const column = (kind, amount, left, width) => {
      const height = Math.max(amount ?? 0, 0) / (rules * step);
      const place = { x: x(i + left), width: x(width), y: percentage(1 - height), height: percentage(height) };
      return amount === null ? [] : [shape("rect", { class: kind, ...place })];
    };
    svg.append(shape("g", {}, shape("title", {}, tip), ...column("previous", previous, 0.13, 0.32),
      ...(hasPrevious ? column("current", value, 0.47, 0.4) : column("current", value, 0.2, 0.6))));
    if (i % Math.ceil(pairs.length / 12) === 0)
      svg.append(shape("text", { x: x(i + 0.5), y: "100%", dy: 15, "text-anchor": "middle" }, label));
  });
  return element("figure", {}, element("figcaption", {}, title), svg);
}

/**
 * Makes a bar for a table's cell, with a thinner one below it for the previous value. The figures stand beside it, so
 * screen readers pass over it.
 * @param {Pair} pair
 * @param {number} whole what fills the cell
 */
export function pairedBar({ value, previous }, whole) {
  /** @type {(kind: string, amount: ?number, y: string, height: string) => SVGElement[]} */
  const bar = (kind, amount, y, height) =>
    amount !== null && amount > 0 ? [shape("rect", { class: kind, y, height, width: percentage(amount / whole) })] : [];
  return shape("svg", { class: "bar", "aria-hidden": "true" }, ...bar("current", value, "0%", "62%"),
    ...bar("previous", previous, "70%", "30%"));
}
