import { addressWith, ask } from "./api.js";
import { element } from "./dom.js";
import { bar, card, choice, empty, faint, figure, link, notesOf, percent, prompt, sentence, table } from "./ui.js";

/** @typedef {import("./api.js").Row} Row */

/**
 * @param {string} cluster
 * @param {string | undefined} subject
 */
async function whyCard(cluster, subject) {
  const answer = !subject ? [] : await ask("share-why", { cluster, subject }).then(
    (rows) => rows.map((row) => element("p", { className: row.topic === "ahead" ? "faint" : "" }, row.text)),
    (error) => [element("p", { className: "trouble", role: "alert" }, sentence(error.message))]);
  return card("Why does it wait?",
    prompt("A job, a user or a project", "Explain", (why) => location.assign(addressWith({ why })), subject), ...answer);
}

/**
 * Users are listed only where they compete at the top, or under the project that is being explained.
 * @param {Row[]} rows
 * @param {string | undefined} subject
 */
function sharesTable(rows, subject) {
  const depths = new Map([[null, -1]]);
  const shown = rows.filter((row) => row.kind === "project" || row.parent === null || [row.parent, row.name].includes(subject));
  for (const row of rows) {
    row.depth = Number(depths.get(row.parent)) + 1;
    if (row.kind === "project") depths.set(row.name, row.depth);
  }
  const most = shown.reduce((largest, row) => Math.max(largest, row.share, row.delivered), 0) || 1;
  return table(shown, [
    { title: "Owner", cell: (row) => link(addressWith({ why: row.name }), `${"    ".repeat(row.depth)}${row.name}`) },
    figure("Owned", "share", percent), figure("Delivered", "delivered", percent),
    { title: "", cell: (row) => bar(row.delivered / most, row.share / most) },
    figure("Owed, core-hours", "owed"), figure("Target, cores", "target"), figure("Running", "running"), figure("Waiting", "waiting"),
  ]);
}

/** @type {(view: import("./api.js").View) => Promise<import("./api.js").Page>} */
export async function share({ query, clusters }) {
  const cluster = query.cluster ?? [...clusters].sort((a, b) => b.cores - a.cores)[0]?.cluster;
  const [rows, why] = await Promise.all([ask("share", { cluster }), whyCard(cluster, query.why)]);

  return { title: `Fair share${cluster ? ` on ${cluster}` : ""}`, lacks: ["period", "cluster"], parts: [
    ...(clusters.length > 1 ? [element("div", { className: "row" },
      choice("Cluster", "cluster", cluster, clusters.map((row) => [row.cluster, row.cluster])))] : []),
    why,
    rows.length === 0 ? empty("Nobody that you may see has a share or recent usage here.")
      : card("Owned against delivered", sharesTable(rows, query.why),
        faint("Both are parts of the siblings' total. The bar is recent usage, and the mark is the share. A debtor is owed less than 0.")),
    notesOf(rows),
  ] };
}
