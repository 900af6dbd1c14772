/* A line chart over time, in SVG. */
/* exported Chart */
"use strict";

/** @typedef {{ name: string, colour: string, values: (number | null)[] }} Line */

/**
 * @typedef {object} Scale
 * @property {(value: number) => string} format
 * @property {number} base 1024 for bytes, else 1000
 * @property {number} least the lowest that the top of the axis may be
 */

class Chart {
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
    this.svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    this.svg.setAttribute("role", "img");
    this.svg.setAttribute("aria-label", title);
    this.readout = document.createElement("output");
    const caption = document.createElement("figcaption");
    caption.textContent = title;
    this.figure.append(caption, this.svg, this.readout);
    this.svg.addEventListener("pointerleave", () => (this.readout.value = ""));
  }

  /**
   * @param {string} tag
   * @param {Record<string, string | number>} attributes
   * @param {string} [text]
   */
  add(tag, attributes, text = "") {
    const shape = document.createElementNS(this.svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
    shape.textContent = text;
    this.svg.append(shape);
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
   * Unknown values leave gaps. Every run starts with a stroke of no length, so that a lone value shows.
   * @param {Line} line
   * @param {number[]} xs
   * @param {(value: number) => number} y
   */
  addLine(line, xs, y) {
    const strokes = line.values.map((value, i) => {
      if (value === null) return "";
      const point = `${xs[i].toFixed(1)} ${y(value).toFixed(1)}`;
      return i > 0 && line.values[i - 1] !== null ? `L${point}` : `M${point}h0.1`;
    });
    this.add("path", { d: strokes.join(""), stroke: line.colour, "data-name": line.name });
  }

  /**
   * @param {number[]} times in milliseconds
   * @param {Line[]} lines
   * @param {number | null} limit drawn as a dashed line
   */
  draw(times, lines, limit) {
    const { left, right, top, bottom } = Chart.margin;
    const { width, height } = this.svg.getBoundingClientRect();
    const values = lines.flatMap((line) => line.values.map((value) => value ?? 0));
    const highest = Math.max(this.scale.least, limit ?? 0, ...values);
    const step = this.stepFor(highest);
    const ceiling = Math.ceil(highest / step) * step;
    const span = Math.max(times[times.length - 1] - times[0], 1);
    const xs = times.map((time) => left + ((time - times[0]) / span) * (width - left - right));
    const y = (/** @type {number} */ value) => height - bottom - (value / ceiling) * (height - bottom - top);
    const clock = (/** @type {number} */ i) =>
      this.formatTime?.(times[i]) ?? new Date(times[i])[span > 864e5 ? "toLocaleString" : "toLocaleTimeString"]();

    this.svg.replaceChildren();
    for (let value = 0; value <= ceiling; value += step) {
      this.add("line", { class: "rule", x1: left, x2: width - right, y1: y(value), y2: y(value) });
      this.add("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, this.scale.format(value));
    }
    if (limit) this.add("line", { class: "limit", x1: left, x2: width - right, y1: y(limit), y2: y(limit) });
    this.add("text", { x: left, y: height - 4 }, clock(0));
    this.add("text", { x: width - right, y: height - 4, "text-anchor": "end" }, clock(times.length - 1));
    for (const line of lines) this.addLine(line, xs, y);

    this.svg.onpointermove = (event) => {
      const x = event.clientX - this.svg.getBoundingClientRect().left;
      const i = xs.reduce((best, at, index) => (Math.abs(at - x) < Math.abs(xs[best] - x) ? index : best), 0);
      const readings = lines.map(({ name, values: { [i]: value } }) =>
        `${name}: ${value === null ? "unknown" : this.scale.format(value)}`);
      this.readout.value = [clock(i), ...readings].join("\n");
    };
  }
}
