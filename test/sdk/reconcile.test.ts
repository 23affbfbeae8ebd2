import fc from "fast-check";
import { describe, expect, it } from "vitest";
import * as z from "zod";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { createTestScheduler } from "../../src/testing/index.js";
import { appScenario } from "./support.js";

const NOTHING = { created: 0, updated: 0, unchanged: 0, cancelled: 0, errors: [] };
const row = (user, fields?) => ({
  key: `digest:${user}`,
  input: { user },
  cron: "0 8 * * *",
  timezone: "Europe/Berlin",
  ...fields,
});
const rowsOf = (count, fields?) => Array.from({ length: count }, (_, user) => row(user, fields));

async function stage(definition?, worldOptions?) {
  const base = await appScenario({ ticks: false, ...worldOptions });
  const { world, options, client } = base;
  const digest = defineWorkflow({ id: "digest", run() {}, ...definition });
  const sent = [];
  let disturb = async (_body, send) => send();
  function fetch(url, init) {
    const body = url.includes("/reconcile") && init.body ? JSON.parse(init.body) : undefined;
    sent.push(...(body?.rows ?? []).map(({ key }) => key));
    const send = () => world.fetch(url, init);
    return body ? disturb(body, send) : send();
  }
  await serve({ ...options, fetch, workflows: [digest] }).sync();
  const create = ({ input, ...fields }) => client.createSchedule({ workflow_id: "digest", params: input, ...fields });
  const live = async () =>
    (await world.sql("select key from tickless.schedules where finished_at is null order by key")).map(
      ({ key }) => key,
    );
  const onStep = (next) => {
    disturb = next;
  };
  return { ...base, digest, sent, create, live, onStep };
}

describe("reconcile", () => {
  it("creates, updates and cancels, and neither sends nor writes what is unchanged", async () => {
    const { digest, client, sent, world, live } = await stage();
    expect(await digest.reconcile(rowsOf(4))).toEqual({ ...NOTHING, created: 4 });
    sent.length = 0;
    const next = [row(0), row(1, { cron: "0 9 * * *" }), row(2, { input: { user: 2, weekly: true } }), row(4)];
    const report = { ...NOTHING, created: 1, updated: 2, unchanged: 1, cancelled: 1 };
    const versions = () => world.sql("select xmin::text, id from tickless.schedules order by id");
    const before = await versions();
    expect(await digest.reconcile(next, { dryRun: true })).toEqual(report);
    expect(await versions()).toEqual(before);

    expect(await digest.reconcile(next)).toEqual(report);
    expect(sent).not.toContain("digest:0");
    expect(await live()).toEqual(["digest:0", "digest:1", "digest:2", "digest:4"]);
    expect(await client.getSchedule("digest:1")).toMatchObject({ next_run_at: "2027-03-01T08:00:00.000Z" });
    expect((await client.getSchedule("digest:2")).params).toEqual({ user: 2, weekly: true });

    sent.length = 0;
    const after = await versions();
    expect(await digest.reconcile(next)).toEqual({ ...NOTHING, unchanged: 4 });
    expect([sent, await versions()]).toEqual([[], after]);
  });

  it("recognises an equal schedule without sending its row, whoever made it and whatever fills its fields", async () => {
    const env = { TICKLESS_DEFAULT_TIMEZONE: "Asia/Tokyo" };
    const { digest, client, create, sent, world } = await stage({ defaults: { priority: 3 } }, { env });
    await client.putCalendar("office", { holidays: [] });
    const rows = [
      row(0, { timezone: undefined, input: undefined }),
      row(1, { cron: "CRON_TZ=America/New_York 0 8 * * *", timezone: null }),
      row(2, { cron: "", timezone: "", rrule: ["DTSTART;TZID=Europe/Paris:20270301T090000", "RRULE:FREQ=DAILY"] }),
      row(3, { cron: undefined, every: "90m", start_at: new Date("2027-04-01"), end_at: 2_000_000_000 }),
      row(4, { user_id: 42, tenant_id: " acme ", label: 'é "x"\n', tags: ["b", "a"], priority: null, max_retries: 0 }),
      row(5, { calendar_id: "office", allowed_hours: "06:00-20:00", paused: true, metadata: { 語: 1, abc: 2, z: 3 } }),
      row(6, { paused: false, task_text: "" }),
      row(7),
    ];
    for (const each of rows) await create(each);
    await world.sql("update tickless.schedules set automatic_retries = null where key = 'digest:7'");
    expect(await digest.reconcile(rows)).toEqual({ ...NOTHING, unchanged: rows.length });
    expect(sent).toEqual([]);
  });

  it("recognises any input, in any order of its keys", async () => {
    const { digest, sent } = await stage();
    const text = fc.string({ unit: fc.constantFrom(...'aZ_9 é語"\\/\n\t\x01\x7f\u2028', "😀") });
    const scalar = fc.oneof(
      text,
      fc.boolean(),
      fc.constant(null),
      fc.integer(),
      fc.integer().map((n) => n / 1000),
    );
    const inputs = fc.sample(fc.object({ key: text, values: [scalar], maxDepth: 3 }), { seed: 1, numRuns: 60 });
    const reversed = (input) => Object.fromEntries(Object.entries(input).reverse());
    expect(await digest.reconcile(inputs.map((input, n) => row(n, { input })))).toEqual({ ...NOTHING, created: 60 });
    sent.length = 0;
    await digest.reconcile(inputs.map((input, n) => row(n, { input: reversed(input) })));
    expect(sent).toEqual([]);
  });

  it("notices a change of any field, through the API or in SQL, and keeps pauses", async () => {
    const { digest, client, world } = await stage();
    await client.putCalendar("office", { holidays: [] });
    const edits = Object.entries({
      label: "x",
      tags: ["x"],
      cron: "0 9 * * *",
      timezone: "UTC",
      start_at: "9d",
      end_at: "9d",
      calendar_id: "office",
      allowed_hours: "06:00-20:00",
      params: { user: "x" },
      task_text: "x",
      target_node_id: "x",
      initial_state: 1,
      request_context: {},
      metadata: {},
      priority: 1,
      max_retries: 3,
      retry_delay_secs: 1,
      overlap: "skip",
      catch_up: "all",
      expires_after_secs: 1,
      jitter_secs: 1,
      max_runs: 1,
    });
    const rows = [...rowsOf(edits.length), row("sql"), row("damaged"), row("paused")];
    await digest.reconcile(rows);
    for (const [n, [field, value]] of edits.entries()) await client.updateSchedule(`digest:${n}`, { [field]: value });
    await world.sql("update tickless.schedules set priority = 7 where key = 'digest:sql'");
    await world.sql("update tickless.schedules set content = '{' where key = 'digest:damaged'");
    for (const key of ["digest:0", "digest:paused"]) await client.pauseSchedule(key, { reason: "away" });

    expect(await digest.reconcile(rows)).toEqual({ ...NOTHING, updated: rows.length - 1, unchanged: 1 });
    expect(await digest.reconcile(rows)).toEqual({ ...NOTHING, unchanged: rows.length });
    expect(await client.getSchedule("digest:0")).toMatchObject({ label: null, status: "paused", pause_reason: "away" });

    const asked = [row(0, { paused: false }), row(1, { paused: true }), ...rows.slice(2)];
    expect(await digest.reconcile(asked)).toMatchObject({ updated: 2 });
    expect((await client.listSchedules({ status: "paused" })).schedules).toMatchObject([
      { key: "digest:paused" },
      { key: "digest:1" },
    ]);
  });

  it("touches no one-off, no declared or keyless schedule, and none of another workflow", async () => {
    const { digest, client, create, live } = await stage({ schedule: { cron: "@daily" } });
    await create(row("once", { cron: undefined, run_at: "1h" }));
    await create(row(0, { key: undefined }));
    await create(row("theirs", { workflow_id: "job" }));
    await create(row("kept"));
    const before = await client.listSchedules();
    const oneOff = { cron: undefined, run_at: "2h" };
    const report = await digest.reconcile([row("once"), row("theirs"), row("kept", oneOff), row("new", oneOff)]);
    expect(report.errors.map(({ detail }) => detail)).toEqual(
      ["is a one-off", 'of the workflow "job"', "row is a one-off", "row is a one-off"].map((words) =>
        expect.stringContaining(words),
      ),
    );
    expect(await client.listSchedules()).toEqual(before);
    expect(await digest.reconcile([])).toEqual({ ...NOTHING, cancelled: 1 });
    expect(await live()).toEqual(["digest:once", "digest:theirs", "wf_digest", null]);
  });

  it("reports each bad row, leaves its schedule alone, and does the rest", async () => {
    const { digest, client, live } = await stage({ input: z.looseObject({ user: z.number() }) });
    const faults = [
      [{ timezone: "Mars/Olympus" }, "timezone:"],
      [{ crom: "@daily" }, 'Did you mean "cron"'],
      [{ input: { user: "one" } }, "input.user:"],
      [{ input: { user: 3, note: "\0" } }, "NUL"],
      [{ input: { user: 4, note: "x".repeat(5_000_000) } }, "body: is over"],
      [{ input: { user: 5, count: 1n } }, "BigInt"],
      [{ params: { user: 6 } }, "params:"],
      [{ calendar_id: "none" }, "calendar_id:"],
    ];
    await digest.reconcile([...rowsOf(faults.length), row(50)]);
    const before = (await client.listSchedules()).schedules.slice(1);
    const rows = [...faults.map(([fields], n) => row(n, fields)), row(60), row(60, { priority: 1 })];
    const report = await digest.reconcile(rows);
    expect(report).toMatchObject({ created: 1, updated: 0, unchanged: 0, cancelled: 1 });
    expect(Object.fromEntries(report.errors.map(({ key, detail }) => [key, detail]))).toEqual({
      ...Object.fromEntries(faults.map(([, words], n) => [`digest:${n}`, expect.stringContaining(words)])),
      "digest:60": expect.stringContaining("an earlier row"),
    });
    expect((await client.listSchedules()).schedules.slice(2)).toEqual(before);
    expect(await live()).not.toContain("digest:50");
  });

  it("cancels nothing if the rows throw, or one of them cannot be named", async () => {
    const { digest, live } = await stage();
    await digest.reconcile(rowsOf(2));
    async function* broken() {
      yield row(0);
      throw new Error("connection lost");
    }
    await expect(digest.reconcile(broken())).rejects.toThrow("connection lost");
    for (const nameless of [row(1, { key: undefined }), row(1, { key: " " }), row(1, { user_id: "" }), null]) {
      const errors = [{ key: nameless?.key ?? null, detail: expect.stringContaining("cancels nothing") }];
      expect(await digest.reconcile([row(0), nameless])).toEqual({ ...NOTHING, unchanged: 1, errors });
    }
    for (const rows of [undefined, { rows: [] }, Promise.resolve([]), ""]) {
      await expect(digest.reconcile(rows)).rejects.toThrow("rows: must be an array");
    }
    await expect(digest.reconcile([], { dry_run: true })).rejects.toThrow("dry_run: is no option");
    expect(await live()).toHaveLength(2);
  });

  it("reports a row with an invalid Date, and leaves its schedule's end as it was", async () => {
    const { digest, client } = await stage();
    await digest.reconcile(rowsOf(2, { end_at: "2099-01-01T00:00:00Z" }));
    const report = await digest.reconcile([row(0, { end_at: new Date("soon") }), row(1)]);
    expect(report).toMatchObject({
      updated: 1,
      errors: [{ key: "digest:0", detail: expect.stringMatching(/^end_at/) }],
    });
    expect((await client.getSchedule("digest:0")).end_at).toContain("2099");
  });

  it("refuses to cancel over half of ten or more, unless it is forced", async () => {
    const { digest, live } = await stage();
    await digest.reconcile(rowsOf(10));
    // The schedules that the same call creates do not make the set larger.
    const rows = [...rowsOf(4), row("a"), row("b")];
    expect(await digest.reconcile(rows, { dryRun: true })).toMatchObject({ cancelled: 6 });
    await expect(digest.reconcile(rows)).rejects.toMatchObject({
      code: "conflict",
      detail: expect.stringMatching(/6 of 10 .* force.* already created 2 /),
    });
    expect(await live()).toHaveLength(12);
    expect(await digest.reconcile(rows)).toMatchObject({ cancelled: 6 });
    expect(await digest.reconcile([])).toMatchObject({ cancelled: 6 });
    await digest.reconcile(rowsOf(10));
    expect(await digest.reconcile([], { force: true })).toMatchObject({ cancelled: 10 });
  });

  it("judges all its cancels together, and finishes when it is run again after it died", async () => {
    const { digest, live, onStep } = await stage();
    onStep((body, send) => (body.rows?.[0].key === "digest:1000" ? Promise.reject(new Error("gone")) : send()));
    await expect(digest.reconcile(rowsOf(1010), { retries: 0 })).rejects.toMatchObject({ code: "network_error" });
    onStep((_body, send) => send());
    expect(await digest.reconcile(rowsOf(1010))).toEqual({ ...NOTHING, created: 10, unchanged: 1000 });
    await expect(digest.reconcile(rowsOf(504))).rejects.toThrow("506 of 1010");
    expect(await digest.reconcile(rowsOf(505))).toMatchObject({ cancelled: 505 });
    expect(await live()).toHaveLength(505);
  });

  it("keeps whatever is written after it began, even in the same millisecond", async () => {
    const { digest, client, create, live } = await stage();
    const keys = ["edited", "cancelled", "deleted", "unlisted", "triggered"];
    await digest.reconcile(keys.map((key) => row(key)));
    async function* rows() {
      await client.updateSchedule("digest:edited", { label: "newer" });
      await client.updateSchedule("digest:unlisted", { label: "newer" });
      await client.cancelSchedule("digest:cancelled");
      await client.deleteSchedule("digest:deleted");
      await client.triggerSchedule("digest:triggered");
      for (const key of ["signed up", "also new", "came and went"]) await create(row(key, { label: "newer" }));
      await client.cancelSchedule("digest:came and went");
      const stale = ["edited", "cancelled", "deleted", "triggered", "also new", "came and went"];
      yield* stale.map((key) => row(key, { label: "older" }));
    }
    expect(await digest.reconcile(rows())).toEqual({ ...NOTHING, updated: 1, unchanged: 5 });
    expect(await live()).toEqual(
      ["also new", "edited", "signed up", "triggered", "unlisted"].map((k) => `digest:${k}`),
    );
    expect((await client.listSchedules({ q: "older" })).schedules).toMatchObject([{ key: "digest:triggered" }]);
  });

  it("stays within its filter, which fills the rows", async () => {
    const { digest, client, create } = await stage();
    for (const tenant_id of ["a", "b"]) await digest.reconcile(rowsOf(2), { filter: { tenant_id, tag: "mail" } });
    await create(row(2, { tenant_id: "a" }));
    const rows = [row(0), row(2), row(3, { tenant_id: "b" }), row(4, { tags: ["push"] })];
    const { errors, ...counts } = await digest.reconcile(rows, { filter: { tenant_id: "a", tag: "mail" } });
    expect(counts).toEqual({ created: 0, updated: 0, unchanged: 1, cancelled: 1 });
    expect(errors.map(({ key }) => key)).toEqual(["digest:2", "digest:3", "digest:4"]);
    expect((await client.listSchedules({ status: "cancelled" })).schedules).toMatchObject([
      { key: "digest:1", tenant_id: "a", tags: ["mail"] },
    ]);
    await expect(digest.reconcile([], { filter: { tenant_id: undefined } })).rejects.toThrow("would match any");
  });
});

it("syncs first if Tickless does not know the workflow", async () => {
  const { options } = await appScenario({ ticks: false, start: new Date().toISOString() });
  const digest = defineWorkflow({ id: "digest", run() {} });
  serve({ ...options, autoSync: true, workflows: [digest] });
  expect(await digest.reconcile(rowsOf(1))).toMatchObject({ created: 1 });
});

it("works in tickless/testing", async () => {
  const ran = [];
  const digest = defineWorkflow({ id: "digest", run: ({ input }) => void ran.push(input.user) });
  const scheduler = await createTestScheduler({ apps: [serve({ workflows: [digest] })], now: "2031-03-03T00:00:00Z" });
  try {
    expect(await digest.reconcile(rowsOf(2))).toMatchObject({ created: 2 });
    expect(await digest.reconcile([row(1)])).toMatchObject({ unchanged: 1, cancelled: 1 });
    await scheduler.advance("2d");
    expect(ran).toEqual([1, 1]);
  } finally {
    await scheduler.close();
  }
});
