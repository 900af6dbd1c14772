// The dashboard in real Chromium, against a running server whose names hold HTML.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { open } from "./browser.mjs";

const folder = mkdtempSync(`${tmpdir()}/corehour-web-`);
const PROJECT = "<img src=x onerror=alert(1)>, & #co", NAME = "</td><script>alert(2)</script>";
const PROGRAM = "<img/src=x>";
writeFileSync(`${folder}/corehour.conf`, "[server]\nauditors = ada\n");
const settings = ["--config", `${folder}/corehour.conf`, "--db", `${folder}/store.db`, "--tz", "UTC"];
const corehour = (words, input) =>
  execFileSync(process.env.COREHOUR, [...settings, ...words], { input, stdio: "pipe" }).toString().trim();
const day = (ago) => new Date(Date.now() - ago * 864e5).toISOString().slice(0, 10);

// Ten hours, on the day that was so many days ago.
const run = (id, user, project, ago, cores, used, more = "") => [id, user, project, NAME, "COMPLETED", `${day(ago)}T00:00:00`,
  `${day(ago)}T01:00:00`, `${day(ago)}T11:00:00`, `cpu=${cores},mem=64G,node=1${more}`,
  `${used}:00:00`, "mem=4G", "n1"].join("|");

corehour(["project", "add", PROJECT, "--member", "alice,bob", "--manager", "mia", "--share", "3"]);
corehour(["project", "add", "chem", "--member", "carol", "--share", "1"]);
corehour(["bank", "deposit", PROJECT, "1000", "--since", day(20)]);
corehour(["import", "-"], ["JobID|User|Account|JobName|State|Submit|Start|End|AllocTRES|TotalCPU|TRESUsageInTot|NodeList",
  run(1, "alice", PROJECT, 5, 16, 10), run("1.0", "", PROJECT, 5, 16, 10), run(2, "bob", PROJECT, 3, 8, 80),
  run(3, "carol", "chem", 3, 4, 40, ",gres/gpu=3,gres/gpu:a100=2,gres/gpu:h100=1,license/matlab=2"), ""].join("\n"));
writeFileSync(`${folder}/passwd`, "root:x:0:0\nalice:x:2001:100\nbob:x:2002:100\n");
const processes = (host, ...lines) => corehour(["import", "--as-host", host, "--passwd-file", `${folder}/passwd`, "-"],
  execFileSync(new URL("../helpers/make-pacct", import.meta.url).pathname, { input: lines.join("\n") }));
processes("n1", `${PROGRAM} 2001 ${day(5)}T02:00:00 3600 2304`, `lmp 2002 ${day(3)}T02:00:00 3600 1152`);
processes("login", `matlab 2002 ${day(2)}T02:00:00 3600 576`, `cron 0 ${day(2)}T02:00:00 3600 288`);
corehour(["import", "-"], "JobID|Cluster|User|State|Start|End|NCPUS\n3|old|zed|COMPLETED|1100000000|1100000060|1\n");
corehour(["cluster", "set", "default", "--cores", "20", "--since", day(40)]);

const server = spawn(process.env.COREHOUR, [...settings, "serve", "--listen", "127.0.0.1:0"], { stdio: ["ignore", "ignore", "pipe"] });
const site = String(await once(server.stderr, "data")).match(/http:\S+/)[0];
test.after(() => server.kill());
process.on("exit", () => rmSync(folder, { recursive: true }));

async function signIn(t, user) {
  const page = await open(t, `${site}/login${new URL(corehour(["login", "--user", user])).search}`);
  await page.waitForSelector("h1");
  return page;
}

async function go(page, action, title) {
  await action;
  await page.waitForFunction((start) => document.querySelector("main").ariaBusy === "false" && document.title.startsWith(start), title);
  assert.equal(await page.locator("main img, main script").count(), 0);
}

const tab = (page, name, title = name) => go(page, page.click(`nav >> text=${name}`), title);
const tiles = async (page) => (await page.locator(".tile dd:not(.faint)").allTextContents()).join(" / ");
const rows = (page, title) => page.locator(`.card:has(h2:text("${title}")) tbody tr`)
  .evaluateAll((lines) => lines.map((line) => [...line.cells].map((cell) => cell.textContent).filter(Boolean).join(" / ")));

test("an administrator goes from the overview through the explorer to one job", async (t) => {
  const page = await signIn(t, "root");
  assert.equal(await tiles(page), "280 / 30 / 3 / 60 min / 46%");
  assert.deepEqual(await rows(page, "Top projects"), [`${PROJECT} / 240`, "chem / 40"]);
  assert.deepEqual(await page.locator("[aria-label=Utilisation] title").allTextContents(),
    [`${day(5)}, utilisation: 33%`, `${day(3)}, utilisation: 25%`]);

  await tab(page, "Explorer");
  const [saved] = await Promise.all([page.waitForEvent("download"), page.click("text=Download CSV")]);
  assert.equal(readFileSync(await saved.path(), "utf8").trim(),
    corehour(["report", "--by", "day,project", "--fields", "day,project,core_hours", "--since", "30d", "--csv"]));
  for (const unit of ["week", "month"]) {
    await page.selectOption("#choose-unit", unit);
    await page.waitForSelector(`h2:text("per ${unit}") + div rect`);
    const tips = await page.locator("rect title").allTextContents();
    assert.equal(tips.reduce((sum, tip) => sum + Number(tip.split(": ").pop()), 0), 280);
  }
  await page.selectOption("#choose-unit", "day");
  await go(page, page.click('h2:text("per day") + div g.c0 rect'), "Jobs");
  assert.equal((await rows(page, "1 job"))[0].split(" / ").slice(0, 4).join(" / "), `1 / ${NAME} / alice / ${PROJECT}`);

  await go(page, page.click("tbody a"), `Job 1: ${NAME}`);
  assert.equal(await tiles(page), "completed / 6.3% / 6.3% / 10 h / 160.00");
  assert.match((await rows(page, "Steps"))[0], /^1\.0 /);
  assert.match(await page.textContent(".advice"), /#SBATCH --mem=6G/);
});

test("the explorer divides usage by GPU type and by resource", async (t) => {
  const page = await signIn(t, "root");
  const shows = (title) => page.waitForSelector(`h2:text("${title}")`);
  await page.goto(`${site}/#/explorer?by=gpu_type&measure=gpu_hours`);
  await shows("GPU-hours by gpu_type");
  assert.deepEqual(await rows(page, "In the whole period"), ["a100 / 20 / 1", "h100 / 10 / 1", "(none) / 0 / 2"]);
  await page.click("tbody >> text=h100");
  await shows("GPU-hours by user");
  assert.deepEqual(await rows(page, "In the whole period"), ["carol / 10 / 1"]);
  await go(page, page.click("tbody td:last-child a"), "Jobs");
  assert.match((await rows(page, "1 job"))[0], /^3 /);
  await go(page, page.click("tbody a"), "Job 3");
  assert.equal(await page.textContent('dt:text("GPU type") + dd'), "a100=2,h100=1");

  await page.goto(`${site}/#/explorer?by=gpus&measure=gpu_hours`);
  await shows("GPU-hours by gpus");
  await page.click('tbody td:first-child >> text="3"');
  await shows("GPU-hours by user");
  assert.deepEqual(await rows(page, "In the whole period"), ["carol / 30 / 1"]);

  await page.goto(`${site}/#/explorer?by=resource&measure=cpu_eff`);
  await shows("Resource-hours by resource");
  assert.equal(await page.locator("#choose-measure option").count(), 5);
  await page.click("tbody >> text=license/matlab");
  await shows("Resource-hours by user");
  assert.deepEqual(await rows(page, "In the whole period"), ["carol / 20 / 1"]);
});

test("a project's page has its burn-down, spenders and statement, and its manager changes members", async (t) => {
  const page = await signIn(t, "mia");
  await tab(page, "Projects");
  await go(page, page.click("tbody a"), `Project ${PROJECT}`);
  assert.match(await tiles(page), /^760\.00 \/ 0\.00 \/ .* \/ 240$/);
  assert.deepEqual(await rows(page, "Who spent it"), ["alice / 160.00", "bob / 80.00"]);
  assert.equal((await rows(page, "Statement"))[1], `${day(3)} / usage / -80.00 / 760.00`);
  await page.waitForSelector("circle");
  assert.ok((await page.locator("circle title").allTextContents()).includes(`${day(4)}, balance: 840.00`));

  page.on("dialog", (dialog) => dialog.accept());
  await page.fill("#type-Add-member", "<b>new</b>");
  await page.keyboard.press("Enter");
  await page.waitForSelector('#members-trouble:has-text("Added <b>new</b>, whom the system does not know")');
  await page.click('[aria-label="Remove <b>new</b>"]');
  await page.waitForSelector('[aria-label="Remove <b>new</b>"]', { state: "detached" });
  assert.match(corehour(["project", "show", PROJECT, "--csv"]), /"alice,bob,mia"/);
});

test("fair share and waste", async (t) => {
  const page = await signIn(t, "root");
  await tab(page, "Fair share");
  assert.match((await rows(page, "Owned against delivered"))[0], /#co \/ 75% \/ 84% \/ /);
  await page.fill("#type-Explain", PROJECT);
  await page.keyboard.press("Enter");
  await page.waitForSelector("text=has a share of 75%");
  await tab(page, "Waste");
  assert.equal((await rows(page, "Who left"))[0], "alice / 150 / 600 / – / 2 cores, not 16\n6 GiB, not 64");
});

test("nodes, software and outside jobs", async (t) => {
  const page = await signIn(t, "root");
  await tab(page, "Nodes");
  assert.deepEqual(await rows(page, "Nodes"), ["n1 / 0.96 / 2 / 2", "login / 0.24 / 2 / 2"]);
  await go(page, page.click("tbody a"), "Software");
  assert.deepEqual(await rows(page, "Programs"), [`${PROGRAM} / 0.64 / 1 / 0 / 1 / 1`, "lmp / 0.32 / 1 / 0 / 1 / 1"]);
  await tab(page, "Outside jobs");
  assert.deepEqual(await rows(page, "Who computes"), ["bob / login / matlab / 0.16 / 1 / 0"]);
  await page.selectOption("#choose-accounts", "all");
  await page.waitForSelector("text=cron");
});

test("a manager sees the processes of their project's jobs, and no others", async (t) => {
  const page = await signIn(t, "mia");
  await tab(page, "Software");
  assert.deepEqual((await rows(page, "Programs")).map((row) => row.split(" / ")[0]), [PROGRAM, "lmp"]);
});

test("an auditor sees the whole site, and is offered no change", async (t) => {
  const page = await signIn(t, "ada"), refused = [];
  page.on("response", (response) => response.status() >= 400 && refused.push(response.url()));
  assert.equal(await page.textContent("#account span"), "ada, auditor");
  assert.equal(await page.textContent("h1"), "Overview");
  assert.equal(await tiles(page), "280 / 30 / 3 / 60 min / 46%");
  await Promise.all([page.waitForResponse(/agent-list/), tab(page, "Nodes")]);
  assert.deepEqual(await rows(page, "Nodes"), ["n1 / 0.96 / 2 / 2", "login / 0.24 / 2 / 2"]);
  await tab(page, "Projects");
  await go(page, page.click("tbody a"), `Project ${PROJECT}`);
  assert.deepEqual(await rows(page, "Who spent it"), ["alice / 160.00", "bob / 80.00"]);
  assert.equal(await page.locator('.card:has(h2:text("Members")) :is(button, input)').count(), 0);
  assert.deepEqual(refused, []);
});

test("a user sees their own on a phone, by keyboard, and by a link that was sent to them", async (t) => {
  const page = await signIn(t, "alice");
  await page.setViewportSize({ width: 360, height: 700 });
  await page.keyboard.press("Tab");
  for (const [name, title] of [["Overview", "Your usage"], ["Explorer"], ["My jobs"], ["Projects"], ["Fair share"], ["Waste"],
    ["Nodes"], ["Software"], ["Outside jobs"]]) {
    await page.keyboard.press("Tab");
    await go(page, page.keyboard.press("Enter"), title ?? name);
    assert.doesNotMatch(await page.textContent("main"), /bob|carol|chem|lmp|matlab|login/);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
  }
  await go(page, page.goto(`${site}/#/project?${new URLSearchParams({ name: PROJECT })}`), "Project");
  assert.deepEqual(await rows(page, "Who spent it"), ["alice / 160.00", "the others / 80.00"]);
  assert.equal(await page.locator("#type-Add-member").count(), 0);
  await go(page, page.goto(`${site}/#/job?id=2`), "Job 2");
  assert.match(await page.textContent("main"), /no such job that you may see/);
});

test("empty and error states, both themes, and signing out", async (t) => {
  const page = await signIn(t, "root");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.goto(`${site}/#/?since=2001-01-01&until=2001-02-01`);
  await page.click("text=Show all time");
  await page.waitForSelector(".tiles");
  await go(page, page.goto(`${site}/#/project?${new URLSearchParams({ name: PROJECT, since: "2001-01-01", until: "2001-02-01" })}`), "Project");
  await go(page, page.goto(`${site}/#/job?id=3`), "Job 3");
  assert.deepEqual((await rows(page, "Several clusters")).map((row) => row.split(" / ")[0]).sort(), ["default", "old"]);
  await go(page, page.goto(`${site}/#/waste?since=yesterday-ish`), "This view cannot be shown");
  assert.match(await page.textContent("[role=alert]"), /yesterday-ish/);
  await page.click("text=Sign out");
  await page.waitForSelector("text=corehour login");
});

test("a busy server is asked again, and an answer that broke off shows no figures", async (t) => {
  const page = await signIn(t, "root");
  const busy = { status: 503, headers: { "Retry-After": "0" }, json: { error: "the server is too busy" } };
  await page.route("**/api/v1/balance?*", (route) => route.fulfill(busy), { times: 2 });
  await tab(page, "Projects");
  assert.match(await page.textContent("main"), /chem/);
  await page.route("**/api/v1/report?*", (route) => route.fulfill({ body: '[\n{"jobs": 1},\n' }));
  await tab(page, "Waste", "This view cannot be shown");
  assert.match(await page.textContent("[role=alert]"), /answer broke off/);
});

test("another site's page cannot make a signed-in browser change anything", async (t) => {
  const page = await signIn(t, "root");
  const address = `${site}/api/v1/bank-deposit`;
  // Cookies do not tell ports apart, so this one is sent.
  const other = createServer((_, reply) => reply.setHeader("Content-Type", "text/html").end(
    `<form method=post action="${address}"><input name=project value=chem><input name=amount value=5><button>Go</button></form>`));
  await once(other.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    other.close();
    other.closeAllConnections();
  });
  page.removeAllListeners("request");
  await page.goto(`http://127.0.0.1:${other.address().port}`);
  await page.evaluate((target) => Promise.allSettled([{}, { "X-Requested-With": "x" }].map((headers) =>
    fetch(target, { method: "POST", credentials: "include", headers, body: new URLSearchParams("project=chem&amount=5") }))), address);
  const [answer] = await Promise.all([page.waitForResponse(address), page.click("button")]);
  assert.equal(answer.status(), 403);
  assert.equal(corehour(["balance", "chem", "--csv", "-n", "-o", "deposited"]), "0.000000");
});
