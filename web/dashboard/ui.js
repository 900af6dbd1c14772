/* What the pages are built of. Text goes in as text, never as markup. */
import { addressOf, addressWith } from "./api.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {{ title: string, cell: (row: Row) => Child, numeric?: boolean }} Column */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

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
  const [size, unit] = seconds < 90 ? [1, "s"] : seconds < 5400 ? [60, "min"] : seconds < 172800 ? [3600, "h"] : [86400, "d"];
  return `${Number((seconds / size).toFixed(size > 60 ? 1 : 0))} ${unit}`;
}

/** @param {?number} value */
export const hours = (value) => duration(value === null ? null : value * 3600);

/** @param {?number} count */
export function bytes(count) {
  if (count === null) return UNKNOWN;
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), 5);
  return `${number(count / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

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
  const most = rows.reduce((largest, row) => Math.max(largest, row[field] ?? 0), 0);
  return { title: "", cell: (row) => bar(row[field] / most) };
}

/**
 * @param {Row[]} rows
 * @param {Column[]} shown
 */
export function table(rows, shown) {
  const classOf = (/** @type {Column} */ column) => (column.numeric ? "numeric" : "");
  const head = shown.map((column) => element("th", { scope: "col", className: classOf(column) }, column.title));
  const body = rows.map((row) =>
    element("tr", {}, ...shown.map((column) => element("td", { className: classOf(column) }, column.cell(row)))));
  return element("div", { className: "scroll" },
    element("table", {}, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body)));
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
