import { describe, expect, it } from "vitest";
import { SECRET, secretOf } from "../sdk/support.js";
import { DAY, HOUR, isoAt, MINUTE, SECOND, verify } from "../support/scenario.js";
import { NOTHING, setUp } from "./support.js";

const hourly = { cron: "0 * * * *" };

describe("a sync", () => {
  it("creates workflows and schedules that fire, signed with the app's secret", async () => {
    const { deploy, site, until, read, ok } = await setUp();
    const entries = [
      { id: "a_1", cron: "30 0 0 * * *", params: { n: 1 } },
      { id: "b", every: "1d" },
    ];
    const result = await deploy([
      { id: "daily_report", schedule: entries },
      { id: "one", schedule: hourly },
      { id: "idle" },
    ]);
    expect(result).toEqual({ ...NOTHING, created: ["wf_daily_report__a_1", "wf_daily_report__b", "wf_one"] });
    expect(await read("wf_one")).toMatchObject({ app: "shop", timezone: "UTC", next_run_at: isoAt(HOUR) });
    await until(MINUTE);
    expect(site.requests.map((request) => verify(SECRET, request).data)).toMatchObject([
      { schedule_key: "wf_daily_report__a_1", params: { n: 1 }, scheduled_for: isoAt(30 * SECOND) },
    ]);
    const app = { id: "shop", url: site.url, workflows: ["daily_report", "idle", "one"], schedules: result.created };
    expect(await ok("GET", "/apps")).toMatchObject({ apps: [app], total: 1 });
    expect(JSON.stringify(await ok("GET", "/apps/shop"))).not.toContain("whsec_");
  });

  it("recomputes the next fire for a new timing only, and cancels an entry that is gone", async () => {
    const { declare, read, until } = await setUp({ env: { TICKLESS_DEFAULT_TIMEZONE: "Asia/Tokyo" } });
    await declare({ every: "1h" });
    const { id } = await read("wf_report");
    await until(2 * MINUTE);
    expect(await declare({ every: "1h", params: { v: 2 } })).toEqual({ ...NOTHING, updated: ["wf_report"] });
    expect(await read(id)).toMatchObject({ params: { v: 2 }, next_run_at: isoAt(HOUR) });
    await declare({ cron: "0 12 * * *" });
    expect(await read(id)).toMatchObject({ params: {}, timezone: "Asia/Tokyo", next_run_at: isoAt(3 * HOUR) });
    await declare({ cron: "0 12 * * *", timezone: "UTC" });
    expect(await read(id)).toMatchObject({ next_run_at: isoAt(12 * HOUR) });
    expect(await declare([])).toEqual({ ...NOTHING, deleted: ["wf_report"] });
    expect(await read(id)).toMatchObject({ status: "cancelled", app: null });
  });

  it("keeps pauses and history, and a resume has no backlog", async () => {
    const { declare, deploy, ok, read, until, statuses } = await setUp();
    await declare({ cron: "* * * * *" });
    await until(MINUTE + SECOND);
    await ok("POST", "/schedules/wf_report/pause");
    await ok("POST", "/workflows/report/pause");
    await deploy([{ id: "report", timeout_secs: 5, schedule: { cron: "*/2 * * * *" } }]);
    await until(5 * MINUTE);
    expect(await read("wf_report")).toMatchObject({ status: "paused", cron: "*/2 * * * *", next_run_at: null });
    expect(await ok("GET", "/workflows/report")).toMatchObject({ paused: true, timeout_secs: 5 });
    await ok("POST", "/workflows/report/resume");
    expect(await ok("POST", "/schedules/wf_report/resume")).toMatchObject({ next_run_at: isoAt(6 * MINUTE) });
    expect(await statuses("wf_report")).toEqual(["success"]);
  });

  it("accepts a one-off that is past, and never fires one twice", async () => {
    const { declare, read, until, site } = await setUp();
    const entries = [
      { id: "past", run_at: isoAt(-DAY) },
      { id: "soon", run_at: "10s" },
    ];
    await declare(entries);
    await until(MINUTE);
    expect((await declare(entries)).unchanged).toHaveLength(2);
    await declare(entries.map((entry) => ({ ...entry, label: "New" })));
    await until(3 * MINUTE);
    expect(site.requests.map(({ json }) => json.data.schedule_key)).toEqual(["wf_report__soon"]);
    expect(await read("wf_report__past")).toMatchObject({ status: "completed", label: "New" });
  });

  it("only reads when nothing has changed, or for a dry run", async () => {
    const { deploy, world, until } = await setUp({ ticks: false });
    const workflows = [{ id: "report", headers: { b: "1", a: "2" }, schedule: { ...hourly, params: { b: 1, a: 2 } } }];
    await deploy(workflows, { deployed_at: isoAt(0) });
    await until(MINUTE);
    const versions = () =>
      world.sql(`select xmin::text from tickless.schedules union all select xmin::text from tickless.workflows`);
    const before = await versions();
    async function callsOf(...args: Parameters<typeof deploy>) {
      const count = world.calls.length;
      return [await deploy(...args), world.calls.slice(count).map(({ service }) => service)];
    }
    const unchanged = { ...NOTHING, unchanged: ["wf_report"] };
    expect(await callsOf(workflows, { deployed_at: isoAt(0) })).toEqual([unchanged, ["postgres"]]);
    expect(await callsOf(workflows)).toEqual([unchanged, ["postgres", "postgres"]]);
    expect(await callsOf([], { query: "?dry_run=true" })).toEqual([
      { ...NOTHING, deleted: ["wf_report"] },
      ["postgres"],
    ]);
    expect(await versions()).toEqual(before);
  });

  it("refuses an older build unless it is forced", async () => {
    const { declare, put, read } = await setUp();
    await declare(hourly, { deployed_at: isoAt(-HOUR) });
    await declare(hourly, { deployed_at: isoAt(0) });
    expect(await put([], { deployed_at: isoAt(-MINUTE) })).toMatchObject({
      status: 409,
      body: { code: "stale_deployment" },
    });
    await declare({ cron: "5 * * * *" }, { deployed_at: isoAt(-MINUTE), query: "?force=true" });
    expect((await read("wf_report")).cron).toBe("5 * * * *");
  });

  it("signs with both secrets after a change, and follows a new address or header", async () => {
    const { declare, deploy, world, until } = await setUp();
    await declare({ run_at: "10s" });
    const moved = world.consumer();
    const changed = { url: moved.url, secret: secretOf("b") };
    await declare({ run_at: "10s" }, changed);
    for (const token of ["old", "new"])
      await deploy([{ id: "report", headers: { token }, schedule: { run_at: "10s" } }], changed);
    await until(MINUTE);
    for (const secret of [SECRET, secretOf("b")]) expect(verify(secret, moved.requests[0]).type).toBe("schedule.fired");
    expect(moved.requests[0].headers.token).toBe("new");
  });

  it("leaves schedules made through the API alone, and keeps the workflow that they use", async () => {
    const { deploy, create, read, ok, world } = await setUp();
    await deploy([{ id: "report", schedule: hourly }, { id: "unused" }]);
    const made = await create({ workflow_id: "report", ...hourly });
    await deploy([]);
    expect(await read(made.id)).toEqual(made);
    expect(await ok("GET", "/workflows/report")).toMatchObject({ app: null });
    expect((await world.api("GET", "/workflows/unused")).status).toBe(404);

    await deploy([{ id: "report", schedule: hourly }]);
    expect(await ok("GET", "/workflows/report")).toMatchObject({ app: "shop" });
    await ok("DELETE", "/apps/shop");
    expect((await ok("GET", "/schedules")).schedules).toEqual([made]);
    for (const method of ["GET", "DELETE"]) expect((await world.api(method, "/apps/shop")).status).toBe(404);
  });

  it("takes no workflow or key that is another's", async () => {
    const { deploy, put, ok } = await setUp();
    await deploy([{ id: "a__b", schedule: hourly }], { app: "other" });
    for (const [workflow, words] of [
      [{ id: "a__b" }, 'belongs to the app "other"'],
      [{ id: "job" }, "made through the API"],
      [{ id: "a", schedule: { id: "b", ...hourly } }, 'key "wf_a__b"'],
    ]) {
      expect(await put([{ id: "fine" }, workflow])).toMatchObject({
        status: 409,
        body: { detail: expect.stringContaining(words) },
      });
    }
    expect((await ok("GET", "/workflows")).total).toBe(2);
    await ok("PATCH", "/workflows/job", { secret: SECRET });
    await deploy([{ id: "job" }]);
    expect((await ok("GET", "/workflows/job")).app).toBe("shop");
  });

  it("lets a declared schedule be triggered, but not edited or deleted", async () => {
    const { declare, world } = await setUp();
    await declare(hourly);
    expect((await world.api("POST", "/schedules/wf_report/trigger")).status).toBe(202);
    for (const [method, end] of [
      ["PATCH", ""],
      ["DELETE", ""],
      ["DELETE", "/hard"],
    ]) {
      expect((await world.api(method, `/schedules/wf_report${end}`)).body.code).toBe("declared_schedule");
    }
  });

  it("names the field at fault, and changes nothing", async () => {
    const { declare, put, ok } = await setUp();
    await declare(hourly);
    const before = await ok("GET", "/schedules");
    const w = (schedule, id = "w") => ({ id, schedule });
    for (const [field, workflows, rest] of [
      ["workflows[1].schedule[0].cron", [w(hourly, "fine"), w({ cron: "61 * * * *" })]],
      ["workflows[0].schedule[0].inputData", [w({ ...hourly, inputData: {} })]],
      ["workflows[0].schedule[1].id", [w([{ id: "a", ...hourly }, hourly])]],
      [
        "workflows[0].schedule[1].id",
        [
          w([
            { id: "a", ...hourly },
            { id: "a ", ...hourly },
          ]),
        ],
      ],
      ["workflows[1].schedule[0].id", [w(hourly, "w__a"), w({ id: "a", ...hourly })]],
      ["workflows[1].id", [w(null), w(null)]],
      ["workflows[0].timeout_secs", [{ id: "w", timeout_secs: 86_400 }]],
      ["workflows", Array.from({ length: 1001 }, () => ({}))],
      ["workflows", undefined],
      ["secret", [], { secret: undefined }],
      ["url", [], { url: "nowhere" }],
      ["deployed_at", [], { deployed_at: isoAt(DAY) }],
      ["deployed_at", [], { deployed_at: "2027-02-01 08:00" }],
      ["app", [], { app: "a%2Fb" }],
    ]) {
      expect(await put(workflows, rest), field).toMatchObject({ status: 400, body: { field } });
    }
    expect(await ok("GET", "/schedules")).toEqual(before);
  });

  it("needs an unscoped key that may write workflows", async () => {
    const { put, ok, world } = await setUp();
    const keyFor = async (fields) => (await ok("POST", "/keys", { name: "k", ...fields })).key;
    const key = await keyFor({ permissions: ["schedules:read", "schedules:write"], tenant_id: "t" });
    expect((await put([], { key })).status).toBe(403);
    expect((await put([], { key: await keyFor({ permissions: ["workflows:write"] }) })).status).toBe(200);
    for (const [method, path] of [
      ["GET", "/apps"],
      ["GET", "/apps/shop"],
      ["DELETE", "/apps/shop"],
    ]) {
      expect((await world.api(method, path, undefined, { key })).status).toBe(403);
    }
  });
});
