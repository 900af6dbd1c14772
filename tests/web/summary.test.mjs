// The page of `summary` in real Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { open } from "./browser.mjs";

const folder = mkdtempSync(`${tmpdir()}/corehour-web-`);
process.on("exit", () => rmSync(folder, { recursive: true }));

const corehour = (...words) => execFileSync(process.env.COREHOUR,
  ["--config", "/dev/null", "--db", `${folder}/store.db`, "--tz", "UTC", ...words], { stdio: "pipe" });
const report = (year, by, fields) => JSON.parse(
  corehour("report", "--since", `${year}`, "--until", `${year + 1}`, "--by", by, "--fields", `${by},${fields}`, "--json"));
const whole = (value) => Math.round(value).toLocaleString("en");

test("it shows report's figures as text, fits a phone, and makes no change up", async (t) => {
  const name = "</script><img src=x onerror=alert(1)>";
  execFileSync(fileURLToPath(new URL("../helpers/make-two-years", import.meta.url)), ["1500", folder]);
  corehour("rate", "set", "--per-core-hour", "2", "--since", "2025");
  corehour("project", "import", `${folder}/projects.csv`, "--attributes", "department");
  corehour("project", "set", "climate", "--attr", `department=${name}`, "--correct");
  corehour("import", `${folder}/jobs.psv`);
  for (const line of readFileSync(`${folder}/capacity.args`, "utf8").trim().split("\n"))
    corehour("cluster", "set", "aurora", ...line.split(" "));
  for (const year of ["2025", "2026"]) corehour("summary", "--since", year, "--html", `${folder}/${year}.html`);
  corehour("summary", "--since", "2026", "--project", "climate", "--html", `${folder}/climate.html`);
  const page = await open(t, `file://${folder}/2026.html`);
  const column = (section, n) => page.locator(`#${section} tbody tr > :nth-child(${n})`).allTextContents();

  assert.equal(await page.title(), "Cluster usage in 2026");
  assert.deepEqual(await page.locator("h2").allTextContents(), ["Month by month", "Usage by department", "Usage by project",
    "GPU usage by project", "Usage by partition", "Utilisation", "Time in the queue", "Job sizes", "Efficiency and cost"]);
  const [now, before] = [2026, 2025].map((year) => report(year, "project.department", "core_hours"));
  const names = now.map((row) => row["project.department"]);
  assert.ok(names.includes(name));
  assert.deepEqual(await column("department", 1), names);
  assert.deepEqual(await column("department", 3), now.map((row) => whole(row.core_hours)));
  assert.deepEqual(await column("department", 4),
    names.map((each) => whole(before.find((row) => row["project.department"] === each).core_hours)));
  assert.equal(await page.locator("img").count(), 0);

  // The H100s came in 2026, so their utilisation in 2025 is unknown, and not 0.
  const h100 = report(2026, "gpu_type", "gpu_utilisation").find((row) => row.gpu_type === "h100");
  assert.deepEqual((await page.locator("#gpu_type tr", { hasText: "h100" }).locator("td").allTextContents()).slice(1, 4),
    [`${(100 * h100.gpu_utilisation).toFixed(1)}%`, "–", ""]);

  const months = report(2026, "month", "core_hours").map((row) => row.core_hours);
  const heights = await page.locator("#trend figure").first().locator("rect.current")
    .evaluateAll((marks) => marks.map((mark) => mark.getBoundingClientRect().height));
  assert.equal(heights.length, 12);
  heights.forEach((height, i) => assert.ok(Math.abs(height - (months[i] / months[0]) * heights[0]) < 0.5));

  await page.setViewportSize({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.setViewportSize({ width: 688, height: 1000 }); // A4, less the margins
  await page.emulateMedia({ media: "print", colorScheme: "dark" });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 688);
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor), "rgb(255, 255, 255)");

  await page.goto(`file://${folder}/2025.html`);
  assert.match(await page.locator("#notes").textContent(), /The period before is not stored/);
  assert.equal(await page.locator(".previous, small").count(), 0);
  assert.doesNotMatch(await page.locator("main").textContent(), /Change|NaN|undefined|null/);

  await page.goto(`file://${folder}/climate.html`);
  assert.equal(await page.title(), "Project climate: Cluster usage in 2026");
  assert.match((await column("user", 1))[0], /^clima\d+$/);
});
