import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium, type Page } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function launchChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!executablePath) throw new Error(`The browser tests need one of ${NAMES.join(", ")} on PATH.`);
  // Playwright turns that cache off, which would hide what Back really shows.
  return chromium.launch({ executablePath, args: QUIET, ignoreDefaultArgs: ["--disable-back-forward-cache"] });
}

/** What axe finds serious or critical, and a page wider than its window. */
export async function findFaults(page: Page) {
  await page.evaluate(`globalThis.axe || eval(${JSON.stringify(axe.source)}), undefined`);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
  const faults = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
  const overflow = await page.evaluate<number>("document.documentElement.scrollWidth - innerWidth");
  return overflow > 0 ? [...faults, `${overflow}px wider than the window`] : faults;
}
