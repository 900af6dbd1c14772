import { NONE, addressOf, addressWith, ask, csvAddress, item } from "./api.js";
import { chart, periodsOf, topSeries, unitFor } from "./charts.js";
import { element } from "./dom.js";
import { bars, card, chips, choice, credits, download, faint, figure, hours, link, notesOf, nothingInPeriod, number, percent, table }
  from "./ui.js";

/** @typedef {import("./api.js").Row} Row */

/** @type {Record<string, { title: string, format?: (value: number) => string, isMean?: boolean }>} */
const MEASURES = {
  core_hours: { title: "Core-hours" },
  node_hours: { title: "Node-hours" },
  gpu_hours: { title: "GPU-hours" },
  mem_gib_hours: { title: "Memory, GiB-hours" },
  cpu_hours: { title: "CPU-hours used" },
  resource_hours: { title: "Resource-hours" },
  energy_kwh: { title: "Energy, kWh" },
  cost: { title: "Cost", format: credits },
  jobs: { title: "Jobs ended" },
  users: { title: "Users", isMean: true },
  wait_hours: { title: "Hours waited" },
  avg_wait_hours: { title: "Mean wait", format: hours, isMean: true },
  queued_p50_hours: { title: "Median time in the queue", format: hours, isMean: true },
  queued_p90_hours: { title: "90th percentile of time in the queue", format: hours, isMean: true },
  utilisation: { title: "Utilisation", format: percent },
  gpu_utilisation: { title: "GPU utilisation", format: percent, isMean: true },
  partition_utilisation: { title: "Partition utilisation", format: percent, isMean: true },
  cpu_eff: { title: "CPU efficiency", format: percent, isMean: true },
  mem_eff: { title: "Memory efficiency", format: percent, isMean: true },
  gpu_eff: { title: "GPU efficiency", format: percent, isMean: true },
  time_eff: { title: "Time limit used", format: percent, isMean: true },
  wasted_core_hours: { title: "Idle core-hours" },
  wasted_gib_hours: { title: "Idle GiB-hours" },
  idle_gpu_hours: { title: "Idle GPU-hours" },
};

const DIMENSIONS = ["project", "user", "group", "account", "wckey", "cluster", "partition", "qos", "gpu_type", "resource",
  "state", "size", "length", "gpus", "name", "workflow", "node", "reservation"];
const TAKE_PATTERNS = ["name", "workflow", "reservation"];
// These are all that mean something for one of a run's resources.
const OF_RESOURCES = ["resource_hours", "cost", "energy_kwh", "jobs", "users"];
// A run that is divided counts whole in each of its rows, so these cannot be stacked.
const UNDIVIDED = ["jobs", "wait_hours"];
const LISTED = 200;

/** @param {string} dimension */
const filterOf = (dimension) => dimension.replace("_", "-");

/** @type {(dimension: string, label: string | null) => Record<string, string>} */
function filterFor(dimension, label) {
  const plain = label && TAKE_PATTERNS.includes(dimension) ? label.replaceAll(/[*?\\]/g, "\\$&") : label;
  return { [filterOf(dimension)]: item(plain) };
}

/** @param {Record<string, string>} query */
export const filtersOf = (query) =>
  Object.fromEntries(DIMENSIONS.map(filterOf).filter((name) => query[name]).map((name) => [name, query[name]]));

/** @type {(by: string, measure: string) => boolean} */
function addsUp(by, measure) {
  if (by === "resource" && measure === "resource_hours") return false;
  if (["resource", "gpu_type", "node"].includes(by) && UNDIVIDED.includes(measure)) return false;
  return !MEASURES[measure].isMean && !(measure === "utilisation" && by === "cluster");
}

/**
 * @param {{ by: string, unit: string, measure: string, filters: Record<string, string> }} question
 * @param {import("./api.js").View} view
 * @param {Row[]} totals by the dimension
 * @param {Row[]} cells by period and dimension
 */
function overTime({ by, unit, measure, filters }, view, totals, cells) {
  const { title, format = number } = MEASURES[measure];
  const isLine = !addsUp(by, measure);
  const periods = periodsOf(view.scope, unit, cells.map((row) => row[unit]));
  const series = topSeries({ periods, unit, by, measure, totals, cells }, !isLine,
    (name, { since, until }) => addressOf("jobs", { ...filters, ...filterFor(by, name), since, until }));
  return chart({ title, periods, series, format, isLine, axis: format === percent ? percent : undefined });
}

/** @type {(view: import("./api.js").View) => Promise<import("./api.js").Page>} */
export async function explorer(view) {
  const { query } = view;
  const by = DIMENSIONS.includes(query.by) ? query.by : "project";
  const isOfResources = by === "resource" || Boolean(query.resource);
  const offered = isOfResources ? OF_RESOURCES : Object.keys(MEASURES).filter((name) => name !== "resource_hours");
  const hoursHeld = isOfResources ? "resource_hours" : "core_hours";
  const measure = offered.includes(query.measure) ? query.measure : hoursHeld;
  const unit = ["day", "week", "month"].includes(query.unit) ? query.unit : unitFor(view.scope);
  const { title, format, isMean } = MEASURES[measure];
  const filters = filtersOf(query), asked = { ...filters, ...view.scope };
  const byPeriod = { ...asked, by: `${unit},${by}`, fields: `${unit},${by},${measure}` };
  const [totals, cells] = await Promise.all([
    ask("report", { ...asked, by, fields: `${by},${measure},${hoursHeld},jobs`, sort: isMean ? hoursHeld : measure, top: LISTED }),
    ask("report", byPeriod),
  ]);
  const controls = element("div", { className: "row" },
    choice("Measure", "measure", measure, offered.map((name) => [name, MEASURES[name].title])),
    choice("By", "by", by, DIMENSIONS.map((name) => [name, name])),
    choice("Per", "unit", unit, [["day", "day"], ["week", "week"], ["month", "month"]]),
    download(csvAddress("report", byPeriod), `${measure}-by-${by}`), ...chips(filters));

  if (cells.length === 0) return { title: "Explorer", parts: [controls, nothingInPeriod(view, "is no such usage")] };
  const narrowed = (/** @type {Row} */ row) => filterFor(by, row[by]);
  return { title: "Explorer", parts: [
    controls,
    card(`${title} by ${by}, per ${unit}`, overTime({ by, unit, measure, filters }, view, totals, cells),
      faint("Click on the chart for the jobs behind it.")),
    card(`In the whole period${totals.length === LISTED ? `: the first ${LISTED}` : ""}`, table(totals, [
      { title: by, cell: (row) => link(addressWith({ ...narrowed(row), by: by === "user" ? "name" : "user" }), row[by] ?? NONE) },
      figure(title, measure, format), bars(totals, measure),
      { title: "Jobs", numeric: true, cell: (row) => link(addressOf("jobs", { ...filters, ...narrowed(row) }), number(row.jobs)) },
    ])),
    notesOf(totals),
  ] };
}
