/* The page of `summary`. It lays out the rows of `summary --all`, and works out no figure itself. */
import { pairedBar, pairedColumns, rounded } from "./chart.js";
import { element, part } from "./dashboard/dom.js";

/**
 * @typedef {object} Row
 * @property {string} section
 * @property {?string} name the group's, or the text of a remark
 * @property {string} figure
 * @property {?number} value
 * @property {?number} previous
 * @property {?number} change
 * @property {?string} since
 * @property {?string} until
 * @property {?string} previous_since
 * @property {?string} previous_until
 */

/** @typedef {{ name: ?string, label: string, figures: Record<string, Row>, isRest?: boolean }} Group */

/** @type {Row[]} */
const rows = JSON.parse(part("#state").textContent ?? "");
const UNKNOWN = "–";

/* Figures in words */

/** @type {(value: number, decimals?: number) => string} */
const grouped = (value, decimals = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });

/** @param {number} value */
const amount = (value) => (Number.isInteger(value) || Math.abs(value) >= 10 ? grouped(value) : rounded(value));

/** @type {(value: number, compactDisplay?: "short" | "long") => string} */
const compact = (value, compactDisplay = "short") =>
  value.toLocaleString("en", { notation: "compact", compactDisplay, maximumSignificantDigits: 3 });

/** @param {number} value */
const roughly = (value) => (value >= 1e6 ? compact(value, "long") : amount(value));

/** @param {number} value */
const percent = (value) => `${grouped(value, 1)}%`;

/** @param {number} hours */
function duration(hours) {
  if (hours < 1 / 60) return `${grouped(hours * 3600)} s`;
  if (hours < 1) return `${grouped(hours * 60, hours < 1 / 6 ? 1 : 0)} min`;
  return hours < 72 ? `${grouped(hours, 1)} h` : `${grouped(hours / 24, 1)} days`;
}

/** @typedef {{ title: string, format: (value: number) => string, points?: number }} Figure */

/**
 * A figure with `points` is a percentage, and that is what turns it into one.
 * @type {(title: string) => Figure}
 */
const ratio = (title) => ({ title, format: (value) => percent(100 * value), points: 100 });

/** @type {Record<string, Figure>} */
const FIGURES = {
  core_hours: { title: "Core hours", format: amount },
  gpu_hours: { title: "GPU hours", format: amount },
  jobs: { title: "Jobs", format: amount },
  users: { title: "Active users", format: amount },
  cost: { title: "Cost in credits", format: amount },
  wasted_core_hours: { title: "Core hours left idle", format: amount },
  percent: { title: "Share", format: percent, points: 1 },
  queued_p50_hours: { title: "Median wait", format: duration },
  queued_p90_hours: { title: "9 in 10 started within", format: duration },
  utilisation: ratio("Core utilisation"),
  gpu_utilisation: ratio("GPU utilisation"),
  partition_utilisation: ratio("Utilisation"),
  cpu_eff: ratio("CPU efficiency"),
  mem_eff: ratio("Memory efficiency"),
  time_eff: ratio("Time efficiency"),
  gpu_eff: ratio("GPU efficiency"),
  // These two head columns whose rows have unlike figures.
  hours: { title: "Hours allocated", format: amount },
  efficiency: ratio("Efficiency"),
};

/** @type {(row: Row, side?: "value" | "previous") => string} */
function textOf(row, side = "value") {
  const value = row[side];
  return value === null ? UNKNOWN : FIGURES[row.figure].format(value);
}

/** @type {(value: number, decimals: number) => string} */
const signed = (value, decimals) =>
  value.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: decimals, maximumFractionDigits: decimals })
    .replace("-", "−");

/** @param {Row} row */
function changeOf({ figure, value, previous, change }) {
  const { points, format } = FIGURES[figure];
  if (value === null || previous === null) return "";
  if (change === null) return value > 0 ? `from ${format(0)}` : "";
  if (points) return `${signed(points * change, 1)} pt`;
  if (change >= 9) return `×${grouped(change + 1)}`;
  // A percentile is not exact, so its change has no decimal.
  return `${signed(100 * change, Math.abs(change) < 0.0995 && format !== duration ? 1 : 0)}%`;
}

/* The rows, by section and group */

/** @type {(section: string, kind: string) => string[]} */
const remarksOf = (section, kind) =>
  rows.filter((row) => row.section === section && row.figure === kind).map((row) => row.name ?? "");

/** @param {string} kind */
const about = (kind) => remarksOf("about", kind).at(0);

/** @type {(section: string, nameless?: string) => Group[]} */
function groupsOf(section, nameless = "(none)") {
  /** @type {Map<?string, Group>} */
  const groups = new Map();
  for (const row of rows.filter((each) => each.section === section && each.figure in FIGURES)) {
    const group = groups.get(row.name) ?? { name: row.name, label: row.name ?? nameless, figures: {} };
    group.figures[row.figure] = row;
    groups.set(row.name, group);
  }
  return [...groups.values()];
}

/** @type {(section: string, nameless: string) => Group[]} */
const groupsWithRest = (section, nameless) => [
  ...groupsOf(section, nameless),
  ...groupsOf(`other_${section}s`, "All others").map((group) => ({ ...group, isRest: true })),
];

/**
 * A figure is left out where it has nothing to say, such as GPU hours at a site with no GPUs.
 * @param {Row} [row]
 */
const isTelling = (row) => Boolean(row?.value || row?.previous);

const totals = { ...groupsOf("total")[0].figures, ...groupsOf("queue")[0].figures };
const isCompared = totals.jobs.previous_since !== null;
const isOfPart = ["project", "partition", "where", "viewer"].some(about);
if (isOfPart) {
  // The divisor is still the whole cluster's.
  FIGURES.utilisation.title = "Share of all cores";
  FIGURES.gpu_utilisation.title = "Share of all GPUs";
}

/* The two periods in words. Times come as the site's clocks showed them, so they are reckoned as if in UTC. */

/** @param {?string} time */
const wallTime = (time) => Date.parse(`${time?.slice(0, 19)}Z`);

/** @type {(time: number, options: Intl.DateTimeFormatOptions) => string} */
const dateText = (time, options) => new Date(time).toLocaleDateString("en-GB", { timeZone: "UTC", ...options });

/** @type {(since: ?string, until: ?string) => string} */
function daysText(since, until) {
  const [first, last] = [wallTime(since), wallTime(until) - 1].map((time) => dateText(time, { dateStyle: "long" }));
  if (first === last) return first;
  return `${first.slice(-4) === last.slice(-4) ? first.slice(0, -5) : first} to ${last}`;
}

/** Returns short names, such as 2026 and 2025, or 2026–27 and 2025–26 for years that begin in another month. */
function periodNames() {
  const { since, until } = totals.jobs;
  const year = Number(since?.slice(0, 4)), isOver = until?.slice(0, 19) === about("until")?.slice(0, 19);
  if (about("until")?.slice(0, 19) !== `${year + 1}${since?.slice(4, 7)}-01T00:00:00` || since?.slice(8, 19) !== "01T00:00:00")
    return { current: "This period", previous: "Before", title: "", before: "before" };
  const [current, previous] = [year, year - 1].map((each) =>
    (since.slice(5, 7) === "01" ? String(each) : `${each}–${String(each + 1).slice(2)}`));
  return isOver ? { current, previous, title: ` in ${current}`, before: `in ${previous}` }
    : { current, previous, title: ` in ${current} so far`, before: "a year ago" };
}

const names = periodNames();

/* Building blocks */

/** @param {string} text */
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * A note may end with advice on commands, which is for who made the page and not for its readers.
 * @param {string[]} notes
 */
const noteItems = (notes) =>
  [...new Set(notes)].map((note) => element("li", {}, `${capitalised(note.replace(/; [^;]*(--|`).*/, ""))}.`));

/** @param {Row} row */
const tipOf = (row) => `${names.current}: ${textOf(row)}${isCompared ? `\n${names.previous}: ${textOf(row, "previous")}` : ""}`;

/** @typedef {{ title: string, cell: (group: Group) => HTMLElement }} Column */

/**
 * A figure with its change beside it.
 * @param {string} figure
 * @returns {Column}
 */
const briefColumn = (figure) => ({
  title: FIGURES[figure].title,
  cell: ({ figures: { [figure]: row } }) =>
    element("td", { title: tipOf(row) }, textOf(row),
      isCompared && element("small", { className: FIGURES[figure].points ? "points" : "" }, changeOf(row))),
});

/**
 * A bar, the figure, the previous one and the change. The bar is as long as the largest, or for a ratio as 100%.
 * @param {Group[]} groups
 * @param {string} figure
 * @param {string} [title]
 * @returns {Column[]}
 */
function fullColumns(groups, figure, title = FIGURES[figure].title) {
  const charted = groups.filter((group) => !group.isRest).map((group) => group.figures[figure]);
  const isRatio = FIGURES[figure].points === 100;
  const whole = Math.max(Number(isRatio), ...charted.flatMap((row) => [row.value ?? 0, row.previous ?? 0]));
  /** @type {Column[]} */
  const columns = [
    { title: "", cell: ({ figures, isRest }) =>
      element("td", { className: isRatio ? "bars of-whole" : "bars" }, !isRest && pairedBar(figures[figure], whole)) },
    { title, cell: ({ figures }) => element("td", { className: "lead" }, textOf(figures[figure])) },
    { title: names.previous, cell: ({ figures }) => element("td", {}, textOf(figures[figure], "previous")) },
    { title: "Change", cell: ({ figures }) => element("td", {}, changeOf(figures[figure])) },
  ];
  return isCompared ? columns : columns.slice(0, 2);
}

/**
 * Makes a table of those figures that have something to say, or nothing if none has.
 * @param {string} heading
 * @param {Group[]} groups
 * @param {{ full?: string[], brief?: string[], title?: string }} shown `title` replaces that of the figures in `full`
 */
function figuresTable(heading, groups, { full = [], brief = [], title }) {
  const tells = (/** @type {string} */ figure) => groups.some((group) => isTelling(group.figures[figure]));
  const columns = [...full.filter(tells).flatMap((figure) => fullColumns(groups, figure, title)),
    ...brief.filter(tells).map(briefColumn)];
  if (columns.length === 0) return null;
  const head = [heading, ...columns.map((column) => column.title)].map((text) => element("th", { scope: "col" }, text));
  const body = groups.map((group) => element("tr", { className: group.isRest ? "rest" : "" },
    element("th", { scope: "row" }, group.label), ...columns.map(({ cell }) => cell(group))));
  const table = element("table", { className: brief.filter(tells).length > 1 ? "wide" : "" },
    element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body));
  table.style.setProperty("--bars", String(full.filter(tells).length));
  return element("div", { className: "table", tabIndex: 0, role: "group", ariaLabel: heading }, table);
}

const shownNotes = new Set([...remarksOf("about", "note"), ...remarksOf("total", "note")]);

/**
 * Adds a section, unless it has no content.
 * @param {{ id: string, title: string, text: string, sources?: string[] }} heading `sources` have its notes
 * @param {...?HTMLElement} content
 */
function addSection({ id, title, text, sources = [id] }, ...content) {
  if (!content.some(Boolean)) return;
  // What one user may see differs between questions, so for them each section has to say what it counts.
  const notes = sources.flatMap((source) => remarksOf(source, "note")).filter((note) => about("viewer") || !shownNotes.has(note));
  const legend = element("p", { className: "legend" }, element("span", { className: "current" }, names.current),
    element("span", { className: "previous" }, names.previous));
  part("main").append(element("section", { id },
    element("div", { className: "heading" }, element("h2", {}, title), isCompared && legend),
    element("p", { className: "about" }, text), ...content, element("ul", { className: "notes" }, ...noteItems(notes))));
}

/* The page, from the top */

function leadSentence() {
  const { users, jobs, core_hours: cores, gpu_hours: gpus } = totals;
  /** @type {(value: number, noun: string) => string} */
  const counted = (value, noun) => `${roughly(value)} ${noun}${value === 1 ? "" : "s"}`;
  /** @type {(row: Row, noun: string) => string[]} */
  const used = ({ value, change }, noun) => {
    const size = grouped(Math.abs(100 * (change ?? 0)));
    const trend = size === "0" ? "about the same" : `${Number(change) > 0 ? "up" : "down"}\u00a0${size}%`;
    return value ? [`${counted(value, noun)}${change === null ? "" : ` (${trend})`}`] : [];
  };
  const ran = users.value ? `${counted(users.value, "user")} ran ${counted(jobs.value ?? 0, "job")}`
    : `${counted(jobs.value ?? 0, "job")} ended`;
  const usage = [...used(cores, "core hour"), ...used(gpus, "GPU hour")].join(" and ");
  return usage ? `${ran}. Usage came to ${usage}.` : `${ran}.`;
}

function renderHeader() {
  const { since, until, previous_since, previous_until } = totals.jobs;
  const scopes = [
    about("project") && `Project ${about("project")}${about("tree") ? " and those below it" : ""}`,
    about("cluster") && `Cluster ${about("cluster")}`,
    about("partition") && `Partition ${about("partition")}`,
    about("where"),
  ];
  part("#site").textContent = [about("site"), ...scopes].filter(Boolean).join(" · ");
  part("h1").append(names.title);
  document.title = [part("#site").textContent, part("h1").textContent].filter(Boolean).join(": ");
  part("#dates").textContent =
    daysText(since, until) + (isCompared ? `, compared with ${daysText(previous_since, previous_until)}` : "");
  part("#lead").textContent = leadSentence();
  part("#notes").append(...noteItems([...shownNotes]));
}

function renderHeadlines() {
  const shown = ["core_hours", "gpu_hours", "jobs", "users", "utilisation", "gpu_utilisation", "queued_p50_hours", "cost", "cpu_eff"]
    .map((figure) => totals[figure])
    .filter((row) => !(about("viewer") && row?.section === "queue")) // it may be of fewer jobs than the others
    .filter((row) => isTelling(row) || (row?.value === 0 && row.figure !== "gpu_hours" && row.figure !== "cost"))
    .slice(0, 8);
  part("#headlines").style.setProperty("--across", String(shown.length > 4 ? Math.ceil(shown.length / 2) : shown.length));
  part("#headlines").append(...shown.map((row) => {
    const [value, previous] = /** @type {const} */ (["value", "previous"]).map((side) =>
      (Number(row[side]) >= 1e6 ? compact(Number(row[side])) : textOf(row, side)));
    return element("div", { title: tipOf(row) }, element("dt", {}, FIGURES[row.figure].title),
      element("dd", {}, element("strong", {}, value),
        row.previous !== null && element("small", {}, element("b", {}, changeOf(row)), " ",
          element("span", {}, `${previous} ${names.before}`))));
  }));
}

const trendUnit = remarksOf("trend", "by")[0];

/** @type {(group: Group, options: Record<string, Intl.DateTimeFormatOptions>) => string} */
const periodText = ({ label }, options) => dateText(Date.parse(label), options[trendUnit] ?? { year: "numeric" })
  .replace(/\bSept\b/, "Sep");

/** @param {Group} group */
function isPartOfPeriod({ figures: { jobs: { since, until } } }) {
  const start = { day: "T00:00:00", month: "-01T00:00:00" }[trendUnit] ?? "-01-01T00:00:00";
  return [since, until].some((time) => time && !time.slice(0, 19).endsWith(start));
}

const trend = groupsOf("trend").map((group) => ({
  ...group,
  label: periodText(group, { day: { day: "numeric", month: "long" }, month: { month: "short", year: "numeric" } }) +
    (isPartOfPeriod(group) ? " (part)" : ""),
  tick: periodText(group, { day: { day: "numeric" }, month: { month: "short" } }),
}));

/**
 * Charts the first four of the figures that have something to say.
 * @param {string[]} figures
 */
function trendCharts(figures) {
  const charts = figures.filter((figure) => trend.some((group) => isTelling(group.figures[figure]))).slice(0, 4).map((figure) => {
    const isRatio = FIGURES[figure].points !== undefined;
    const pairs = trend.map(({ label, tick, figures: { [figure]: row } }) => ({ ...row, label: tick, tip: `${label}\n${tipOf(row)}` }));
    const format = isRatio ? (/** @type {number} */ value) => `${rounded(100 * value)}%` : compact;
    const least = { users: 4, jobs: 4, cpu_eff: 1, utilisation: isOfPart ? 0.004 : 1 }[figure] ?? 0.004;
    return pairedColumns(FIGURES[figure].title, pairs, { format, base: 1000, least });
  });
  return charts.length > 0 ? element("div", { className: "charts" }, ...charts) : null;
}

function renderTrend() {
  const figures = ["core_hours", "gpu_hours", "users", "utilisation", "jobs"];
  addSection({ id: "trend", title: `${capitalised(trendUnit)} by ${trendUnit}`, text: "A user is active if a job of theirs ended." },
    trendCharts(figures),
    figuresTable(capitalised(trendUnit), trend, { brief: ["core_hours", "gpu_hours", "jobs", "users", "utilisation", "cpu_eff", "cost"] }));
}

/** @type {(id: string, noun: string, text: string) => void} */
function renderUsage(id, noun, text) {
  const groups = groupsWithRest(id, `No ${noun}`);
  if (groups.some(({ name }) => name !== null) && (groups.length > 1 || id === "user"))
    addSection({ id, title: `Usage by ${noun}`, text }, figuresTable(capitalised(noun), groups,
      { full: ["core_hours"], brief: ["percent", "gpu_hours", id === "user" ? "jobs" : "users", "utilisation"] }));
}

/** The attribute in words, such as "cost centre". */
const departmentBy = remarksOf("department", "by").at(0) ?? "";
const departmentNoun = departmentBy === "project" ? "top-level project" : departmentBy.replace(/^\w+\./, "").replaceAll("_", " ");

function renderProjects() {
  const overlap = about("tree") ? "Each is counted with those below it." : "A user of several projects counts in each.";
  const onGpus = groupsWithRest("gpu_project", "No project").filter(({ figures }) => isTelling(figures.gpu_hours));
  renderUsage("project", "project", `Those with the most core hours come first. ${overlap}`);
  if (onGpus.some(({ name }) => name !== null))
    addSection({ id: "gpu_project", title: "GPU usage by project", text: "Those with the most GPU hours come first." },
      figuresTable("Project", onGpus, { full: ["gpu_hours"], brief: ["gpu_eff"] }));
}

function renderOwners() {
  renderUsage("department", departmentNoun, departmentBy === "project" ? "Each is counted with the projects below it."
    : `Usage counts for the ${departmentNoun} that its ${departmentBy.split(".")[0]} had at the time.`);
  if (groupsOf("project").length > 1) renderProjects();
  renderUsage("user", "user", "The largest come first.");
  renderUsage("cluster", "cluster", "The largest come first.");
}

function renderUtilisation() {
  const types = groupsOf("gpu_type").filter(({ name }) => name !== null);
  /** @type {(label: string, figures: Record<string, Row>, used: string, hours: string) => Group} */
  const line = (label, figures, used, hours) =>
    ({ name: label, label, figures: { utilisation: figures[used], hours: figures[hours] } });
  const lines = [line("Cores", totals, "utilisation", "core_hours"),
    ...(types.length > 1 ? [line("All GPUs", totals, "gpu_utilisation", "gpu_hours")] : []),
    ...types.map(({ label, figures }) => line(`GPU ${label}`, figures, "gpu_utilisation", "gpu_hours"))];
  const isKnown = lines.some(({ figures }) => figures.utilisation.value !== null);
  const text = `The time that ${isOfPart ? "these" : "all"} jobs were allocated, over all the time that there was to give.`;
  addSection({ id: "gpu_type", title: "Utilisation",
    text: isKnown ? text : "Utilisation is not known, since the capacity is not recorded for all of the period." },
  figuresTable("Resource", lines, { full: ["utilisation"], title: isOfPart ? "Share" : "Utilisation", brief: ["hours"] }));
}

const sizes = groupsOf("size", "Not known")
  .map((group) => ({ ...group, label: group.label.replace(/-$/, " or more").replace("-", "–") }))
  .sort((a, b) => (parseInt(a.label) || Infinity) - (parseInt(b.label) || Infinity));

const partitions = groupsWithRest("partition", "No partition");
const hasPartitions = partitions.some(({ name }) => name !== null);

function renderPartitions() {
  if (hasPartitions)
    addSection({ id: "partition", title: "Usage by partition", text: "One that shares its nodes looks less busy than they are." },
      figuresTable("Partition", partitions, { full: ["core_hours"], brief: ["percent", "jobs", "partition_utilisation"] }));
}

function renderQueue() {
  const waits = ["queued_p50_hours", "queued_p90_hours"];
  const all = { name: null, label: "All jobs", figures: totals, isRest: true };
  addSection({ id: "queue", title: "Time in the queue", sources: ["queue", "size", "partition"],
    text: "From when a job was free to start until it started. Half of the jobs waited no longer than the median." },
  figuresTable("Cores", [...sizes, all], { full: waits }),
  hasPartitions ? figuresTable("Partition", partitions, { full: waits }) : null);
}

function renderSizes() {
  addSection({ id: "size", title: "Job sizes", text: "How many jobs there were of each size, and how much they used." },
    figuresTable("Cores", sizes, { full: ["jobs", "core_hours"] }));
}

function efficiencyTable() {
  const titles = {
    cpu_eff: "CPU time, of the cores allocated",
    mem_eff: "Peak memory, of that allocated",
    gpu_eff: "Busy GPU time, of that allocated",
    time_eff: "Run time, of the time limit",
  };
  const lines = Object.entries(titles).filter(([figure]) => isTelling(totals[figure]))
    .map(([figure, label]) => ({ name: label, label, figures: { efficiency: totals[figure] } }));
  return figuresTable("Really used", lines, { full: ["efficiency"] });
}

function renderEfficiency() {
  const hasDepartments = groupsOf("department").length > 1;
  const [section, noun] = hasDepartments ? ["department", departmentNoun] : ["project", "project"];
  const { wasted_core_hours: idle, cost } = totals;
  /** @type {(row: Row, words: string) => string} */
  const sentence = ({ value, previous }, words) =>
    `${words.replace("#", roughly(value ?? 0))}${previous === null ? "" : `, against ${roughly(previous)} ${names.before}`}.`;
  const text = [idle.value && sentence(idle, "Jobs left # core hours idle"),
    cost?.value && sentence(cost, "After refunds, usage cost # credits")].filter(Boolean).join(" ");
  const owners = groupsWithRest(section, `No ${noun}`);
  addSection({ id: "efficiency", title: isTelling(cost) ? "Efficiency and cost" : "Efficiency", text, sources: [section] },
    efficiencyTable(), trendCharts(["cpu_eff", "cost"]),
    owners.length > 1
      ? figuresTable(capitalised(noun), owners, { full: [isTelling(cost) ? "cost" : "cpu_eff"],
        brief: isTelling(cost) ? ["cpu_eff", "mem_eff"] : ["mem_eff"] }) : null);
}

renderHeader();
renderHeadlines();
renderTrend();
renderOwners();
renderPartitions();
renderUtilisation();
renderQueue();
renderSizes();
renderEfficiency();
