import { describe, expect, test } from "vitest";
import { answer, SECOND } from "../support/scenario.js";
import { useBrowser } from "./site.js";

const start = useBrowser();

describe("a button says what will really happen", () => {
  test("Resume counts the held runs that it sends, skips and misses", async () => {
    const { go, press, text, create, ok, until, statuses } = await start({
      handler: answer(202, { "tickless-status": "running" }),
    });
    const skipping = await create({ every: "10s", end_at: "65s", overlap: "skip" });
    const expiring = await create({ run_at: "5s", expires_after_secs: 10 });
    await ok("POST", "/workflows/job/pause");
    await until(70 * SECOND);
    await go("/workflows/job");
    await press("Resume");
    expect(await text()).toMatch(/Resume, and send 1 of 7 held runs\?.*skips 5 runs.*records 1 run as missed/s);
    await press("Resume");
    await until(75 * SECOND);
    expect(await statuses(skipping.id)).toEqual(["running", ...Array(5).fill("skipped")]);
    expect(await statuses(expiring.id)).toEqual(["missed"]);
  });

  test("Run now queues no run that overlap would skip, and a one-off's retry is coming up", async () => {
    const { go, press, text, create, ok, until, statuses } = await start({ handler: answer(500) });
    const { id } = await create({ run_at: "1s", overlap: "skip", retry_delay_secs: 600 });
    await until(5 * SECOND);
    await go(`/schedules/${id}`);
    expect(await text("[aria-label='Coming up']")).toMatch(/retr/i);
    expect(await text()).not.toContain("No run is planned");
    await press("Run now");
    expect(await text()).toContain("none was queued");
    expect(await statuses(id)).toEqual(["pending"]);
    await ok("PATCH", `/schedules/${id}`, { overlap: "queue" });
    await press("Go back", "link");
    await press("Run now");
    expect(await text(".toast")).toContain("It starts when the earlier run has finished.");
  });

  test("cancelling and retrying a run are on record, as done in the dashboard", async () => {
    const { go, click, press, text, create, ok, until, history } = await start({ handler: answer(410) });
    const { id } = await create({ run_at: "1s" });
    await until(5 * SECOND);
    const [run] = await history(id);
    await go(`/executions/${run.id}`);
    await press("Retry");
    await click("Cancel");
    await press("Cancel execution");
    expect(await text(".notice")).toBe("Cancelled in the dashboard.");
    await ok("POST", "/executions/retry", { filter: { status: "cancelled" } });
    expect((await ok("GET", `/events?schedule_id=${id}`)).events).toMatchObject([
      { action: "retry_execution", execution_id: run.id, door: "api" },
      { action: "cancel_execution", execution_id: run.id, door: "dashboard", actor: { key_id: "root" } },
      { action: "retry_execution", execution_id: run.id, door: "dashboard" },
      { action: "create", execution_id: null },
    ]);
    await go(`/schedules/${id}`);
    expect(await text("#changes")).toMatch(/Cancelled a run\s+exe_\w+\s+by the root key, through the dashboard/);
  });

  test("Sign out ends the session for a copy of its cookie, and no other session", async () => {
    const { page, go, press, text, signIn } = await start();
    const context = page.context();
    const other = await context.cookies();
    await signIn();
    const copy = await context.cookies();
    await press("Sign out");
    for (const [cookies, title] of [
      [copy, "Sign in"],
      [other, "Overview"],
    ]) {
      await context.addCookies(cookies);
      await go("");
      expect(await text("h1")).toBe(title);
    }
  });
});
