import { ask, csvAddress } from "./api.js";
import { userLink } from "./overview.js";
import { element } from "./dom.js";
import { bars, card, choice, download, faint, figure, notesOf, nothingInPeriod, number, table, text } from "./ui.js";

/** @type {[string, string][]} */
const KINDS = [["wasted_core_hours", "cores"], ["wasted_gib_hours", "memory"], ["idle_gpu_hours", "GPUs"]];
const LISTED = 50;

/** @param {import("./api.js").Row} row */
function advice(row) {
  const lines = [
    row.cores_enough && `${number(row.cores_enough)} core${row.cores_enough === 1 ? "" : "s"}, not ${number(row.cores_asked)}`,
    row.gib_enough && `${number(row.gib_enough)} GiB, not ${number(row.gib_asked)}`,
    row.idle_gpu_hours > 0 && "no GPU for jobs that use none",
  ];
  return lines.filter(Boolean).join("\n") || element("span", { className: "faint" }, "no clear change");
}

/** @type {(view: import("./api.js").View) => Promise<import("./api.js").Page>} */
export async function waste(view) {
  const [sort] = KINDS.find(([field]) => field === view.query.sort) ?? KINDS[0];
  const asked = { ...view.scope, waste: "true", sort };
  const rows = await ask("report", { ...asked, top: LISTED });

  return { title: "Waste", parts: [
    element("div", { className: "row" }, choice("Rank by idle", "sort", sort, KINDS), download(csvAddress("report", asked), "waste")),
    rows.length === 0 ? nothingInPeriod(view, "is no usage") : card("Who left the most idle", table(rows, [
      text("User", "user", userLink), bars(rows, sort), figure("Core-hours", "wasted_core_hours"),
      figure("GiB-hours", "wasted_gib_hours"), figure("GPU-hours", "idle_gpu_hours"), { title: "Ask instead, per node", cell: advice },
    ]), faint("The advice is for the average job, and each job's page has its own. A dash means that the logs do not say.")),
    notesOf(rows),
  ] };
}
