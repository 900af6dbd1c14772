/* The dashboard's figures, cards, tables and forms. */
import { addressOf, addressWith } from "./api.js";
import { element, sizeText, tableOf } from "./dom.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{ title: string, cell: (row: Row) => Child, numeric?: boolean }} Column */

const UNKNOWN = "–";

/** @param {?number} value */
export function number(value) {
  if (value === null) return UNKNOWN;
  return value.toLocaleString("en", Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/** @param {?number} value */
export const credits = (value) =>
  value?.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 }) ?? UNKNOWN;

/** @param {?number} value */
export const short = (value) =>
  value?.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }) ?? UNKNOWN;

/** @param {?number} ratio */
export const percent = (ratio) => (ratio === null ? UNKNOWN : `${(100 * ratio).toFixed(ratio > 0 && ratio < 0.1 ? 1 : 0)}%`);

/** @param {?number} seconds */
export function duration(seconds) {
  if (seconds === null) return UNKNOWN;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Number((seconds / 3600).toFixed(1))} h`;
  return `${Number((seconds / 86400).toFixed(1))} d`;
}

/** @param {?number} value */
export const hours = (value) => duration(value === null ? null : value * 3600);

/** @param {?number} count */
export const bytes = (count) => (count === null ? UNKNOWN : sizeText(count, number));

/**
 * In the site's zone, as the server wrote it.
 * @param {?string} time
 */
export const moment = (time) => time?.slice(0, 16).replace("T", " ") ?? UNKNOWN;

/** @type {(href: string, text: string) => HTMLAnchorElement} */
export const link = (href, text) => element("a", { href, title: text.trim() }, text);

/** @param {?string} name */
export const projectLink = (name) => (name === null ? UNKNOWN : link(addressOf("project", { name }), name));

/** @type {(href: string, name: string, text?: string) => HTMLAnchorElement} */
export const download = (href, name, text = "Download CSV") =>
  element("a", { href, download: `${name}.csv`, className: "button" }, text);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const card = (title, ...children) => element("section", { className: "card" }, element("h2", {}, title), ...children);

/** @param {...Child} children */
export const columns = (...children) => element("div", { className: "columns" }, ...children);

/** @param {...Child} children */
export const faint = (...children) => element("p", { className: "faint" }, ...children);

/** @param {...Child} children */
export const empty = (...children) => element("p", { className: "card empty" }, ...children);

/** @param {string} text */
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;

/** @param {...{ notes: string[] }} answers */
export const notesOf = (...answers) =>
  element("div", {}, ...[...new Set(answers.flatMap(({ notes }) => notes))].map((note) => faint(`Note: ${note}.`)));

/**
 * @param {import("./api.js").View} view
 * @param {string} what
 */
export function nothingInPeriod(view, what) {
  if (view.clusters.length === 0)
    return empty("The store has no jobs yet. ", element("code", {}, "corehour import"), " or ",
      element("code", {}, "corehour sync"), " brings them in.");
  return empty(`There ${what} in this period. `,
    view.query.since !== "all" && link(addressWith({ since: "all", until: null }), "Show all time"));
}

/** @param {[string, Child, string?][]} figures a name, a value and a remark each */
export const tiles = (figures) =>
  element("dl", { className: "tiles" }, ...figures.map(([name, value, remark]) =>
    element("div", { className: "tile" }, element("dt", {}, name), element("dd", {}, value),
      remark && element("dd", { className: "faint" }, remark))));

/**
 * @param {number} fraction
 * @param {number} [mark] a fraction to compare with
 */
export function bar(fraction, mark) {
  const filled = element("i", {});
  const tick = mark === undefined ? null : element("b", {});
  filled.style.width = `${100 * Math.min(Math.max(fraction || 0, 0), 1)}%`;
  tick?.style.setProperty("left", `${100 * Number(mark)}%`);
  return element("span", { className: "bar", ariaHidden: "true" }, filled, tick);
}

/** @type {(title: string, field: string, format?: (value: any) => Child) => Column} */
export const figure = (title, field, format = number) => ({ title, cell: (row) => format(row[field]), numeric: true });

/** @type {(title: string, field: string, format?: (value: any) => Child) => Column} */
export const text = (title, field, format = (value) => value ?? UNKNOWN) => ({ title, cell: (row) => format(row[field]) });

/** @type {(rows: Row[], field: string) => Column} */
export function bars(rows, field) {
  const largest = rows.reduce((found, row) => Math.max(found, row[field] ?? 0), 0);
  return { title: "", cell: (row) => bar(row[field] / largest) };
}

/**
 * @param {Row[]} rows
 * @param {Column[]} shown
 */
export function table(rows, shown) {
  const cells = rows.map((row) => shown.map((column) => column.cell(row)));
  return element("div", { className: "scroll" }, tableOf(shown, cells));
}

/**
 * A choice that is a part of the address.
 * @param {string} title
 * @param {string} name
 * @param {string} chosen
 * @param {[string, string][]} choices a value and its words each
 * @param {(value: string) => import("./api.js").Query} [changes]
 */
export function choice(title, name, chosen, choices, changes = (value) => ({ [name]: value })) {
  const select = element("select", { id: `choose-${name}` },
    ...choices.map(([value, words]) => element("option", { value, selected: value === chosen }, words)));
  select.onchange = () => location.assign(addressWith(changes(select.value)));
  return element("label", {}, title, select);
}

/** @param {Record<string, string>} filters */
export const chips = (filters) => Object.entries(filters).filter(([name]) => name !== "cluster").map(([name, value]) =>
  element("a", { className: "chip", href: addressWith({ [name]: null }), title: "Remove this filter" },
    `${name}: ${value.replaceAll("\\,", ",")} ×`));

/**
 * A form of one line of text.
 * @param {string} title
 * @param {string} action
 * @param {(typed: string) => void} submit
 * @param {string} [value]
 */
export function prompt(title, action, submit, value = "") {
  const input = element("input", { value, required: true, id: `type-${action.replaceAll(" ", "-")}` });
  const form = element("form", {}, element("label", {}, title, input), element("button", {}, action));
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(input.value.trim());
  };
  return form;
}
