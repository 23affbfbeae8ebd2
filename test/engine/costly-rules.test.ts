import { describe, expect, it, vi } from "vitest";
import { STEP_LIMITS, stepsTaken } from "../../src/calendar/steps.js";
import { sleep } from "../../src/engine/clock.js";
import { createClient } from "../../src/sdk/client.js";
import { DAY, isoAt, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

const COSTLY = /takes too much work to plan/;
const everyCountedDay = Array.from({ length: 7 * 53 }, (_, index) => ({ weekday: index % 7, nth: 1 + (index % 53) }));

/** A legal rule with one run at this offset. Learning that its hours drop all the others takes a long search. */
const legal = (offsetMs: number) => ({
  rrule: `RRULE:FREQ=DAILY;BYHOUR=21,22\nRDATE:${isoAt(offsetMs).replace(/[-:]|\.000/g, "")}`,
  allowed_hours: "00:00-20:00",
  timezone: "Europe/Berlin",
});

/** Leaves schedules as release 2 could store them: with a rule that is refused today. */
function makeTooCostly({ world }, ids: number[]) {
  const days = JSON.stringify({ freq: "YEARLY", weekdays: everyCountedDay, positions: [1, 2] });
  return world.sql(`update tickless.schedules set calendar = jsonb_set(calendar, '{rule}', calendar -> 'rule' || '${days}')
    where id in (${ids})`);
}

describe("the drain", () => {
  it("sends a whole claim before it plans the following occurrences", async () => {
    const stepsAtArrival = [];
    const handler = () => {
      stepsAtArrival.push(stepsTaken());
      return new Response();
    };
    const stage = await scenario({ handler });
    const costly = await stage.createMany(20, { ...legal(3 * SECOND), tenant_id: "costly" });
    const other = await stage.addWorkflow("other");
    await stage.create({ workflow_id: "other", cron: "* * * * * *", end_at: isoAt(6 * SECOND) });
    await stage.until(2500);
    const before = stepsTaken();
    await stage.until(10 * SECOND);
    expect(stage.job.arrivals()).toEqual(Array(20).fill(3));
    expect(Math.max(...stepsAtArrival) - before).toBeLessThan(STEP_LIMITS.search);
    expect(stepsTaken() - before).toBeGreaterThan(5 * STEP_LIMITS.search);
    expect(other.arrivals()).toEqual([1, 2, 3, 4, 5, 6]);
    expect(await stage.read(costly[19].id)).toMatchObject({ status: "completed", run_count: 1 });
  });

  it("puts off further costly runs while many are being planned, and lets an ordinary one pass", async () => {
    const stage = await scenario({
      host: "vercel",
      handler: () => sleep(stage.world.clock, 100).then(() => new Response()),
    });
    const yearly = legal(3 * SECOND).rrule.replace("DAILY", "YEARLY");
    await stage.createMany(260, { ...legal(0), rrule: yearly, priority: 1 });
    const other = await stage.addWorkflow("other");
    await stage.create({ workflow_id: "other", cron: "3 0 0 * * *" });
    await stage.until(20 * SECOND);
    expect(other.arrivals().map(Math.floor)).toEqual([3]);
    expect(new Set(stage.job.arrivals().map(Math.floor))).toEqual(new Set([3, 9]));
    expect(stage.job.requests.map(({ json }) => json.data.attempt)).toEqual(Array(260).fill(1));
  });

  it("sends the due run of a stored rule that is too costly, and pauses it with the reason", async () => {
    const stage = await scenario();
    const { id } = await stage.create(legal(3 * SECOND));
    await makeTooCostly(stage, [id]);
    await stage.until(10 * SECOND);
    expect(await stage.statuses(id)).toEqual(["success"]);
    const pause_reason = expect.stringMatching(COSTLY);
    expect(await stage.read(id)).toMatchObject({ status: "paused", pause_reason, run_count: 1 });
    const { events } = await stage.ok("GET", `/events?schedule_id=${id}`);
    expect(events[0]).toMatchObject({ action: "pause", reason: pause_reason });

    expect((await stage.world.api("POST", `/schedules/${id}/resume`)).body.detail).toMatch(COSTLY);
    expect((await stage.world.api("PATCH", `/schedules/${id}`, { paused: false, label: "a" })).body.detail).toMatch(
      COSTLY,
    );
    await stage.ok("PATCH", `/schedules/${id}`, { cron: "0 9 * * *", paused: false });
    expect(await stage.read(id)).toMatchObject({ status: "pending", pause_reason: null });
  });

  it("sends an overdue run whose catch-up is too costly to count, and pauses", async () => {
    const stage = await scenario();
    const { id } = await stage.create(legal(3 * SECOND));

    await makeTooCostly(stage, [id]);
    await stage.world.sql(`update tickless.schedules set calendar = calendar - 'hours'
      || jsonb_build_object('added', (select jsonb_agg(${START} + 3000 + n * 1000) from generate_series(0, 99) n),
        'rule', calendar -> 'rule' || '{"start": ${START}}')`);
    const restore = stage.outage();
    await stage.until(10 * MINUTE);
    restore();
    await stage.until(12 * MINUTE);
    expect(await stage.statuses(id)).toEqual(["success"]);
    expect(await stage.read(id)).toMatchObject({ status: "paused", pause_reason: expect.stringMatching(COSTLY) });
  });

  it("keeps a costly schedule paused when its pause ends, and resumes the others", async () => {
    const stage = await scenario();
    const [costly, plain] = [await stage.create(legal(3 * SECOND)), await stage.create({ cron: "*/5 * * * * *" })];
    for (const { id } of [costly, plain]) await stage.ok("POST", `/schedules/${id}/pause`, { until: "5s" });
    await makeTooCostly(stage, [costly.id]);
    await stage.until(6 * SECOND);
    expect(stage.job.arrivals()).toEqual([5]);
    const pause_reason = expect.stringMatching(COSTLY);
    expect(await stage.read(costly.id)).toMatchObject({ status: "paused", paused_until: null, pause_reason });
  });
});

describe("a request", () => {
  it("is refused whole if its timings together are too costly", async () => {
    const { world, ok } = await scenario();
    const schedules = Array(200).fill({ workflow_id: "job", ...legal(MINUTE) });
    const before = stepsTaken();
    const { status, body } = await world.api("POST", "/schedules/batch", { schedules });
    expect([status, body.detail]).toEqual([413, expect.stringMatching(/^schedules\[\d+\]: .*Send fewer/)]);
    expect(stepsTaken() - before).toBeLessThan(STEP_LIMITS.request + STEP_LIMITS.schedule);
    expect((await ok("GET", "/schedules")).total).toBe(0);
  });

  it("serves the other schedules beside stored rules that spend its whole budget", async () => {
    const stage = await scenario();
    const costly = (await stage.createMany(60, { rrule: "FREQ=DAILY;BYHOUR=21,22" })).map(({ id }) => id);
    const plain = await stage.create({ cron: "0 9 * * *" });
    await makeTooCostly(stage, costly);
    await stage.world.sql(`update tickless.schedules set skips = '["2027-03-01"]',
      calendar = calendar || '{"hours": {"from": 0, "to": 72000000}}'`);

    const list = await stage.ok("GET", "/schedules?limit=100");
    expect(list.schedules).toHaveLength(61);
    expect(list.schedules.find(({ id }) => id === plain.id).next_run_at).toBe("2027-03-02T09:00:00.000Z");
    const agenda = await stage.ok("GET", "/occurrences?limit=1&to=2099-01-01");
    expect(agenda.occurrences).toMatchObject([{ schedule_id: plain.id, scheduled_for: "2027-03-02T09:00:00.000Z" }]);
    expect(agenda.warnings).toEqual([{ code: "costly_timing", detail: expect.stringContaining(`${costly[0]}, `) }]);
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    const client = createClient({ url: stage.world.env.TICKLESS_URL, apiKey: stage.world.env.TICKLESS_API_KEY });
    await client.iterateOccurrences({ schedule_id: costly[0], to: "2099-01-01" }).next();
    expect(warn).toHaveBeenCalledWith("Tickless:", expect.stringContaining(`schedules ${costly[0]}.`));
    warn.mockRestore();

    const filter = { workflow_id: "job" };
    expect(await stage.ok("POST", "/schedules/bulk", { action: "pause", filter })).toEqual({ count: 61, more: false });
    const resumed = await stage.ok("POST", "/schedules/bulk", { action: "resume", filter });
    expect(resumed).toMatchObject({ count: 1, warnings: [{ code: "costly_timing" }] });
    expect((await stage.read(plain.id)).status).toBe("pending");
  });

  it("finds an occurrence 140 days ahead of an every-second cron with max_runs and on_day_off", async () => {
    const stage = await scenario();
    await stage.ok("PUT", "/calendars/office", {});
    const timing = { cron: "* * * * * *", timezone: "Europe/Berlin", calendar_id: "office", on_day_off: "next" };
    await stage.create({ ...timing, max_runs: 1e9, start_at: "1h" });
    const page = await stage.ok("GET", `/occurrences?limit=1&from=${isoAt(140 * DAY)}`);
    expect(page.occurrences).toMatchObject([{ scheduled_for: isoAt(140 * DAY) }]);
  });
});
