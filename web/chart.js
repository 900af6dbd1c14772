/* A line chart over time, in SVG. */
import { linePath, ruleOf, shape } from "./dashboard/dom.js";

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
   * A round distance between rules that gives four of them or fewer.
   * @param {number} top
   */
  stepFor(top) {
    const unit = this.scale.base ** Math.floor(Math.log(top / 4) / Math.log(this.scale.base));
    const steps = [1, 2, 5, 10, 25, 50, 100, 250, 500, this.scale.base].map((step) => step * unit);
    return steps.find((step) => 4 * step >= top) ?? top;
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
    const step = this.stepFor(highest);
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
