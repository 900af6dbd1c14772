/* What the pages are built with. Text goes in as text, never as markup. */
/* exported COLOURS, buildTable, part, rounded */
"use strict";

/** @typedef {{ columns: { name: string, numeric: boolean }[], rows: string[][] }} Table */

const COLOURS = ["#2f7ed8", "#e8710a", "#1a9e6c", "#d1495b", "#8e6bd1", "#0fa3b1", "#b8860b", "#d6679f"];

/** @param {number} value */
const rounded = (value) => String(Number(value.toPrecision(3)));

/** @param {string} selector */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {Table} table */
function buildTable({ columns, rows }) {
  const line = (/** @type {"th" | "td"} */ tag, /** @type {string[]} */ cells) =>
    element("tr", {}, ...cells.map((cell, i) => element(tag, { className: columns[i].numeric ? "numeric" : "" }, cell)));
  const head = element("thead", {}, line("th", columns.map(({ name }) => name)));
  return element("table", {}, head, element("tbody", {}, ...rows.map((row) => line("td", row))));
}
