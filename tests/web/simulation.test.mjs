// The page of `share simulate` in real Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { open } from "./browser.mjs";

const folder = mkdtempSync(`${tmpdir()}/corehour-web-`);
process.on("exit", () => rmSync(folder, { recursive: true }));

test("it charts each policy, agrees with the table, and shows names as text", async (t) => {
  const name = "</script><img src=x onerror=alert(1)>";
  const input = `[cluster]\nnodes = 8\ndays = 30\n[group ${name}]\nshare = 1\n[group B]\nshare = 3\n`;
  const words = ["--config", "/dev/null", "share", "simulate", "-", "--json", "--html", `${folder}/page.html`];
  const rows = JSON.parse(execFileSync(process.env.COREHOUR, words, { input }));
  const page = await open(t, `file://${folder}/page.html`);

  await page.waitForSelector("#charts figure:nth-child(3) path", { state: "attached" });
  assert.equal(await page.locator("#charts path").count(), 6);
  assert.equal(await page.locator("#bars progress").count(), 20);
  assert.deepEqual(await page.locator("#details tbody td:nth-child(4)").allTextContents(),
    rows.filter((row) => row.name !== "(all)").map((row) => row.delivered.toFixed(1)));
  assert.equal(await page.locator("#details tbody td:nth-child(2)").first().textContent(), name);
  assert.equal(await page.locator("img").count(), 0);

  await page.setViewportSize({ width: 380, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
});
