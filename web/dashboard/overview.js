import { addressOf, ask, item, seesAll } from "./api.js";
import { chart, periodsOf, unitFor, valuesOf } from "./charts.js";
import { bars, card, columns, faint, figure, hours, link, notesOf, nothingInPeriod, number, percent, projectLink, table, text, tiles }
  from "./ui.js";

/** @typedef {import("./api.js").Row} Row */

const TOP = 8;

/** @param {?string} user */
export const userLink = (user) => link(addressOf("jobs", { user: item(user) }), user ?? "(none)");

/**
 * @param {Row[]} rows
 * @param {import("./ui.js").Column} name
 * @param {string} title
 * @param {string} field
 */
function ranking(rows, name, title, field) {
  const top = rows.filter((row) => row[field] > 0).sort((a, b) => b[field] - a[field]).slice(0, TOP);
  return top.length ? table(top, [name, figure(title, field), bars(top, field)]) : faint("None is known in this period.");
}

/**
 * @param {import("./api.js").View} view
 * @param {Row[]} rows by period
 */
function trends(view, rows) {
  const unit = unitFor(view.scope);
  const periods = periodsOf(view.scope, unit, rows.map((row) => row[unit]));
  const address = (/** @type {import("./charts.js").Period} */ { since, until }) => addressOf("jobs", { since, until });
  const series = (/** @type {string} */ name, /** @type {string} */ field) =>
    [{ name, values: valuesOf(periods, rows, unit, field), address }];
  const isSite = seesAll(view.me);

  return columns(
    isSite && rows.every((row) => row.utilisation !== null)
      ? card(`Utilisation by ${unit}`, chart({ title: "Utilisation", periods, series: series("utilisation", "utilisation"),
        format: percent, axis: percent, limit: 1 }))
      : card(`Core-hours by ${unit}`, chart({ title: "Core-hours", periods, series: series("core-hours", "core_hours"), format: number }),
        isSite && faint("This shows utilisation once sync or `corehour cluster set` has given every cluster's size.")),
    card(`Mean wait by ${unit}, hours`,
      chart({ title: "Mean wait", periods, series: series("mean wait", "avg_wait_hours"), format: hours, isLine: true })));
}

/** @type {(view: import("./api.js").View) => Promise<import("./api.js").Page>} */
export async function overview(view) {
  const fields = "jobs,users,core_hours,gpu_hours,utilisation,avg_wait_hours,cpu_eff,wasted_core_hours";
  const unit = unitFor(view.scope);
  const [whole, byPeriod, projects, users] = await Promise.all([
    ask("report", { ...view.scope, fields }),
    ask("report", { ...view.scope, by: unit, fields: `${unit},${fields}` }),
    ask("report", { ...view.scope, by: "project", fields: "project,core_hours", top: TOP }),
    ask("report", { ...view.scope, by: "user", fields: "user,core_hours,wasted_core_hours" }),
  ]);
  const total = whole[0], isSite = seesAll(view.me);
  const title = isSite ? "Overview" : view.me.role === "manager" ? "Your usage and your projects'" : "Your usage";
  const topProjects = card("Top projects", ranking(projects, text("Project", "project", projectLink), "Core-hours", "core_hours"),
    !isSite && faint("Each with all its members' jobs."));

  if (byPeriod.length === 0) return { title, parts: [nothingInPeriod(view, "is no usage"), ...(projects.length ? [topProjects] : [])] };
  return { title, parts: [
    tiles([
      ["Core-hours", number(total.core_hours), isSite && total.utilisation !== null ? `${percent(total.utilisation)} of capacity` : ""],
      ["GPU-hours", number(total.gpu_hours)],
      ["Jobs ended", number(total.jobs), total.users > 1 ? `of ${number(total.users)} users` : ""],
      ["Mean wait", hours(total.avg_wait_hours)],
      ["CPU efficiency", percent(total.cpu_eff), total.cpu_eff === null ? "" : `${number(total.wasted_core_hours)} core-hours idle`],
    ]),
    trends(view, byPeriod),
    columns(topProjects,
      card("Top users", ranking(users, text("User", "user", userLink), "Core-hours", "core_hours")),
      card("Most left idle", ranking(users, text("User", "user", userLink), "Idle core-hours", "wasted_core_hours"))),
    notesOf(whole),
  ] };
}
