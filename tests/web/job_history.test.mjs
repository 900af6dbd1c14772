// What agents sampled, in real Chromium: on the dashboard's page of a job, and in `corehour job --web`.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { open } from "./browser.mjs";

const folder = mkdtempSync(`${tmpdir()}/corehour-web-`), store = `${folder}/store.db`;
const settings = ["--config", "/dev/null", "--db", store, "--tz", "UTC"];
const corehour = (words, input) =>
  execFileSync(process.env.COREHOUR, [...settings, ...words], { input, stdio: "pipe" }).toString().trim();
const START = 1740000000, END = START + 7200, HOST = "<b>n2";
process.on("exit", () => rmSync(folder, { recursive: true }));

function sampled(host, ...jobs) {
  const input = execFileSync(new URL("../helpers/make-samples", import.meta.url).pathname,
    [host, START - 60, END + 60, ...jobs.map((job) => `${job},from=${START},until=${END}`)]);
  execFileSync(`${process.env.HELPERS}/take-samples`, [store], { input });
}

async function start(t, words, stream) {
  const child = spawn(process.env.COREHOUR, [...settings, ...words]);
  t.after(() => child.kill());
  return String(await once(child[stream], "data")).match(/http:\S+/)[0];
}

sampled("n1", "id=1,cores=3,mib=2048,gpus=60+0,wave=0.3");
sampled(HOST, "id=1,cores=1,mib=1024,gpus=40+40");
for (let node = 1; node <= 8; node++) sampled(`w${node}`, "id=2,cores=0.5");
corehour(["import", "-"], ["JobID|User|State|Start|End|NodeList|AllocTRES",
  `1|alice|COMPLETED|${START}|${END}|n1,${HOST}|cpu=8,mem=8G,node=2,gres/gpu=4`,
  `2|alice|COMPLETED|${START}|${END}|w[1-9]|cpu=9,node=9`, ""].join("\n"));

test("the dashboard charts a few nodes each by itself, and many as their sum", async (t) => {
  const site = await start(t, ["serve", "--listen", "127.0.0.1:0"], "stderr");
  const page = await open(t, `${site}/login${new URL(corehour(["login", "--user", "alice"])).search}`);
  const tips = (title) => page.locator(`[aria-label="${title}"] title`).allTextContents();

  await page.goto(`${site}/#/job?id=1`);
  await page.waitForSelector('[aria-label="GPU memory"] path', { state: "attached" });
  assert.deepEqual((await page.locator(".tile dd:not(.faint)").allTextContents()).slice(1, 4), ["50%", "45%", "35%"]);
  assert.equal((await tips("Cores in use")).length, 480);
  assert.equal((await tips("Memory needed"))[0], `21:20, ${HOST}: 1 GiB`);
  assert.equal((await tips("GPUs busy"))[239], `23:20, ${HOST}: 0.8`);
  assert.equal(await page.locator("main b").count(), 0);

  await page.goto(`${site}/#/job?id=2`);
  await page.waitForSelector('[aria-label="Cores in use on all nodes"] path', { state: "attached" });
  assert.equal((await tips("Cores in use on all nodes"))[0], "21:20, all nodes: 4");
  assert.match(await page.textContent("main"), /saw it on 8 of its 9 nodes/);
  assert.doesNotMatch(await page.textContent("main"), /GPU/);
});

test("`job --web` charts the past of a job that nobody watched", async (t) => {
  const page = await open(t, await start(t, ["job", "1", "--web"], "stdout"));
  const strokes = await page.getAttribute('[aria-label="GPU busy"] path[data-name=n1]', "d");
  assert.equal(strokes.split("L").length, 240);
  assert.match(await page.textContent("#gauges"), /1\.4 of 4 busy/);
});
