/* The page of one job. All text from the job goes in as text, never as markup. */
import { COLOURS, Chart, rounded } from "./chart.js";
import { element, part, sizeText, tableOf } from "./dashboard/dom.js";

/** @typedef {{ columns: { name: string, numeric: boolean }[], rows: string[][] }} Table */
/** @typedef {(number | null)[][]} Series the values of each metric, in the order of METRICS */
/** @typedef {{ index: number, name: string, cores: ?number, memory: ?number, series: ?Series }} JobNode */

/**
 * @typedef {object} State
 * @property {string} title
 * @property {?string} request none for several jobs
 * @property {{ label: string, text: string, fraction: ?number }[]} gauges
 * @property {{ text: string, directive: ?string }[]} advice
 * @property {string[]} notes
 * @property {number[]} times
 * @property {JobNode[]} nodes in the order of the rows of nodeTable
 * @property {?Series} mean over all nodes, if they are many
 * @property {Table} nodeTable
 * @property {Table} gpuTable
 * @property {Table} processTable
 */

/** @param {Table} table */
const buildTable = ({ columns, rows }) => tableOf(columns.map(({ name, numeric }) => ({ title: name, numeric })), rows);

/** @type {import("./chart.js").Scale} */
const BYTES = { format: (count) => sizeText(count, rounded), base: 1024, least: 1024 ** 2 };

/** @type {{ chart: Chart, limit?: "cores" | "memory" }[]} */
const METRICS = [
  { chart: new Chart("Cores in use", { format: rounded, base: 1000, least: 1 }), limit: "cores" },
  { chart: new Chart("Memory needed", BYTES), limit: "memory" },
  { chart: new Chart("Read per second", BYTES) },
  { chart: new Chart("Written per second", BYTES) },
  { chart: new Chart("GPU busy", { format: (value) => `${rounded(value)}%`, base: 1000, least: 100 }) },
  { chart: new Chart("GPU memory", BYTES) },
];

const refreshMs = Number(part("#state").dataset.refresh);

/** @type {State} */
let state = JSON.parse(part("#state").textContent ?? "");

/**
 * The indices of the nodes that the user ticked; until then, the oddest nodes are charted.
 * @type {?number[]}
 */
let ticked = null;

/** In the job's order, so that each keeps its colour when the table is sorted anew. */
function chartedNodes() {
  const nodes = ticked ? state.nodes.filter((node) => ticked?.includes(node.index)) : state.nodes;
  return nodes.slice(0, COLOURS.length).sort((a, b) => a.index - b.index);
}

/** @param {JobNode} node */
function toggle(node) {
  const before = chartedNodes().map(({ index }) => index);
  const others = before.filter((index) => index !== node.index);
  ticked = others.length < before.length ? others : [node.index, ...others].slice(0, COLOURS.length);
  render();
  if (refreshMs) void refresh();
}

/** @type {Map<string, string>} */
const shown = new Map();

/**
 * Rebuilds a part of the page only if it has changed, so that selections survive a refresh.
 * @param {string} selector
 * @param {unknown} content
 * @param {() => Node[]} build
 */
function update(selector, content, build) {
  const key = JSON.stringify(content);
  if (shown.get(selector) !== key) part(selector).replaceChildren(...build());
  shown.set(selector, key);
}

function buildNodeTable() {
  const table = buildTable(state.nodeTable);
  const charted = chartedNodes();
  state.nodes.forEach((node, row) => {
    const box = element("input", { type: "checkbox", checked: charted.includes(node), onchange: () => toggle(node) });
    table.tBodies[0].rows[row].cells[0].replaceChildren(element("label", {}, box, node.name));
  });
  return table;
}

function renderTables() {
  const focused = document.activeElement?.closest("#nodes label")?.textContent;
  part("#nodes h2").textContent = state.nodes.length ? "Nodes" : "Jobs";
  update("#nodes div", [state.nodeTable, ticked], () => [buildNodeTable()]);
  for (const label of document.querySelectorAll("label"))
    if (label.textContent === focused) label.control?.focus({ preventScroll: true });
  for (const [id, table] of Object.entries({ gpus: state.gpuTable, processes: state.processTable })) {
    part(`#${id}`).hidden = table.rows.length === 0;
    update(`#${id} div`, table, () => [buildTable(table)]);
  }
}

function renderCharts() {
  const nodes = chartedNodes();
  const sources = nodes.map(({ name, series }, i) => ({ name, series, colour: COLOURS[i] }));
  if (state.mean) sources.push({ name: "mean of all", series: state.mean, colour: "#8a93a0" });
  part("#legend").replaceChildren(...sources.map(({ name, colour }) => {
    const entry = element("span", {}, `● ${name}`);
    entry.style.color = colour;
    return entry;
  }));
  const drawings = METRICS.map(({ chart, limit }, metric) => {
    const lines = sources.flatMap(({ name, colour, series }) => (series ? [{ name, colour, values: series[metric] }] : []));
    chart.figure.hidden = !lines.some(({ values }) => values.some((value) => value !== null));
    return { chart, lines, limit: limit ? Math.max(0, ...nodes.map((node) => node[limit] ?? 0)) : null };
  });
  // A chart's width is known only once all have been shown or hidden.
  for (const { chart, lines, limit } of drawings) if (!chart.figure.hidden) chart.draw(state.times, lines, limit);
}

function render() {
  document.title = state.title;
  update("#title", state.title, () => [new Text(state.title)]);
  update("#request", state.request, () => [new Text(state.request ? `Asked for ${state.request}` : "")]);
  update("#gauges", state.gauges, () => state.gauges.map(({ label, text, fraction }) =>
    element("div", {},
      element("h2", {}, fraction === null ? label : `${label} ${Math.round(fraction * 100)}%`),
      element("progress", { value: fraction ?? 0, hidden: fraction === null, ariaLabel: label }),
      element("p", {}, text))));
  update("#advice", state.advice, () => state.advice.map(({ text, directive }) =>
    element("li", {}, text, directive ? element("code", {}, directive) : "")));
  update("#notes", state.notes, () => state.notes.map((note) => element("li", {}, note)));
  renderTables();
  renderCharts();
}

async function refresh() {
  try {
    const response = await fetch(ticked ? `state.json?nodes=${ticked.join(",")}` : "state.json");
    state = await response.json();
    part("#status").textContent = "";
  } catch {
    part("#status").textContent = "corehour no longer answers, so these figures are not current.";
  }
  render();
}

async function follow() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, refreshMs));
    if (!document.hidden) await refresh();
  }
}

part("#charts").append(...METRICS.map(({ chart }) => chart.figure));
window.addEventListener("resize", renderCharts);
render();
if (refreshMs) {
  history.replaceState(null, "", location.pathname); // the cookie has taken the token's place
  void follow();
}
