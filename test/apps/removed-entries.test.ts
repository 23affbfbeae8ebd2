import { describe, expect, it } from "vitest";
import { DAY, HOUR, isoAt, MINUTE, SECOND } from "../support/scenario.js";
import { NOTHING, setUp } from "./support.js";

const eachMinute = { cron: "* * * * *" };

describe.each([
  ["an entry", [{ id: "report" }]],
  ["an entry with its whole workflow", []],
])("%s that vanishes", (_name, without) => {
  it("is cancelled, and returns as the same schedule, with its history and a record of the gap", async () => {
    const { declare, deploy, read, until, statuses, ok } = await setUp();
    await declare(eachMinute);
    const { id } = await read("wf_report");
    await until(70 * SECOND);
    expect(await deploy(without)).toEqual({ ...NOTHING, deleted: ["wf_report"] });
    expect(await deploy(without)).toEqual(NOTHING);
    await until(190 * SECOND);
    expect([(await read(id)).status, await statuses(id)]).toEqual(["cancelled", ["success"]]);
    expect((await ok("GET", "/apps/shop")).schedules).toEqual([]);

    const changed = { cron: "*/2 * * * *", params: { v: 2 } };
    expect(await declare(changed, { query: "?dry_run=true" })).toEqual({ ...NOTHING, created: ["wf_report"] });
    expect(await declare(changed)).toEqual({ ...NOTHING, created: ["wf_report"] });
    expect(await read("wf_report")).toMatchObject({ id, app: "shop", ...changed, next_run_at: isoAt(4 * MINUTE) });
    await until(250 * SECOND);
    expect(await statuses(id)).toEqual(["success", "missed", "success"]);
  });

  it("returns with its pause, which ends when it was to end", async () => {
    const { declare, deploy, read, until, statuses, ok } = await setUp();
    await declare(eachMinute);
    const paused = await ok("POST", "/schedules/wf_report/pause", { until: isoAt(150 * SECOND), reason: "Incident" });
    await deploy(without);
    await declare(eachMinute);
    expect(await read("wf_report")).toEqual(paused);
    await until(190 * SECOND);
    expect(await statuses("wf_report")).toEqual(["success"]);
  });

  it("returns to a workflow that is still paused", async () => {
    const { declare, deploy, until, site, ok } = await setUp();
    await declare(eachMinute);
    await ok("POST", "/workflows/report/pause");
    await deploy(without);
    await declare(eachMinute);
    await until(70 * SECOND);
    expect(await ok("GET", "/workflows/report")).toMatchObject({ app: "shop", paused: true });
    expect(site.requests).toEqual([]);
  });
});

describe("an entry that returns", () => {
  it("is active if its pause has ended meanwhile", async () => {
    const { declare, read, until, ok } = await setUp();
    await declare(eachMinute);
    await ok("POST", "/schedules/wf_report/pause", { until: isoAt(30 * SECOND) });
    await declare([]);
    await until(70 * SECOND);
    await declare(eachMinute);
    expect(await read("wf_report")).toMatchObject({ status: "pending", next_run_at: isoAt(2 * MINUTE) });
  });

  it("keeps a pause as its own, and a one-off's run that the pause held", async () => {
    const { declare, until, ok, site } = await setUp();
    site.respond(() => new Response(null, { status: 503 }));
    await declare({ run_at: "5s" });
    await until(7 * SECOND);
    await ok("POST", "/schedules/wf_report/pause");
    await declare([]);
    await declare({ run_at: "5s" });
    const bulk = await ok("POST", "/schedules/bulk", { action: "resume", filter: { workflow_id: "report" } });
    expect(bulk).toMatchObject({ count: 0, left_paused: 1 });
    await ok("POST", "/schedules/wf_report/resume");
    await until(20 * SECOND);
    expect(site.requests).toHaveLength(2);
  });

  it.each([
    ["all of them", null, [{ scheduled_for: isoAt(MINUTE), missed_count: 3, missed_until: isoAt(3 * MINUTE) }]],
    ["but not one that was skipped", ["skip", {}], [{ scheduled_for: isoAt(2 * MINUTE), missed_count: 2 }]],
    ["from the end of its pause", ["pause", { until: "3m" }], [{ scheduled_for: isoAt(3 * MINUTE), missed_count: 1 }]],
    ["but none while it was paused", ["pause", {}], []],
  ])("has the occurrences of its absence on record as missed, %s", async (_, call, missed) => {
    const { declare, until, ok, history } = await setUp({ ticks: false });
    await declare(eachMinute);
    if (call) await ok("POST", `/schedules/wf_report/${call[0]}`, call[1]);
    await declare([]);
    await until(190 * SECOND);
    await declare(eachMinute);
    expect(await history("wf_report")).toMatchObject(missed.map((row) => ({ ...row, status: "missed" })));
  });

  it("goes on with a retry that its removal cancelled, at the retry's own time", async () => {
    const { declare, deploy, until, site, history } = await setUp();
    const entry = { every: "5s", max_runs: 1, retry_delay_secs: 30 };
    site.respond(() => new Response(null, { status: 503 }));
    await declare(entry);
    await until(7 * SECOND);
    await deploy([]);
    site.respond(() => new Response());
    await until(20 * SECOND);
    await declare(entry);
    await until(30 * SECOND);
    expect(await history("wf_report")).toMatchObject([{ status: "pending", error: "HTTP 503" }]);
    await until(MINUTE);
    expect(await history("wf_report")).toMatchObject([{ status: "success", attempts: [{}, {}] }]);
  });

  it("neither repeats nor loses a run", async () => {
    const { declare, until, site } = await setUp();
    const entries = (movedTo) => [
      { id: "done", run_at: "10s" },
      { id: "used_up", every: "20s", max_runs: 1 },
      { id: "due", run_at: "50s" },
      { id: "ahead", run_at: "100s" },
      { id: "moved", run_at: isoAt(movedTo) },
    ];
    await declare(entries(HOUR));
    await until(30 * SECOND);
    await declare([]);
    await until(MINUTE);
    await declare(entries(-HOUR));
    await until(3 * MINUTE);
    const sent = site.requests.map(({ json }) => json.data.schedule_key.replace("wf_report__", ""));
    expect(sent).toEqual(["done", "used_up", "due", "ahead"]);
  });

  it("is new once retention has deleted it, which counts from the removal", async () => {
    const { declare, read, world, until } = await setUp({ env: { TICKLESS_RETENTION_DAYS: "2" }, ticks: false });
    await declare({ run_at: isoAt(-DAY) });
    const { id } = await read("wf_report");
    await until(3 * DAY);
    await declare([]);
    await until(4 * DAY).then(() => world.tick());
    expect((await read(id)).status).toBe("cancelled");
    await until(6 * DAY).then(() => world.tick());
    await declare({ run_at: isoAt(-DAY) });
    expect((await read("wf_report")).id).not.toBe(id);
  });

  it("does not take a key that another app has been given since", async () => {
    const { deploy, put } = await setUp();
    const workflows = [{ id: "a", schedule: { id: "b", ...eachMinute } }];
    await deploy(workflows);
    await deploy([]);
    await deploy([{ id: "a__b", schedule: eachMinute }], { app: "other" });
    expect(await put(workflows)).toMatchObject({ status: 409, body: { detail: expect.stringContaining('"other"') } });
  });
});

it("deleting an app deletes its paused workflows too", async () => {
  const { declare, ok, world } = await setUp();
  await declare(eachMinute);
  await ok("POST", "/workflows/report/pause");
  await ok("DELETE", "/apps/shop");
  expect((await world.api("GET", "/workflows/report")).status).toBe(404);
});
