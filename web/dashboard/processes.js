/* What really ran, from process accounting: by node, by program, and outside jobs. */
import { NONE, addressOf, addressWith, ask, csvAddress, item, seesAll } from "./api.js";
import { chart, periodsOf, topSeries, unitFor } from "./charts.js";
import { element } from "./dom.js";
import { bars, card, chips, choice, columns, download, empty, faint, figure, link, moment, notesOf, number, table, text, tiles }
  from "./ui.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./api.js").View} View */
/** @typedef {import("./api.js").Page} Page */
/** @typedef {import("./api.js").Query} Query */

const FILTERS = ["host", "user", "command"];
const LISTED = 200, BESIDE = 15;
const FIRST_PERSON = 1000;

/** @param {View} view */
const filtersOf = ({ query }) => Object.fromEntries(FILTERS.filter((name) => query[name]).map((name) => [name, query[name]]));

/** @type {(asked: Query, by: string, top?: number) => Promise<import("./api.js").Rows>} */
const sums = (asked, by, top) => ask("procs", { ...asked, by, top, fields: `${by},cpu_hours,processes,running,users,hosts,failures` });

/** @type {(title: string, field: string) => import("./ui.js").Column} */
const narrowing = (title, field) => text(title, field, (name) => link(addressWith({ [field]: item(name) }), name ?? NONE));

/** @param {Row[]} rows */
const cpu = (rows) => [figure("CPU-hours", "cpu_hours"), bars(rows, "cpu_hours")];

/** @type {(title: string, rows: Row[]) => string} */
const titled = (title, rows) => (rows.length === LISTED ? `${title}: the first ${LISTED}` : title);

/** @param {View} view */
const nothing = (view) => empty("No such process is recorded in this period. ", element("code", {}, "corehour agent"), " or ",
  element("code", {}, "corehour import"), " brings in the nodes' process accounting. ",
  view.query.since !== "all" && link(addressWith({ since: "all", until: null }), "Show all time"));

/** @type {(rows: Row[], agents: Row[]) => Row[]} */
function withAgents(rows, agents) {
  const keyOf = (/** @type {Row} */ { cluster, host }) => JSON.stringify([cluster, host]);
  const idle = { cpu_hours: null, processes: null, users: null };
  const all = new Map(agents.map((agent) => [keyOf(agent), /** @type {Row} */ ({ ...idle, ...agent })]));
  for (const row of rows) all.set(keyOf(row), { ...all.get(keyOf(row)), ...row });
  const isWell = (/** @type {Row} */ row) => Number(!row.health || row.health === "ok");
  return [...all.values()].sort((a, b) => isWell(a) - isWell(b) || b.cpu_hours - a.cpu_hours);
}

/** @type {(view: View) => Promise<Page>} */
export async function nodes(view) {
  const [used, agents] = await Promise.all([sums(view.scope, "cluster,host"),
    seesAll(view.me) ? ask("agent-list", { cluster: view.query.cluster }) : []]);
  const rows = withAgents(used, agents).slice(0, LISTED), troubled = agents.filter((agent) => agent.health !== "ok").length;
  if (rows.length === 0) return { title: "Nodes", parts: [nothing(view)] };
  const total = (/** @type {string} */ field) => number(used.reduce((sum, row) => sum + row[field], 0));
  const health = (/** @type {Row} */ row) => row.health && element("span", { className: row.health === "ok" ? "" : "trouble" },
    [row.health, row.problems].filter(Boolean).join(": "));

  return { title: "Nodes", parts: [
    tiles([["Nodes with processes", number(used.length)], ["CPU-hours", total("cpu_hours")], ["Processes", total("processes")],
      ["Agents", agents.length ? number(agents.length) : "–", troubled ? `${troubled} in trouble` : ""]]),
    card(titled("Nodes", rows), table(rows, [
      { title: "Node", cell: (row) => link(addressOf("software", { host: row.host }), row.host) },
      ...(new Set(rows.map((row) => row.cluster)).size > 1 ? [text("Cluster", "cluster")] : []),
      ...cpu(rows), figure("Processes", "processes"), figure("Users", "users"),
      ...(agents.length ? [{ title: "Agent", cell: health }, text("Last heard", "last_seen", moment)] : []),
    ]), download(csvAddress("procs", { ...view.scope, by: "cluster,host" }), "nodes")),
    notesOf(used),
  ] };
}

/** @type {(view: View) => Promise<Page>} */
export async function software(view) {
  const filters = filtersOf(view), asked = { ...filters, ...view.scope }, unit = unitFor(view.scope);
  const [programs, cells, users, hosts] = await Promise.all([sums(asked, "command", LISTED),
    ask("procs", { ...asked, by: `${unit},command`, fields: `${unit},command,cpu_hours` }),
    sums(asked, "user", BESIDE), sums(asked, "host", BESIDE)]);
  const controls = element("div", { className: "row" }, download(csvAddress("procs", { ...asked, by: "command" }), "software"), ...chips(filters));
  if (programs.length === 0) return { title: "Software", parts: [controls, nothing(view)] };
  const periods = periodsOf(view.scope, unit, cells.map((row) => row[unit]));

  return { title: "Software", parts: [
    controls,
    card(`CPU-hours by program, per ${unit}`, chart({ title: "CPU-hours", periods, format: number,
      series: topSeries({ periods, unit, by: "command", measure: "cpu_hours", totals: programs, cells }) })),
    card(titled("Programs", programs), table(programs, [narrowing("Program", "command"), ...cpu(programs), figure("Processes", "processes"),
      figure("Failed", "failures"), figure("Users", "users"), figure("Nodes", "hosts")]),
    faint("A name is what the kernel keeps: 15 bytes, which a process may choose.")),
    columns(card("Top users", table(users, [narrowing("User", "user"), ...cpu(users)])),
      card("Top nodes", table(hosts, [narrowing("Node", "host"), ...cpu(hosts)]))),
    notesOf(programs),
  ] };
}

/** @type {(view: View) => Promise<Page>} */
export async function outside(view) {
  const filters = filtersOf(view), hasSystem = view.query.accounts === "all";
  const asked = { ...filters, ...view.scope, "outside-jobs": "true", "min-uid": hasSystem ? null : FIRST_PERSON };
  const rows = await sums(asked, "user,host,command", LISTED);

  return { title: "Outside jobs", parts: [
    element("div", { className: "row" },
      choice("Accounts", "accounts", hasSystem ? "all" : "", [["", `people (uid ${FIRST_PERSON} and up)`], ["all", "all"]]),
      download(csvAddress("procs", { ...asked, by: "user,host,command" }), "outside-jobs"), ...chips(filters)),
    rows.length === 0 ? nothing(view) : card(titled("Who computes outside jobs", rows), table(rows, [
      narrowing("User", "user"), narrowing("Node", "host"), narrowing("Program", "command"), ...cpu(rows),
      figure("Processes", "processes"), figure("Still running", "running"),
    ]), faint("On login nodes, and on nodes or at times that the scheduler had not given them.")),
    notesOf(rows),
  ] };
}
