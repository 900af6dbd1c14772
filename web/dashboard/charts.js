/* Charts over periods, in SVG. Every figure in one is in a table or a download too. */
import { NONE } from "./api.js";
import { element, linePath, ruleOf, shape } from "./dom.js";
import { short } from "./ui.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {{ label: string, since: string, until: string }} Period */
/** @typedef {{ name: string, values: (number | null)[], address?: (period: Period) => string, isRest?: boolean }} Series */

/**
 * @typedef {object} Drawing
 * @property {string} title
 * @property {Period[]} periods
 * @property {Series[]} series
 * @property {(value: number) => string} format
 * @property {(value: number) => string} [axis] a shorter format
 * @property {boolean} [isLine] else the series are stacked
 * @property {number} [limit] drawn as a dashed line
 */

const DAY = 864e5;
const MAX_PERIODS = 1500;
const CHARTED = 7;

/** @param {number} time */
export const dateOf = (time) => new Date(time).toISOString().slice(0, 10);

/**
 * Dates are reckoned as if in UTC, and the server reads them in the site's zone.
 * @param {number} time
 * @param {string} unit day, week or month
 * @returns {Period}
 */
function periodAt(time, unit) {
  const date = new Date(time);
  if (unit === "month") {
    const first = (/** @type {number} */ later) => dateOf(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + later));
    return { label: first(0).slice(0, 7), since: first(0), until: first(1) };
  }
  if (unit === "day") return { label: dateOf(time), since: dateOf(time), until: dateOf(time + DAY) };
  const monday = time - ((date.getUTCDay() + 6) % 7) * DAY;
  const year = new Date(monday + 3 * DAY).getUTCFullYear();
  const week = Math.floor((monday + 3 * DAY - Date.UTC(year, 0)) / (7 * DAY)) + 1;
  return { label: `${year}-W${String(week).padStart(2, "0")}`, since: dateOf(monday), until: dateOf(monday + 7 * DAY) };
}

/** @param {string} [label] such as 2025-03-01, 2025-W09 or 2025-03 */
function dayIn(label = "") {
  const [year, week] = label.split("-W").map(Number);
  return week ? Date.UTC(year, 0, 4) + (week - 1) * 7 * DAY : Date.parse(label);
}

/** @param {{ since?: string, until?: string }} scope */
export function unitFor({ since, until }) {
  const days = ((until ? Date.parse(until) : Date.now()) - Date.parse(since ?? "")) / DAY;
  return days <= 100 ? "day" : days <= 550 ? "week" : "month";
}

/**
 * All periods of the scope, empty ones too, cut to fit it. An open end is that of the data.
 * @param {{ since?: string, until?: string }} scope
 * @param {string} unit
 * @param {string[]} labels those that have data, in order
 */
export function periodsOf({ since, until }, unit, labels) {
  const lastWithData = dayIn(labels[labels.length - 1]);
  const last = until ? Date.parse(until) - DAY : since ? Math.max(Date.now(), lastWithData || 0) : lastWithData;
  /** @type {Period[]} */
  const periods = [];
  for (let time = since ? Date.parse(since) : dayIn(labels[0]); time <= last; ) {
    const period = periodAt(time, unit);
    time = Date.parse(period.until);
    periods.push({ label: period.label, since: since && since > period.since ? since : period.since,
      until: until && until < period.until ? until : period.until });
  }
  return periods.slice(-MAX_PERIODS);
}

/**
 * @param {Period[]} periods
 * @param {Row[]} rows
 * @param {string} unit
 * @param {string} field
 * @returns {(number | null)[]}
 */
export function valuesOf(periods, rows, unit, field) {
  const found = new Map(rows.map((row) => [row[unit], row[field]]));
  return periods.map(({ label }) => found.get(label) ?? null);
}

/**
 * A series for each of the first names in `totals`, and one for the rest.
 * @param {{ periods: Period[], unit: string, by: string, measure: string, totals: Row[], cells: Row[] }} sums
 * @param {boolean} [hasRest]
 * @param {(name: ?string, period: Period) => string} [addressOf]
 * @returns {Series[]}
 */
export function topSeries({ periods, unit, by, measure, totals, cells }, hasRest = true, addressOf) {
  const top = totals.slice(0, CHARTED + Number(totals.length === CHARTED + 1)).map((row) => row[by]);
  /** @type {Series[]} */
  const series = top.map((name) => ({
    name: name ?? NONE,
    values: valuesOf(periods, cells.filter((row) => row[by] === name), unit, measure),
    address: addressOf && ((period) => addressOf(name, period)),
  }));
  const rest = new Map();
  for (const row of cells) if (!top.includes(row[by])) rest.set(row[unit], (rest.get(row[unit]) ?? 0) + row[measure]);
  if (rest.size > 0 && hasRest) series.push({ name: "others", isRest: true, values: periods.map(({ label }) => rest.get(label) ?? null) });
  return series;
}

/** @param {Drawing} drawing */
function scaleOf({ periods, series, isLine, limit }) {
  const heights = isLine ? series.flatMap(({ values }) => values.map(Number))
    : periods.map((_, i) => series.reduce((sum, { values }) => sum + Number(values[i]), 0));
  const top = Math.max(limit ?? 0, ...heights) || 1, bottom = Math.min(0, ...heights);
  const power = 10 ** Math.floor(Math.log10((top - bottom) / 5));
  const step = [1, 2, 2.5, 5, 10].map((each) => each * power).find((each) => 5 * each >= top - bottom) ?? top;
  return { step, low: Math.floor(bottom / step), high: Math.ceil(top / step - 1e-9) };
}

/** @typedef {{ x: (index: number) => number, y: (value: number) => number, slot: number }} Frame */

/** @type {(series: Series, index: number) => string} */
const colourOf = (series, index) => `c${series.isRest ? 7 : index}`;

/**
 * @param {Drawing} drawing
 * @param {Frame} frame
 */
function marksOf({ periods, series, format, isLine }, { x, y, slot }) {
  const stacked = periods.map(() => 0);
  return series.map((each, index) => {
    const marks = each.values.flatMap((value, i) => {
      if (value === null) return [];
      stacked[i] += value;
      const tip = shape("title", {}, `${periods[i].label}, ${each.name}: ${format(value)}`);
      const mark = isLine ? shape("circle", { cx: x(i + 0.5), cy: y(value), r: Math.min(2.5, slot / 2) }, tip)
        : shape("rect", { x: x(i + 0.1), width: 0.8 * slot, y: y(stacked[i]), height: Math.max(y(0) - y(value), 0) }, tip);
      return [each.address ? shape("a", { href: each.address(periods[i]), tabindex: -1 }, mark) : mark];
    });
    const group = shape("g", { class: colourOf(each, index) }, ...marks);
    if (isLine) group.prepend(shape("path", { d: linePath(each.values, (i) => x(i + 0.5), y) }));
    return group;
  });
}

/**
 * @param {Element} svg
 * @param {Drawing} drawing
 */
function draw(svg, drawing) {
  const { periods, limit, axis = short } = drawing;
  const { width, height } = svg.getBoundingClientRect();
  const { step, low, high } = scaleOf(drawing);
  const left = 48, slot = Math.max(width - left, 1) / periods.length;
  const x = (/** @type {number} */ index) => left + index * slot;
  const y = (/** @type {number} */ value) => 8 + ((high - value / step) / (high - low)) * (height - 30);

  svg.replaceChildren();
  for (let rule = low; rule <= high; rule++)
    svg.append(...ruleOf(axis(rule * step), left, width, y(rule * step)));
  for (let i = 0; i < periods.length && (i === 0 || x(i + 0.5) < width - 34); i += Math.ceil(96 / slot))
    svg.append(shape("line", { class: "tick", x1: x(i + 0.5), x2: x(i + 0.5), y1: height - 22, y2: height - 17 }),
      shape("text", { x: x(i + 0.5), y: height - 5, "text-anchor": "middle" }, periods[i].label));
  svg.append(...marksOf(drawing, { x, y, slot }));
  if (limit) svg.append(shape("line", { class: "limit", x1: left, x2: width, y1: y(limit), y2: y(limit) }));
}

/** @param {Drawing} drawing */
export function chart(drawing) {
  const svg = shape("svg", { role: "img", "aria-label": drawing.title });
  const legend = drawing.series.map((each, index) => element("span", { className: colourOf(each, index) }, each.name));
  const whole = element("div", {}, svg, legend.length > 1 && element("div", { className: "legend" }, ...legend));
  new ResizeObserver(() => draw(svg, drawing)).observe(whole);
  return whole;
}
