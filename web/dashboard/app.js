/* Shows the view that the address names. */
import { Refusal, addressOf, addressWith, ask, change, item, whereWeAre } from "./api.js";
import { dateOf } from "./charts.js";
import { explorer } from "./explorer.js";
import { job, jobs } from "./jobs.js";
import { overview } from "./overview.js";
import { nodes, outside, software } from "./processes.js";
import { project, projects } from "./project.js";
import { share } from "./share.js";
import { element, part } from "./dom.js";
import { choice, empty, link, sentence } from "./ui.js";
import { waste } from "./waste.js";

/** @typedef {import("./api.js").View} View */
/** @typedef {import("./api.js").Page} Page */
/** @typedef {{ me: import("./api.js").Person, clusters: import("./api.js").Row[] }} Site */

const PAGES = new Map(Object.entries({ "": overview, explorer, jobs, job, projects, project, share, waste, nodes, software, outside }));
const TABS = [["", "Overview"], ["explorer", "Explorer"], ["jobs", "My jobs"], ["projects", "Projects"], ["share", "Fair share"],
  ["waste", "Waste"], ["nodes", "Nodes"], ["software", "Software"], ["outside", "Outside jobs"]];
const SPANS = [7, 30, 90, 365], USUAL_DAYS = 30;

/** @param {number} days */
const daysAgo = (days) => dateOf(Date.now() - days * 864e5);

/** @param {View} view */
function periodControls({ query, scope }) {
  const presets = /** @type {[string, string][]} */ (SPANS.map((days) => [daysAgo(days), `last ${days} days`]));
  const chosen = query.since === "all" ? "all" : !query.until && presets.some(([since]) => since === scope.since) ? scope.since : "";
  const date = (/** @type {string} */ title, /** @type {"since" | "until"} */ name) => {
    const input = element("input", { type: "date", value: scope[name] ?? "", min: "1970-01-02", max: "2199-01-01", id: `date-${name}` });
    const go = () => input.validity.valid && input.value !== (scope[name] ?? "") && location.assign(addressWith({ [name]: input.value }));
    /* Going at each key would end the typing. */
    input.onkeydown = (event) => (event.key === "Enter" ? go() : (input.dataset.typed = "yes"));
    input.onchange = () => input.dataset.typed || go();
    input.onblur = go;
    return element("label", {}, title, input);
  };
  return [choice("Period", "period", chosen ?? "", [...presets, ["all", "all time"], ["", "other"]], (since) => since ? { since, until: null } : {}),
    date("From", "since"), date("Before", "until")];
}

/**
 * @param {Page} page
 * @param {View} [view]
 */
function heading({ title, lacks = [] }, view) {
  const clusters = view?.clusters.map((row) => /** @type {[string, string]} */ ([row.cluster, row.cluster])) ?? [];
  return element("div", { className: "heading" }, element("h1", {}, title), view && element("div", { className: "row" },
    !lacks.includes("cluster") && clusters.length > 1 && choice("Cluster", "cluster", view.query.cluster ?? "", [["", "all"], ...clusters]),
    ...(lacks.includes("period") ? [] : periodControls(view))));
}

/** @param {Site["me"]} me */
function showFrame(me) {
  const { page } = whereWeAre();
  /* The tabs are kept, so that the keyboard's place among them is. */
  TABS.forEach(([name, title], index) => Object.assign(part("nav").children[index] ?? part("nav").appendChild(element("a", {}, title)), {
    href: addressOf(name, name === "jobs" ? { user: item(me.user) } : {}),
    ariaCurrent: name === page || name === `${page}s` ? "page" : null,
  }));
  part("#account").replaceChildren(element("span", {}, me.role === "user" ? me.user : `${me.user}, ${me.role}`),
    me.proof === "session" ? element("button", { onclick: () => change("logout").finally(() => location.reload()) }, "Sign out") : "");
}

/** @type {(error: unknown) => Page} */
function troublePage(error) {
  const status = error instanceof Refusal ? error.status : 500;
  const again = element("button", { onclick: () => (status === 401 ? location.reload() : show()) }, status === 401 ? "Sign in" : "Try again");
  return { title: "This view cannot be shown", parts: [
    empty(element("span", { className: "trouble", role: "alert" }, sentence(/** @type {Error} */ (error).message))),
    element("p", { className: "row" }, again, link("#/", "Go to the overview"))] };
}

/** @type {Site | undefined} */
let site;
let shown = 0;

/** @returns {Promise<[Page, View?]>} */
async function load() {
  const { page, query } = whereWeAre();
  if (!site) {
    const [[me], clusters] = await Promise.all([ask("whoami"), ask("cluster-list")]);
    site = { me: /** @type {Site["me"]} */ (me), clusters };
  }
  showFrame(site.me);
  const since = query.since === "all" ? undefined : (query.since ?? daysAgo(USUAL_DAYS));
  const view = { ...site, query, scope: { since, until: query.until, cluster: query.cluster && item(query.cluster) }, refresh: show };
  const build = PAGES.get(page);
  if (!build) throw new Refusal(404, "there is no such page");
  return [await build(view), view];
}

async function show() {
  const main = part("main"), turn = ++shown;
  main.ariaBusy = "true";
  const [page, view] = await load().catch((error) => /** @type {[Page]} */ ([troublePage(error)]));
  /* A later view has been asked for meanwhile. */
  if (turn !== shown) return;
  const title = `${page.title} · corehour`, focused = document.activeElement?.id;
  main.replaceChildren(heading(page, view), ...page.parts);
  main.ariaBusy = "false";
  if (document.title !== title) scrollTo(0, 0);
  document.title = title;
  if (turn > 1 && document.activeElement === document.body)
    (document.getElementById(focused ?? "") ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
void show();
