import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { occurrencesBetween, resolveCalendar } from "../../src/calendar/index.js";
import { pinTiming } from "../../src/calendar/input/pin.js";
import { DAY, HOUR, isoAt, MINUTE, SECOND, START, scenario, verify } from "../support/scenario.js";
import { createWorld } from "../support/world.js";
import { commandLine } from "./support.js";

const all = async (world) => (await world.api("GET", "/schedules?limit=500")).body.schedules.reverse();

/** Exports from one world, and opens an empty one with other secrets at a later time. */
async function move(source, offsetMs) {
  const { out } = await commandLine(source)("export");
  await source.close();
  const env = { TICKLESS_SECRET: "another-secret-0123456789abcdef0123456789" };
  const world = await createWorld({ start: isoAt(offsetMs), env });
  return { world, cli: commandLine(world, { files: { "export.json": out } }) };
}

describe("export and import", () => {
  it("restore every kind of timing with the same next run, and a repeat adds nothing", async () => {
    const { world: source, create, until, ok } = await scenario();
    await until(7 * MINUTE + 3 * SECOND);
    const content = { params: JSON.parse('{"__proto__":{"a":null},"t":"\\u009b😀"}'), label: "L", tenant_id: "t" };
    for (const fields of [
      { run_at: "3h", ...content, overlap: "queue", priority: 4 },
      { run_at: "23:00", timezone: "Asia/Tokyo" },
      { every: "100m", end_at: "30d" },
      { frequency: "weekly", timezone: "America/Los_Angeles" },
      { frequency: "monthly", run_at: "2d" },
      { cron: "0 9 * * *", start_at: "3d", key: "named" },
      { every: "1h", paused: true },
    ]) {
      await create(fields);
    }
    await ok("DELETE", `/schedules/${(await create({ every: "1h" })).id}`);
    const before = (await all(source)).slice(0, -1);

    const { world, cli } = await move(source, HOUR);
    expect((await cli("import", "export.json", "--dry-run")).out).toContain("would create 7 schedules");
    expect(await all(world)).toEqual([]);
    expect((await cli("import", "export.json")).code).toBe(0);
    const kept = ({ next_run_at, status, params, label, tenant_id, overlap, priority }) =>
      JSON.stringify({ next_run_at, status, params, label, tenant_id, overlap, priority });
    expect((await all(world)).map(kept)).toEqual(before.map(kept));
    expect((await cli("import", "export.json")).out).toContain("Created 0 schedules; 7 already there");
    expect(await all(world)).toHaveLength(7);
  });

  it("restore secrets, headers, a held workflow and what is left of max_runs, and revive nothing", async () => {
    const {
      world: source,
      job,
      create,
      until,
      ok,
      addWorkflow,
    } = await scenario({
      workflow: { headers: { "X-Token": "hidden" }, timeout_secs: 5 },
    });
    await addWorkflow("held");
    await ok("POST", "/workflows/held/pause");
    await create({ every: "10s", max_runs: 5 });
    await create({ run_at: "27s", key: "overdue" });
    await until(25 * SECOND);

    const { world, cli } = await move(source, 28 * SECOND);
    const consumer = world.consumer();
    expect((await cli("import", "export.json")).out).toMatch(/overdue +Was due at 2027-03-01T00:00:27Z/);
    await world.advance(2 * MINUTE);
    expect(consumer.requests.map(({ at }) => (at - START) / 1000)).toEqual([30, 40, 50]);
    expect(consumer.requests[0].headers["x-token"]).toBe("hidden");
    expect(verify(job.secret, consumer.requests[0]).type).toBe("schedule.fired");
    expect((await world.api("GET", "/workflows/held")).body.paused).toBe(true);

    await cli("resume", "overdue");
    await world.api("POST", "/workflows/held/resume");
    await world.advance(MINUTE);
    expect((await cli("import", "export.json")).out).toContain("Created 0 schedules");
    await world.advance(MINUTE);
    expect(consumer.requests.slice(3).map(({ json }) => json.data.schedule_key)).toEqual(["overdue"]);
    expect((await world.api("GET", "/workflows/held")).body.paused).toBe(false);
  });

  it("restore whose each pause is, and a snooze that a pause holds", async () => {
    const { world: source, create, ok } = await scenario({ ticks: false });
    for (const key of ["own", "suspended"]) await create({ key, every: "1d", tenant_id: "t" });
    await ok("POST", "/schedules/own/snooze", { until: "5h" });
    await ok("POST", "/schedules/own/pause");
    await ok("POST", "/schedules/bulk", { action: "pause", filter: { tenant_id: "t" }, reason: "Unpaid" });

    const { world, cli } = await move(source, HOUR);
    await cli("import", "export.json");
    expect(await all(world)).toMatchObject([
      { status: "paused", paused_in_bulk: false, paused_until: null, snoozed_until: isoAt(5 * HOUR) },
      { status: "paused", paused_in_bulk: true, pause_reason: "Unpaid" },
    ]);
  });

  it("restore a paused one-off whose time has passed, with its time and the end of its pause", async () => {
    const { world: source, create, ok } = await scenario({ ticks: false });
    await create({ key: "k", run_at: "10m" });
    await ok("POST", "/schedules/k/pause", { until: isoAt(HOUR + MINUTE), reason: "Away" });

    const { world, cli } = await move(source, HOUR);
    const consumer = world.consumer();
    expect((await cli("import", "export.json")).code).toBe(0);
    expect(await all(world)).toMatchObject([{ paused_until: isoAt(HOUR + MINUTE), pause_reason: "Away" }]);
    await world.advance(2 * MINUTE);
    expect(consumer.requests.map(({ json }) => json.data.scheduled_for)).toEqual([isoAt(10 * MINUTE)]);
  });

  it("say which schedules are left out because only a retry is left of them", async () => {
    const { world, create, until } = await scenario({ handler: () => new Response(null, { status: 503 }) });
    const { id } = await create({ every: "5s", max_runs: 1 });
    await until(7 * SECOND);
    expect((await commandLine(world)("export")).err).toMatch(new RegExp(`warning: Left out.*: schedules ${id}\\.`));
  });

  it("restore calendars, rules, tags, limits, defaults, skips, snoozes and pauses that end", async () => {
    const limits = [{ rate: 5, per: "1s" }];
    const defaults = { max_retries: 8, expires_after_secs: 60 };
    const { world: source, create, ok } = await scenario({ ticks: false, workflow: { limits } });
    await ok("PUT", "/calendars/de", { holidays: ["2027-03-02"] });
    const daily = { cron: "0 9 * * *", timezone: "Europe/Berlin" };
    const hours = { allowed_hours: "10:00-18:00", timezone: "UTC" };
    await create({
      rrule: "FREQ=WEEKLY;BYDAY=TU;BYHOUR=9",
      calendar_id: "de",
      on_day_off: "next",
      ...hours,
      tags: ["t"],
    });
    for (const [fields, action, body] of [
      [daily, "skip", {}],
      [daily, "snooze", { until: "30h" }],
      [daily, "pause", { until: "3d", reason: "Away" }],
      [{ run_at: "10m" }, "snooze", { until: "5h" }],
      [daily, "pause", { until: "10m" }],
    ]) {
      await ok("POST", `/schedules/${(await create(fields)).id}/${action}`, body);
    }
    await ok("PATCH", "/workflows/job", { defaults });
    const before = await all(source);

    const { world, cli } = await move(source, HOUR);
    expect((await cli("import", "export.json")).code).toBe(0);
    const after = await all(world);
    const kept = ({ next_run_at, status, tags, skips, paused_until, pause_reason, calendar_id }) =>
      JSON.stringify({ next_run_at, status, tags, skips, paused_until, pause_reason, calendar_id });
    expect(after.slice(0, -1).map(kept)).toEqual(before.slice(0, -1).map(kept));
    expect(after[0].next_run_at).toBe("2027-03-03T10:00:00.000Z");
    expect(after.at(-1)).toMatchObject({ status: "pending", next_run_at: "2027-03-01T08:00:00.000Z" });
    expect((await world.api("GET", "/workflows/job")).body).toMatchObject({ limits, defaults });
    expect(after[0]).toMatchObject({ max_retries: null, expires_after_secs: null });

    await world.advance(SECOND);
    await cli("resume", after[3].key);
    expect((await cli("import", "export.json")).out).toContain("Created 0 schedules; 6 already there");
    expect((await all(world))[3].status).toBe("pending");
  });

  it("restore a cron that release 1 took, and a create now refuses, with the same meaning", async () => {
    const { world } = await scenario({ ticks: false });
    const schedules = [{ id: 1, workflow_id: "w", cron: "0 12 * * ? *", timezone: "UTC", created_at: isoAt(0) }];
    const workflows = [{ id: "w", url: "https://app.example.com/w" }];
    const files = { "old.json": { tickless_export: 1, exported_at: isoAt(0), schedules, workflows, apps: [] } };
    expect((await commandLine(world, { files })("import", "old.json")).out).toContain("EventBridge");
    expect(await all(world)).toMatchObject([{ next_run_at: isoAt(12 * MINUTE) }]);
  });

  it("restore a declared app with its pauses, and its next sync changes nothing", async () => {
    const { world: source, ok, create } = await scenario();
    const manifest = {
      url: "https://app.example.com/api/tickless",
      secret: `whsec_${"A".repeat(32)}`,
      deployed_at: isoAt(-DAY),
      workflows: [
        { id: "one", schedule: { cron: "0 1 * * *" } },
        { id: "two", schedule: ["a", "b__c"].map((id) => ({ id, cron: "0 2 * * *" })) },
      ],
    };
    await ok("PUT", "/apps/shop", manifest);
    await ok("POST", "/schedules/wf_two__a/pause");
    await create({ workflow_id: "one", run_at: "1d", key: "extra" });

    const { world, cli } = await move(source, MINUTE);
    expect((await cli("import", "export.json")).code).toBe(0);
    const states = Object.fromEntries((await all(world)).map(({ key, status }) => [key, status]));
    expect(states).toEqual({ wf_one: "pending", wf_two__a: "paused", wf_two__b__c: "pending", extra: "pending" });
    expect((await world.api("PUT", "/apps/shop", manifest)).body.unchanged).toHaveLength(3);
  });

  it("restore an app that is too large for one request, also after an import that was cut off", async () => {
    const { world: source, ok } = await scenario();
    const schedule = ["a", "b", "c"].map((id) => ({ id, cron: "0 2 * * *" }));
    const app = { url: "https://app.example.com/", secret: `whsec_${"A".repeat(32)}` };
    await ok("PUT", "/apps/shop", { ...app, workflows: [{ id: "idle" }, { id: "large", schedule }] });
    await ok("POST", "/schedules/wf_large__c/pause");
    const file = JSON.parse((await commandLine(source)("export")).out);
    for (const each of file.schedules) each.params = Array(110_000).fill(0);

    await source.close();
    const world = await createWorld();
    const files = { "export.json": file };
    const cutOff = (url, init) => (url.includes("merge") ? Response.json({}, { status: 400 }) : world.fetch(url, init));
    expect((await commandLine(world, { files, fetch: cutOff })("import", "export.json")).code).not.toBe(0);
    expect((await world.api("GET", "/apps/shop")).body.workflows).toEqual(["idle"]);
    expect((await commandLine(world, { files })("import", "export.json")).code).toBe(0);
    expect((await world.api("GET", "/apps/shop")).body).toMatchObject({
      workflows: ["idle", "large"],
      schedules: ["wf_large__a", "wf_large__b", "wf_large__c"],
    });
    const { body } = await world.api("GET", "/schedules/wf_large__c");
    expect([body.status, body.params.length]).toEqual(["paused", 110_000]);

    const workflows = Array.from({ length: 999 }, (_, n) => ({ id: `w${n}` }));
    expect((await world.api("PUT", "/apps/shop?merge=true", { ...app, workflows })).status).toBe(413);
  });

  it("restore schedules whose content is too many values for one request", async () => {
    const { world: source, create } = await scenario();
    for (const key of ["a", "b", "c"]) await create({ key, run_at: "1d", params: Array(110_000).fill(0) });
    const { cli } = await move(source, MINUTE);
    expect((await cli("import", "export.json")).out).toContain("Created 3 schedules");
  });

  it("serve as a backup of the same deployment, and refuse another's workflow of the same id", async () => {
    const { world, create, ok, until, job } = await scenario();
    const cli = commandLine(world);
    const [, lost] = [await create({ every: "1h" }), await create({ every: "2h" })];
    await until(SECOND);
    expect(await cli.json("export", "backup.json")).toEqual({
      file: "backup.json",
      schedules: 2,
      workflows: 1,
      apps: 0,
    });
    expect(statSync(join(cli.cwd, "backup.json")).mode & 0o777).toBe(0o600);
    await ok("DELETE", `/schedules/${lost.id}`);

    await ok("PATCH", "/workflows/job", { url: "https://other.example.com/" });
    expect(await cli("import", "backup.json")).toMatchObject({ code: 1, out: expect.stringContaining("Rename one") });
    await ok("PATCH", "/workflows/job", { url: job.url });
    expect((await cli("import", "backup.json")).out).toContain("Created 1 schedule; 1 already there");
  });

  it("page without loss while schedules come and go, and in batches that Vercel takes", async () => {
    const { world: source, createMany, create, ok } = await scenario();
    const big = "x".repeat(250_000);
    const made = await createMany(230, (index) => ({
      run_at: "1d",
      key: `k${index}`,
      task_text: index < 17 ? big : "",
    }));
    const sizes = [];
    const measured = (world, between?) => async (url, init) => {
      const response = await world.fetch(url, init);
      sizes.push(init.body?.length ?? 0, (await response.clone().text()).length);
      await between?.();
      return response;
    };
    let changes = 0;
    async function change() {
      if (changes === 2) return;
      await ok("DELETE", `/schedules/${made[changes++].id}/hard`);
      await create({ run_at: "1d", key: `new${changes}` });
    }
    const { out, err } = await commandLine(source, { fetch: measured(source, change) })("export");
    expect(err).toMatch(/^Exported \d+ schedules\n/);
    expect(JSON.parse(out).schedules.map(({ key }) => key)).toEqual([...made.map(({ key }) => key), "new1", "new2"]);

    await source.close();
    const world = await createWorld();
    const file = JSON.parse(out);
    file.schedules[30].task_text = big + big;
    const cli = commandLine(world, { files: { "export.json": file }, fetch: measured(world) });
    expect((await cli("import", "export.json")).out).toMatch(/k30 +task_text: .*256 KiB.*Created 231 schedules/s);
    expect(Math.max(...sizes)).toBeLessThan(4_000_000);
  });

  it("keep an earlier file when they fail, and need an admin", async () => {
    const { world, ok } = await scenario();
    const { key } = await ok("POST", "/keys", { name: "app", permissions: ["schedules:read", "workflows:write"] });
    const cli = commandLine(world, { files: { "backup.json": "earlier" } });
    expect(await cli("export", "backup.json", "--api-key", key)).toMatchObject({
      code: 1,
      err: expect.stringContaining("admin"),
    });
    expect((await world.api("GET", "/export/workflows", undefined, { key })).status).toBe(403);
    expect([readdirSync(cli.cwd), readFileSync(join(cli.cwd, "backup.json"), "utf8")]).toEqual([
      ["backup.json"],
      "earlier",
    ]);
    expect((await cli("export", "no/folder.json")).err).toContain("Cannot write");
  });

  it("read a file of version 1 for ever", async () => {
    const world = await createWorld();
    const file = `{"tickless_export": 1, "exported_at": "2027-02-01T00:00:00.000Z", "schedules": [
      {"id":7,"workflow_id":"job","every":"1h","start_at":"2027-01-01T00:20:00Z","max_runs":2,"paused":false,
       "created_at":"2026-12-31T23:20:00.000Z"}
      ], "workflows": [
      {"id":"job","url":"https://a.example.com/","headers":{},"secret":"whsec_${"A".repeat(32)}","paused":false}
      ], "apps": []}`;
    await commandLine(world, { files: { "old.json": file } })("import", "old.json");
    const key = `imported-7-${Date.parse("2026-12-31T23:20:00Z").toString(36)}`;
    expect(await all(world)).toMatchObject([{ key, next_run_at: isoAt(20 * MINUTE), max_runs: 2 }]);
  });
});

it("pins any timing so that it gives the same occurrences at any later time", () => {
  const run_at = fc.constantFrom(undefined, "08:15", "02:30", "36h", "2027-03-14 02:30", "2027-01-30T23:59:59Z");
  const frequency = fc.constantFrom("every_minute", "hourly", "daily", "weekly", "monthly");
  const rule = fc.oneof(
    fc.record({ frequency, run_at }),
    fc.constantFrom({ every: "100m" }, { cron: "30 2 * * SUN" }, { run_at: "0 9 L * *" }),
    fc.constantFrom({ frequency: "custom", custom_cron: "0 9 * * *" }),
  );
  const rest = fc.record({
    timezone: fc.constantFrom("UTC", "America/New_York", "Pacific/Auckland"),
    start_at: fc.constantFrom(undefined, "2d", "09:00"),
    end_at: fc.constantFrom(undefined, "200d", "2028-06-30"),
  });
  const spans = fc.integer({ min: 0, max: 90 * DAY });
  const property = fc.property(rule, rest, spans, spans, (given, bounds, created, waited) => {
    const [timing, now] = [{ ...given, ...bounds }, START - 35 * DAY + created];
    const calendar = resolveCalendar(timing, { now });
    const later = now + waited;
    const restored = resolveCalendar(pinTiming(timing, calendar, now + waited / 2), { now: later, allowPast: true });
    const coming = (each) => occurrencesBetween(each, later, later + 400 * DAY, 14);
    expect(coming(restored)).toEqual(coming(calendar));
  });
  fc.assert(property, { seed: 8, numRuns: 300 });
});
