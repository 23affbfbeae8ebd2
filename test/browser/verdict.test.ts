import { describe, expect, test } from "vitest";
import { answer, HOUR, MINUTE, SECOND } from "../support/scenario.js";
import { useBrowser } from "./site.js";

const start = useBrowser();
const RUNNING = answer(202, { "tickless-status": "running" });

describe("the overview judges a workflow by its latest answers", () => {
  test("a pause, Retry all failed and the passing of a day do not make a failing endpoint look well", async () => {
    const site = await start({ handler: answer(500, {}, "broken"), ticks: false });
    const { go, click, press, text, create, ok, until, job } = site;
    const verdict = () => go("").then(() => text());
    const { id } = await create({ cron: "0 0 1 1 *", max_retries: 1 });
    await ok("POST", `/schedules/${id}/trigger`);
    await until(2 * SECOND);
    await go(`/schedules/${id}`);
    await press("Pause");
    expect(await verdict()).toMatch(/1 workflow failing, 1 run paused after failing.*HTTP 500: broken/s);

    await ok("POST", `/schedules/${id}/resume`);
    await until(MINUTE);
    await go("/workflows");
    await click("Retry all failed");
    await press("Retry them");
    expect(await text("tbody tr")).toMatch(/HTTP 500: broken.*pending/s);
    expect(await verdict()).toContain("1 workflow failing, 1 run being retried");

    await until(40 * MINUTE);
    await ok("POST", `/schedules/${id}/trigger`);
    await until(24 * HOUR + 22 * MINUTE);
    await site.signIn();
    expect(await verdict()).toContain("1 workflow failing, 1 run failed");
    await until(30 * HOUR);
    expect(await verdict()).toMatch(/1 workflow failing\s/);

    job.respond(answer(200));
    await ok("POST", `/schedules/${id}/trigger`);
    await until(30 * HOUR + MINUTE);
    expect(await verdict()).not.toContain("failing");
  });

  test("a long job that has recovered is well, and an open page notices a failure or says that it cannot", async () => {
    const { page, go, text, create, until, job, callBack } = await start({ handler: answer(500) });
    await create({ run_at: "1s" });
    await create({ cron: "0 0 1 1 *" });
    await until(2 * SECOND);
    job.respond(RUNNING);
    await until(MINUTE);
    await go("/executions");
    expect(await text("tbody")).not.toContain("HTTP 500");
    await go("");
    expect(await text()).toContain("All is well");

    await callBack(job.requests[1], { status: "success" });
    await page.clock.install();
    await go("");
    await page.clock.fastForward(6 * MINUTE);
    await expect.poll(() => text("[data-refresh]")).toBe("Idle");
    expect(await text()).not.toContain("All is well");
    await page.keyboard.press("Shift");
    await expect.poll(() => page.clock.fastForward(SECOND).then(() => text())).toContain("All is well");

    job.respond(answer(410));
    await create({ run_at: "1s" });
    await until(MINUTE + 5 * SECOND);
    await page.clock.fastForward(30 * SECOND);
    await expect.poll(() => text()).toContain("1 workflow failing");
    expect(await text("[data-refresh]")).toBe("Live");
  });

  test("each count opens a list of that many rows, and a retrying run shows its error", async () => {
    const { page, go, text, create, createMany, ok, until, job, outage } = await start();
    await create({ every: "1m", end_at: "5m" });
    const restore = outage();
    await until(4 * MINUTE + 30 * SECOND);
    restore();
    await until(6 * MINUTE);
    job.respond(answer(500, {}, "broken"));
    await createMany(3, { run_at: "1s", max_retries: 0 });
    await createMany(2, { run_at: "1s", retry_delay_secs: 3600 });
    const blocked = await create({
      every: "10s",
      end_at: "35s",
      overlap: "skip",
      max_retries: 1,
      retry_delay_secs: 3600,
    });
    await createMany(5, { run_at: "20s", jitter_secs: 3600 });
    const skippedOnRequest = await create({ run_at: "5s" });
    await ok("POST", `/schedules/${skippedOnRequest.id}/skip`);
    await until(6 * MINUTE + 40 * SECOND);
    await ok("POST", `/schedules/${blocked.id}/pause`);
    await ok("POST", "/workflows/job/pause");
    await createMany(4, { run_at: "1s" });
    await until(6 * MINUTE + 45 * SECOND);

    await go("");
    const links = await page
      .locator(".notice a[href*=only]")
      .evaluateAll((all) => all.map(({ href, textContent }) => ({ href, textContent })));
    const opened = [];
    for (const { href, textContent } of links) {
      await page.goto(href);
      opened.push([textContent.replace(/, standing for \d runs/, ""), await page.locator("tbody tr").count()]);
      if (textContent.includes("retrying")) expect(await text("tbody tr")).toContain("HTTP 500: broken");
    }
    expect(opened).toEqual([
      ["2 retrying", 2],
      ["1 paused after failing", 1],
      ["3 failed", 3],
      ["1 missed", 1],
      ["2 skipped", 2],
      ["See which", 4],
    ]);
    await go("/schedules");
    expect(await text("tbody")).toMatch(/retrying.{1,20}HTTP 500: broken/s);
  });
});
