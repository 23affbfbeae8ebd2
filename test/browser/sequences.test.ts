import { expect, test } from "vitest";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { SECOND } from "../support/scenario.js";
import { findFaults } from "./chromium.js";
import { useBrowser } from "./site.js";

const start = useBrowser();

test("the timeline shows a sequence's steps, and ends a sleep, sends a signal and retries from a failed step", async () => {
  const site = await start();
  const { page, world, job, text } = site;
  const done = [];
  const name = "<b>settle in</b> & wait?";
  const workflow = defineWorkflow({
    id: "job",
    async run({ step }) {
      await step.run("welcome", () => done.push("welcome") && { sent: true });
      await step.sleep(name, "2d");
      const got = await step.waitFor("teammate", { signal: ["invited", "paid"], timeout: "5d" });
      await step.run("follow up", () => {
        if (done.push(got) === 2) throw new Error("The mail server is down.");
      });
    },
  });
  const app = serve({ workflows: [workflow], secret: job.secret, autoSync: false, onError() {} });
  job.respond(({ url, method, headers, text }) => app(new Request(url, { method, headers, body: text })));
  const { id } = await site.create({ run_at: "1s", max_retries: 0 });
  await site.until(SECOND);
  const path = `/executions/${(await site.history(id))[0].id}`;
  async function look() {
    await world.advance(2 * SECOND);
    await site.go(path);
    for (const [colorScheme, width] of [
      ["light", 1360],
      ["dark", 360],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 900 });
      expect(await findFaults(page)).toEqual([]);
    }
    return (await text(".timeline")).replace(/\s+/g, " ");
  }

  expect(await look()).toMatch(/^welcome done .* <b>settle in<\/b> & wait\? sleeping until Mar 3.* in 2/i);
  await site.click("End sleep now");
  await site.press("Go on now");
  expect(await look()).toMatch(/slept .* teammate waiting for invited or paid until Mar 6/i);

  await site.press("Send a signal", "link");
  await page.getByLabel("Name").fill("paid");
  await page.getByLabel("Data").fill("{plan: pro}");
  await site.click("Send signal");
  await expect.poll(() => text("#data-note")).toContain("Data is not JSON");
  await page.getByLabel("Data").fill('{"plan": "pro"}');
  await site.press("Send signal");
  expect(await text(".toast")).toBe("Signal sent.");
  expect(await look()).toMatch(/teammate got paid .* follow up failed .* The mail server is down\./i);

  await site.press("Retry from this step");
  expect(await look()).toMatch(/follow up done/i);
  const paid = { signal: "paid", data: { plan: "pro" } };
  expect(done).toEqual(["welcome", paid, paid]);
});
