// The job's page in real Chromium, against a running corehour.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir, userInfo } from "node:os";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { open } from "./browser.mjs";

const { COREHOUR, HELPERS } = process.env;
const tests = fileURLToPath(new URL("..", import.meta.url));
const folder = mkdtempSync(`${tmpdir()}/corehour-web-`);
process.on("exit", () => rmSync(folder, { recursive: true }));

function recording(...settings) {
  const path = `${folder}/use`;
  writeFileSync(path, execFileSync(`${tests}helpers/make-recording`, settings, { maxBuffer: 1e8 }));
  return path;
}

function start(t, program, words, env) {
  const child = spawn(program, words, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => child.kill());
  return child;
}

async function serve(t, words, env) {
  const child = start(t, COREHOUR, ["job", "--web", ...words], env);
  const printed = String(await once(child.stdout, "data"));
  return { child, printed, link: new URL(printed.match(/Open (\S+)/)[1]) };
}

test("a live job's charts grow, and the page says when corehour has gone", async (t) => {
  const id = `47${process.pid}`;
  const capture = readFileSync(`${tests}data/openpbs/qstat-f.running.txt`, "latin1");
  writeFileSync(`${folder}/queued`, capture.replace("Id: 47.", `Id: ${id}.`).replaceAll(" bob@", ` ${userInfo().username}@`).replaceAll("session_id", "x"));
  const load = start(t, `${HELPERS}/load`, ["hold=50", "seconds=120"], { PBS_JOBID: `${id}.head` });
  const { child, link, printed } = await serve(t, [id, "--scheduler", "pbs", "--interval", "0.3"], {
    PATH: `${tests}helpers:${process.env.PATH}`, QUEUED: `${folder}/queued`, NODES: folder, LD_LIBRARY_PATH: HELPERS,
    NVML_GPUS: `GPU-aa:busy=80:process=${load.pid}/1/80 GPU-bb`,
  });
  assert.match(printed, new RegExp(`ssh -N -L ${link.port}:127.0.0.1:${link.port} `));
  const page = await open(t, link);
  await page.waitForFunction(() => document.querySelector("path")?.getAttribute("d").split("L").length > 4);
  assert.equal(await page.locator("figure:visible").count(), 6);
  assert.match(await page.innerText("#nodes tbody"), /node01.*50\.\d MiB/s);
  assert.match(await page.innerText("#gpus tbody"), /GPU-aa.*80%.*GPU-bb.*unused/s);
  assert.equal(page.url(), `${link.origin}/`);
  await page.reload();
  assert.match(await page.innerText("h1"), /gpu2/);
  child.kill("SIGINT");
  assert.deepEqual(await once(child, "exit"), [0, null]);
  await page.getByText("no longer answers").waitFor();
});

test("only the link, or the cookie that it gives, opens the page", async (t) => {
  const { link } = await serve(t, ["--load", recording("2", "2")]);
  assert.equal(link.hostname, "127.0.0.1");
  for (const path of ["/", "/state.json", "/?token=", `/?token=${"0".repeat(48)}`, "/?%"])
    assert.equal((await fetch(link.origin + path, { headers: { "X-Forwarded-User": "alice" } })).status, 403, path);
  const cookie = (await fetch(link)).headers.get("set-cookie");
  assert.match(cookie, /HttpOnly/);
  assert.ok(!cookie.includes(link.searchParams.get("token")));
  const state = await fetch(`${link.origin}/state.json`, { headers: { cookie: `a=b; ${cookie.split(";")[0]}` } });
  assert.equal((await state.json()).nodes.length, 2);
  await assert.rejects(fetch(`http://127.0.0.2:${link.port}/`));
});

test("it works behind both of Open OnDemand's kinds of proxy, and any of 500 nodes can be charted", async (t) => {
  const proxy = createServer((from, to) => {
    const [, kind, host, port, rest] = from.url.match(/^\/(r?node)\/([^/]+)\/(\d+)(.*)/);
    const options = { host, port, path: kind === "rnode" ? rest : from.url, headers: { cookie: from.headers.cookie ?? "" } };
    request(options, (answer) => answer.pipe(to.writeHead(answer.statusCode, answer.headers))).on("error", () => to.destroy()).end();
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  t.after(() => proxy.close());
  const portal = `http://127.0.0.1:${proxy.address().port}`;
  const { link } = await serve(t, ["--load", recording("500", "5"), "--ondemand", portal, "--listen", "127.0.0.2"]);
  const page = await open(t, link);
  for (const [address, node] of [[link.href, "n300"], [link.href.replace("rnode", "node"), "n301"]]) {
    await page.goto(address);
    assert.match(await page.innerText("#legend"), /n499.*n500.*mean of all/s);
    await page.getByLabel(node).click();
    await page.locator(`path[data-name=${node}]`).first().waitFor({ state: "attached" });
  }
});

test("--html is one file that needs nothing else, in which a job's name stays text", async (t) => {
  const name = "</script><img src=x onerror=alert(1)><!--";
  execFileSync(COREHOUR, ["job", "--load", recording("4", "20", name), "--html", `${folder}/page.html`]);
  const page = await open(t, `file://${folder}/page.html`);
  assert.ok((await page.innerText("h1")).includes(name));
  assert.equal(await page.locator("img").count(), 0);
  assert.match(await page.innerText("#advice"), /n003 is idle.*--nodes=3/s);
  await page.locator("svg").first().hover({ position: { x: 2, y: 50 } });
  assert.match(await page.locator("output").first().innerText(), /n001: 27\.2\n.*n003: 0\n/s);
});
