/* The page of `share simulate`. */
import { COLOURS, Chart, rounded } from "./chart.js";
import { element, part, tableOf } from "./dashboard/dom.js";

/**
 * @typedef {object} Outcome
 * @property {string} policy
 * @property {string} name
 * @property {?string} parent
 * @property {number} owned
 * @property {?number} delivered
 * @property {number} lockout_hours
 * @property {?number} wait_hours
 * @property {number} max_wait_hours
 * @property {number} jobs
 * @property {?number} utilisation only in a policy's total
 * @property {number} capacity
 * @property {number} days
 * @property {string} history
 */

/** @type {{ rows: Outcome[], notes: string[] }} */
const simulation = JSON.parse(part("#state").textContent ?? "");
const totals = simulation.rows.filter((row) => row.utilisation !== null);
const outcomes = simulation.rows.filter((row) => row.utilisation === null);
const parents = new Set(outcomes.map((row) => row.parent));

/**
 * Those with no project below them, which together are the whole cluster.
 * @param {string} policy
 */
const leavesOf = (policy) => outcomes.filter((row) => row.policy === policy && !parents.has(row.name.trim()));

/** The biggest users of the cluster, in the same order under every policy. */
const charted = leavesOf(totals[0]?.policy)
  .sort((a, b) => Math.round(b.delivered ?? 0) - Math.round(a.delivered ?? 0))
  .slice(0, COLOURS.length)
  .map((row) => row.name)
  .sort((a, b) => a.trim().localeCompare(b.trim()));

/** @param {?number} value */
const decimal = (value) =>
  value?.toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 }) ?? "";

/**
 * @param {string[]} names of which the first `texts` are not numbers
 * @param {number} texts
 * @param {string[][]} rows
 */
const buildTable = (names, texts, rows) => tableOf(names.map((title, i) => ({ title, numeric: i >= texts })), rows);

/** @param {Outcome} row */
const waitsOf = (row) => [row.lockout_hours, row.wait_hours, row.max_wait_hours].map(decimal);
const WAITS = ["longest lock-out, h", "mean wait, h", "longest wait, h"];

/** @param {string} policy */
const widestGap = (policy) => Math.max(...leavesOf(policy).map((row) => Math.abs((row.delivered ?? 0) - row.owned)));

function renderFigures() {
  part("#summary div").append(buildTable(["policy", "utilisation, %", "furthest from its share, points", ...WAITS], 1,
    totals.map((row) => [row.policy, decimal(row.utilisation), decimal(widestGap(row.policy)), ...waitsOf(row)])));
  part("#details div").append(buildTable(["policy", "name", "owned, %", "delivered, %", ...WAITS, "jobs"], 2,
    outcomes.map((row) => [row.policy, row.name, decimal(row.owned), decimal(row.delivered), ...waitsOf(row),
      row.jobs.toLocaleString("en")])));
}

/**
 * @param {string} label
 * @param {number} value
 * @param {number} largest
 */
const bar = (label, value, largest) => [
  element("span", {}, label),
  element("progress", { value, max: largest || 1, ariaLabel: label, className: label === "owned" ? "mark" : "" }),
  element("span", { className: "numeric" }, decimal(value)),
];

/**
 * @param {string} title
 * @param {(rows: Outcome[]) => [string, number][]} pick the bars of one owner, from its row under each policy
 */
function buildBars(title, pick) {
  const groups = charted.map((name) => ({ name, bars: pick(outcomes.filter((row) => row.name === name)) }));
  const largest = Math.max(...groups.flatMap(({ bars }) => bars.map(([, value]) => value)));
  const cells = groups.flatMap(({ name, bars }) =>
    [element("b", {}, name.trim()), ...bars.flatMap(([label, value]) => bar(label, value, largest))]);
  return element("figure", {}, element("figcaption", {}, title), element("div", { className: "bars" }, ...cells));
}

function renderBars() {
  /** @type {(rows: Outcome[], field: "delivered" | "lockout_hours" | "wait_hours") => [string, number][]} */
  const each = (rows, field) => rows.map((row) => [row.policy, row[field] ?? 0]);
  part("#bars").append(
    buildBars("Delivered against owned, %", (rows) => [["owned", rows[0].owned], ...each(rows, "delivered")]),
    buildBars("Longest lock-out, hours", (rows) => each(rows, "lockout_hours")),
    buildBars("Mean wait, hours", (rows) => each(rows, "wait_hours")));
}

/** @param {Outcome} total */
function renderHistory({ policy, capacity, days }) {
  const chart = new Chart(`${policy}: in use`, { format: rounded, base: 1000, least: 1 }, (day) => `day ${rounded(day)}`);
  const lines = leavesOf(policy).filter(({ name }) => charted.includes(name)).map(({ name, history }) =>
    ({ name: name.trim(), colour: COLOURS[charted.indexOf(name)], values: history.split(",").map(Number) }));
  const times = lines[0].values.map((_, i, all) => (i * days) / (all.length - 1));
  part("#charts").append(chart.figure);
  new ResizeObserver(() => chart.draw(times, lines, capacity)).observe(chart.figure);
}

function renderLegend() {
  part("#legend").append(...charted.map((name, i) => {
    const entry = element("span", {}, `● ${name.trim()}`);
    entry.style.color = COLOURS[i];
    return entry;
  }));
  const others = leavesOf(totals[0].policy).length - charted.length;
  if (others > 0) part("#legend").append(`and ${others} more in the table below`);
}

document.title = "corehour: policies compared";
part("#notes").append(...simulation.notes.map((note) => element("li", {}, note)));
if (charted.length > 0) {
  const { jobs, days, capacity } = totals[0];
  part("#request").textContent = `About ${jobs.toLocaleString("en")} jobs in ${rounded(days)} days, on ` +
    `${capacity.toLocaleString("en")} cores (in a scenario, nodes). A lock-out is a time with a job waiting and none running.`;
  renderFigures();
  renderLegend();
  totals.forEach(renderHistory);
  renderBars();
}
