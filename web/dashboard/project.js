/* The list of projects, and one project's page. */
import { Refusal, addressOf, ask, change, csvAddress, item } from "./api.js";
import { chart, periodsOf, unitFor } from "./charts.js";
import { userLink } from "./overview.js";
import { element } from "./dom.js";
import { bar, bars, card, columns, credits, download, empty, faint, figure, link, number, projectLink, prompt, sentence,
  table, text, tiles } from "./ui.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./api.js").View} View */

/** @param {?string} time */
const day = (time) => time?.slice(0, 10) ?? "–";

/** @type {(view: View) => Promise<import("./api.js").Page>} */
export async function projects(view) {
  const [balances, usage] = await Promise.all([ask("balance"), ask("report", { ...view.scope, by: "project", fields: "project,core_hours" })]);
  const byName = new Map(usage.filter((row) => row.project !== null).map((row) => [row.project, row]));
  for (const row of balances) byName.set(row.project, { core_hours: 0, ...byName.get(row.project), ...row });
  const rows = [...byName.values()].map((row) => /** @type {Row} */ ({ deposited: null, balance: null, ...row }));

  return { title: "Projects", parts: [rows.length === 0
    ? empty("You are in no project. An administrator makes one with ", element("code", {}, "corehour project add"), ".")
    : card("Usage in the period, and what is left now", table(rows, [
      text("Project", "project", projectLink), figure("Core-hours", "core_hours"),
      figure("Deposited", "deposited", (value) => credits(value || null)), figure("Balance", "balance", credits),
      { title: "Left", cell: (row) => row.deposited > 0 && bar(row.balance / row.deposited) }, text("Runs out", "runs_out", day),
    ]))] };
}

/**
 * @param {View} view
 * @param {Row[]} statement by day
 * @param {Row} funds
 */
function burnDown(view, statement, funds) {
  const unit = unitFor(view.scope), entries = statement.slice(1, -1);
  const periods = periodsOf(view.scope, unit, entries.length ? [day(entries[0].time), day(statement[statement.length - 1].time)] : []);
  const values = periods.map(({ until }) =>
    entries.reduce((balance, entry) => (day(entry.time) < until ? balance + entry.amount : balance), statement[0].balance));
  return card("Burn-down", chart({ title: "Balance", periods, series: [{ name: "balance", values }], format: credits, isLine: true,
    limit: funds.deposited }), faint(`The balance at the end of each ${unit}, before holds. The dashed line is all that was deposited.`));
}

/**
 * @param {View} view
 * @param {Row} record
 * @param {boolean} mayChange
 */
function membersCard(view, record, mayChange) {
  const managers = record.managers?.split(",") ?? [], trouble = element("p", { id: "members-trouble", className: "trouble", role: "alert" });
  const set = (/** @type {string} */ option, /** @type {string} */ user) =>
    change("project-set", { project: record.project, [option]: user })
      .then(async ({ notes }) => {
        await view.refresh();
        /* The refresh has replaced this card. */
        document.getElementById(trouble.id)?.replaceChildren(notes.map(sentence).join(" "));
      }, (error) => (trouble.textContent = sentence(error.message)));
  const members = /** @type {string[]} */ (record.members?.split(",") ?? []).map((user) =>
    element("span", { className: "chip" }, user === "*" ? "anyone" : user, managers.includes(user) && " (manager)",
      mayChange && !managers.includes(user) &&
        element("button", { ariaLabel: `Remove ${user}`, onclick: () => confirm(`Remove ${user}?`) && set("remove-member", item(user)) }, "×")));
  return card("Members", element("p", { className: "row" }, ...members, members.length === 0 && "None yet."),
    mayChange && prompt("User", "Add member", (user) => set("member", user)), trouble);
}

/**
 * @param {Row[]} statement by user
 * @param {Row[]} usage by user, for a project that has not been charged
 */
function spendersCard(statement, usage) {
  const spenders = statement.filter((row) => row.kind === "usage").map((row) => ({ user: row.user, spent: -row.amount }))
    .sort((a, b) => b.spent - a.spent);
  if (spenders.length > 0)
    return card("Who spent it", table(spenders, [text("User", "user", (user) => (user === null ? "the others" : userLink(user))),
      figure("Credits", "spent", credits), bars(spenders, "spent")]));
  return card("Who used it", usage.length === 0 ? faint("Nobody whose jobs you may see, in this period.")
    : table(usage, [text("User", "user", userLink), figure("Core-hours", "core_hours"), bars(usage, "core_hours")]));
}

/**
 * @param {Row[]} statement by day
 * @param {import("./api.js").Query} asked
 */
const statementCard = (statement, asked) => card("Statement, latest first",
  table([...statement].reverse(), [text("Day", "time", day), text("Entry", "kind"), figure("Amount", "amount", credits),
    figure("Balance", "balance", credits),
    { title: "Note", cell: (row) => [row.note, row.for_day && `for ${row.for_day}`].filter(Boolean).join(", ") }]),
  faint(download(csvAddress("bank-statement", asked), "statement", "Download every entry as CSV")));

/** @param {Row} funds */
const ownFunds = (funds) => (funds.invoiced === null ? `of ${credits(funds.deposited)} deposited` : "post-paid: billed each month");

/** @type {(view: View) => Promise<import("./api.js").Page>} */
export async function project(view) {
  const name = view.query.name ?? "", { since, until } = view.scope, asked = { project: name, since, until };
  const ofRuns = { project: item(name), since, until, tree: "true" };
  const [records, usage, totals] = await Promise.all([ask("project-list"),
    ask("report", { ...ofRuns, by: "user", fields: "user,core_hours" }), ask("report", { ...ofRuns, fields: "core_hours,jobs" })]);
  const record = records.find((row) => row.project === name);
  if (!record && usage.length === 0) throw new Refusal(404, "there is no such project that you may see");
  const [[funds], byDay, byUser] = record ? await Promise.all([ask("balance", { project: name }),
    ask("bank-statement", { ...asked, by: "day" }), ask("bank-statement", { ...asked, by: "user" })]) : [[], [], []];
  const isFunded = funds?.funded_by === name;
  /** @type {(each: Row | undefined) => boolean} */
  const manages = (each) => each !== undefined && Boolean(
    each.managers?.split(",").includes(view.me.user) || manages(records.find((row) => row.project === each.parent)));
  /** @type {[string, string, string?][]} */
  const money = funds?.funded_by ? [
    ["Balance", credits(funds.balance), isFunded ? ownFunds(funds) : `of ${funds.funded_by}, which funds it`],
    ["Held", credits(funds.held), "for running jobs"], ["Runs out", day(funds.runs_out), funds.runs_out ? "at the present pace" : ""],
  ] : [["Budget", "none", "tracked, but not limited"]];

  return { title: `Project ${name}`, lacks: ["cluster"], parts: [
    faint(record?.description && `${record.description} · `, link(addressOf("explorer", { project: item(name), by: "user" }), "Explore"),
      " · ", link(addressOf("jobs", { project: item(name) }), "Jobs")),
    tiles([...money, ["Core-hours", number(totals[0].core_hours), `in the period; ${number(totals[0].jobs)} jobs ended`]]),
    ...(isFunded ? [burnDown(view, byDay, funds)] : []),
    columns(spendersCard(byUser, usage), byDay.length > 2 && statementCard(byDay, asked)),
    ...(record ? [membersCard(view, record, view.me.role === "administrator" || manages(record))] : []),
  ] };
}
