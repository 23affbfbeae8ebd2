import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runDev } from "../e2e/support.js";
import { launchChromium } from "./chromium.js";

test("the local stack's link signs in, under either name, and its key reaches no address", async () => {
  const folder = await mkdtemp(join(tmpdir(), "tickless-browser-"));
  const dev = runDev({ TICKLESS_DATA_DIR: folder });
  const browser = await launchChromium();
  const page = await browser.newPage();
  onTestFinished(async () => {
    await browser.close();
    dev.signalGroup("SIGINT");
    await dev.exitCode;
    await rm(folder, { recursive: true });
  });
  const { apiKey } = await dev.ready();
  const link = /Dashboard +(\S+)/.exec(dev.output)[1];
  const addresses: string[] = [];
  page.on("request", (request) => addresses.push(request.url().split("#")[0]));
  for (const address of [link, link.replace("127.0.0.1", "localhost")]) {
    await page.goto(address, { waitUntil: "commit" });
    await page.getByRole("heading", { name: "Overview" }).waitFor();
    addresses.push(page.url());
  }
  expect(addresses.join()).not.toContain(apiKey);
});
