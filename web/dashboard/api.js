/* Asking the server, and the address of each view. */

/** @typedef {Record<string, any>} Row */
/** @typedef {Row[] & { notes: string[] }} Rows */
/** @typedef {Record<string, string | number | null | undefined>} Query */
/** @typedef {{ user: string, role: string, proof: string }} Person */

/**
 * @typedef {object} View
 * @property {Record<string, string>} query what its address says
 * @property {{ since?: string, until?: string, cluster?: string }} scope its period and cluster, as the server takes them
 * @property {Person} me
 * @property {Row[]} clusters
 * @property {() => Promise<void>} refresh
 */

/** @typedef {{ title: string, parts: Node[], lacks?: ("period" | "cluster")[] }} Page */

/** How a filter names the runs that have no value. */
export const NONE = "(none)";

/**
 * Says whether the server shows this person the whole site. It says nothing of what they may change.
 * @param {Person} me
 */
export const seesAll = (me) => me.role === "administrator" || me.role === "auditor";

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {Query} query */
function encode(query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined && value !== "");
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
}

const MAX_RETRIES = 3;

/**
 * Asks again when the server says that it is too busy, which also means that it has done nothing.
 * @param {string} address
 * @param {RequestInit} [options]
 */
async function fetchPatiently(address, options) {
  for (let retries = 0; ; retries++) {
    const response = await fetch(address, options).catch(() => null);
    const seconds = Number.parseInt(response?.headers.get("Retry-After") ?? "", 10);
    if (response?.status !== 503 || Number.isNaN(seconds) || retries === MAX_RETRIES) return response;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds * (1 + Math.random())));
  }
}

/**
 * @param {string} address
 * @param {RequestInit} [options]
 * @returns {Promise<Rows>}
 */
async function send(address, options) {
  const response = await fetchPatiently(address, options);
  if (!response) throw new Refusal(0, "The server does not answer.");
  const trouble = response.ok ? "The server's answer broke off." : `The server answered with the status ${response.status}.`;
  const body = await response.json().catch(() => ({ error: trouble }));
  if (!Array.isArray(body)) throw new Refusal(response.status, body.error);
  const notes = decodeURIComponent(response.headers.get("Corehour-Notes") ?? "");
  return Object.assign(body, { notes: notes ? notes.split("\n") : [] });
}

/** @type {(operation: string, query?: Query) => Promise<Rows>} */
export const ask = (operation, query = {}) => send(`api/v1/${operation}?${encode(query)}`);

/** @type {(operation: string, query?: Query) => Promise<Rows>} */
export const change = (operation, query = {}) =>
  send(`api/v1/${operation}`, { method: "POST", body: encode(query), headers: { "X-Requested-With": "corehour" } });

/** @type {(operation: string, query: Query) => string} */
export const csvAddress = (operation, query) => `api/v1/${operation}?${encode({ ...query, csv: "true" })}`;

/**
 * One item of a filter's list.
 * @param {?string} name
 */
export const item = (name) => name?.replaceAll(",", "\\,") ?? NONE;

export function whereWeAre() {
  const [, page, query] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? ["", "", ""];
  return { page, query: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * Another page, with this one's period and cluster.
 * @param {string} page
 * @param {Query} [query]
 */
export function addressOf(page, query = {}) {
  const { since, until, cluster } = whereWeAre().query;
  const text = String(encode({ since, until, cluster, ...query }));
  return `#/${page}${text && "?"}${text}`;
}

/**
 * This view, with some things changed.
 * @param {Query} query
 */
export const addressWith = (query) => addressOf(whereWeAre().page, { ...whereWeAre().query, ...query });
