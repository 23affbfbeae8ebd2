import { describe, expect, test } from "vitest";
import { commandLine } from "../cli/support.js";
import { HOUR, isoAt, KEY, MINUTE, outline, sequenceScenario } from "./support.js";

const keys = [];
async function run({ step, work, input }) {
  const first = await step.run("first", work("first", { text: "\0😀", big: 2 ** 60 }));
  await step.run("nothing", () => {});
  await step.sleep("nap", "30m");
  const got = await step.waitFor("reply", { signal: "yes", timeout: "2h" });
  await step.run("last", ({ idempotencyKey }) => keys.push(idempotencyKey) && work("last")());
  return { first, got, input };
}

test("the command line sends a signal, ends a sleep and shows the steps", async () => {
  const { begin, until, world, execution } = await sequenceScenario(run);
  const cli = commandLine(world);
  await begin({ user_id: "ann" });
  await until(MINUTE);
  const { id } = await execution();
  expect((await cli("executions", id)).out).toMatch(/^nap +sleep +waiting /m);
  expect((await cli("signal", KEY, "yes", "--data", '{"by": 7}', "--user-id", "ann")).out).toContain(
    'the signal "yes"',
  );
  expect((await cli("wake", id)).code).toBe(0);
  await until(2 * MINUTE);
  expect((await execution()).result.got).toEqual({ signal: "yes", data: { by: 7 } });
  expect(await cli("signal", KEY, "yes")).toMatchObject({ code: 1, err: expect.stringContaining("is completed") });
});

describe("export and import", () => {
  /** Exports after two minutes, and imports into another deployment of the same app at `offsetMs`. */
  async function move(prepare, offsetMs, settings = {}) {
    const source = await sequenceScenario(run, settings);
    await prepare(source);
    await source.until(2 * MINUTE);
    const before = (await source.ok("GET", "/executions")).executions;
    const { out } = await commandLine(source.world)("export");
    await source.world.close();
    const target = await sequenceScenario(run, settings, { start: isoAt(offsetMs) });
    const cli = commandLine(target.world, { files: { "export.json": out } });
    return { ...target, before, cli, report: (await cli("import", "export.json")).out };
  }

  test("a sleeping sequence goes on at its time, with its steps, signals and idempotency keys", async () => {
    const { before, execution, until, done, cli, world } = await move(async ({ begin, signal }) => {
      await begin({ timezone: "UTC", allowed_hours: "00:00-06:00" }, { plan: "pro" });
      await signal("yes", 1);
    }, 10 * MINUTE);
    await cli("import", "export.json");
    const [{ id, steps, next_attempt_at }] = before;
    await world.advance(2000);
    expect(await execution()).toMatchObject({ id, steps, next_attempt_at, waiting_for: "sleep" });
    await until(HOUR);
    expect(done).toEqual([["last", 1801]]);
    expect((await execution()).result).toMatchObject({
      first: { big: 2 ** 60 },
      got: { data: 1 },
      input: { plan: "pro" },
    });
    expect(keys.at(-1)).toContain(id);
    expect(await world.sql("select name from tickless.steps where failures_before is null")).toEqual([]);
    expect(await world.sql("select from tickless.signals")).toEqual([]);
  });

  test("one whose sleep has ended since is paused, and its resume repeats no step", async () => {
    const { report, execution, until, names, ok } = await move(({ begin }) => begin(), HOUR);
    expect(report).toContain("Its sequence was due to go on");
    await until(HOUR + MINUTE);
    expect(await execution()).toMatchObject({ waiting_for: "schedule_resume" });
    await ok("POST", `/schedules/${KEY}/resume`);
    await until(4 * HOUR);
    expect(names()).toEqual(["last"]);
  });

  test("the overlapping sequences of a recurring schedule, and an early signal, are restored too", async () => {
    const { history, until, names, ok } = await move(async ({ begin, signal }) => {
      await begin({ key: "weekly", run_at: undefined, cron: "1,2 0 * * 1", timezone: "UTC", overlap: "allow" });
      await begin({ run_at: "20m" });
      await signal("yes");
    }, 10 * MINUTE);
    await until(HOUR);
    expect((await history("weekly")).map(outline)).toEqual(
      Array(2).fill(["first: done", "nothing: done", "nap: done", "reply: waiting"]),
    );
    expect(names()).toEqual(["first", "last"]);
    expect((await ok("GET", `/schedules/${KEY}`)).status).toBe("completed");
  });

  test("a malformed sequence is refused", async () => {
    const { begin, world, until, ok } = await sequenceScenario(run);
    await begin();
    await until(MINUTE);
    const [{ schedule_id, ...sequence }] = (await ok("GET", "/export/sequences")).sequences;
    const [step] = sequence.steps;
    for (const steps of [[step, step], [{ ...step, result_json: "{" }], [{ ...step, kind: "sleep" }]]) {
      const { status, body } = await world.api("PUT", `/schedules/${KEY}/sequences`, { ...sequence, steps });
      expect([status, body.field]).toEqual([400, `steps[${steps.length - 1}]`]);
    }
  });
});
