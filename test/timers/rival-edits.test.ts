import { describe, expect, it } from "vitest";
import { isScheduleWrite } from "../faults/support.js";
import { inboxScenario } from "../inbox/support.js";
import { answer, HOUR, isoAt, MINUTE, scenario } from "../support/scenario.js";

const RUNS_ON = { "tickless-status": "running" };

/** Lets a rival's request commit between the read and the write of each try, the worst that a race can do. */
function beforeEachWrite(world, matches, rival: (count: number) => Promise<unknown>, times = Infinity) {
  let count = 0;
  let isRival = false;
  return world.intercept("postgres", async (call, proceed) => {
    if (matches(call) && !isRival && count < times) {
      isRival = true;
      await rival(++count);
      isRival = false;
    }
    return proceed();
  });
}

async function withRival(rival: (count: number) => object, times?: number) {
  const all = await scenario({ ticks: false });
  await all.create({ key: "k", every: "1h" });
  beforeEachWrite(all.world, isScheduleWrite, (count) => all.ok("PATCH", "/schedules/k", rival(count)), times);
  return all;
}

describe("a PATCH beside a stream of other edits", () => {
  it.each([
    [{ label: "x" }, (count) => ({ params: count })],
    [{ metadata: { a: 1 } }, (count) => ({ params: count })],
    [{ every: "2h" }, (count) => ({ params: count })],
    [{ max_retries: 7 }, (count) => ({ params: count })],
    [{ params: { a: 1 } }, (count) => ({ label: `step ${count}`, metadata: { count } })],
    [{ params: 'é\n"' }, (count) => ({ max_retries: count, priority: count })],
    [{ tags: ["a"], overlap: "skip" }, (count) => ({ every: `${count + 1}h` })],
    [{ params: 1 }, (count) => ({ run_at: `${count}h` })],
    [{ jitter_secs: 5 }, (count) => ({ tags: [`t${count}`] })],
  ])("of %j is saved at its first try, and undoes none", async (fields, rival) => {
    const { ok, read } = await withRival(rival);
    expect(await ok("PATCH", "/schedules/k", fields)).toMatchObject({ ...fields, ...rival(1) });
    expect(await read("k")).toMatchObject({ ...fields, ...rival(1) });
  });

  it("sends both contents with their keys in order, and records only its own field", async () => {
    const { ok, job, until } = await withRival(() => ({ params: { zebra: 1, a: [{ y: 1.5, x: null }] } }));
    await ok("PATCH", "/schedules/k", { metadata: { long: 1, b: 2 } });
    expect((await ok("GET", "/events")).events[0].fields).toEqual(["metadata"]);
    await ok("POST", "/schedules/k/trigger");
    await until(5000);
    expect(job.requests[0].text).toContain('"params":{"zebra":1,"a":[{"y":1.5,"x":null}]}');
    expect(job.requests[0].text).toContain('"metadata":{"long":1,"b":2}');
  });

  it("is not held to the version that it read by If-Match: *", async () => {
    const { ok } = await withRival((count) => ({ params: count }));
    const saved = await ok("PATCH", "/schedules/k", { label: "x" }, { headers: { "if-match": "*" } });
    expect(saved).toMatchObject({ label: "x", params: 1 });
  });

  it("warns if the schedule has meanwhile become a one-off whose run has begun", async () => {
    const { world, job, ok, create, until } = await scenario({ ticks: false, handler: answer(200, RUNS_ON) });
    await create({ key: "k", every: "1h" });
    const rival = () => ok("PATCH", "/schedules/k", { run_at: "1s" }).then(() => until(3000));
    beforeEachWrite(world, isScheduleWrite, rival, 1);
    const { warnings } = await ok("PATCH", "/schedules/k", { params: "late" });
    expect([job.requests.length, warnings?.[0].code]).toEqual([1, "content_not_sent"]);
  });

  it("can mend content that is damaged", async () => {
    const { world, ok } = await withRival(() => ({ label: "x" }), 1);
    await world.sql("update tickless.schedules set content = 'not JSON'");
    expect(await ok("PATCH", "/schedules/k", { params: 1 })).toMatchObject({ params: 1, label: "x" });
  });

  it("is refused if both contents together are too large", async () => {
    const large = "x".repeat(150_000);
    const { world, read } = await withRival(() => ({ metadata: { large } }), 1);
    expect((await world.api("PATCH", "/schedules/k", { params: large })).body.code).toBe("too_large");
    expect((await read("k")).params).toEqual({});
  });

  it("works out its next run from both timings", async () => {
    const { ok } = await withRival(() => ({ every: "3h" }), 1);
    const saved = await ok("PATCH", "/schedules/k", { end_at: isoAt(10 * HOUR) });
    expect(saved).toMatchObject({ every: "3h", end_at: isoAt(10 * HOUR), next_run_at: isoAt(3 * HOUR) });
  });
});

it("20 PUTs of the same workflow at once all succeed, with one secret", async () => {
  const { ok } = await scenario({ ticks: false });
  const put = () => ok("PUT", "/workflows/new", { url: "https://app.example.com/hook", headers: { "x-a": "b" } });
  const saved = await Promise.all(Array.from({ length: 20 }, put));
  expect(new Set(saved.map(({ secret }) => secret)).size).toBe(1);
});

describe("a write that loses every try", () => {
  it("answers 503 busy, changes nothing, and can be sent again under its Idempotency-Key", async () => {
    const { world, ok, create, read } = await scenario({ ticks: false });
    await create({ key: "k", every: "1h" });
    const isSkip = (call) => call.body.includes("change_exceptions");
    const stop = beforeEachWrite(world, isSkip, (count) => ok("PATCH", "/schedules/k", { params: count }));
    const skip = () => world.api("POST", "/schedules/k/skip", {}, { headers: { "idempotency-key": "one" } });
    expect(await skip()).toMatchObject({ status: 503, body: { code: "busy" } });
    expect((await read("k")).next_run_at).toBe(isoAt(HOUR));
    stop();
    expect((await skip()).body.next_run_at).toBe(isoAt(2 * HOUR));
  });

  it("from an app's transaction stays in the inbox, holds up no other key, and is applied later", async () => {
    const { world, create, read, appendAll, nudge, unread, until } = await inboxScenario();
    await create({ key: "k", every: "1h" });
    const isOfKey = (call) => isScheduleWrite(call) && call.body.includes("contested");
    const stop = beforeEachWrite(world, isOfKey, () =>
      world.sql("update tickless.schedules set revision = revision + 1"),
    );
    await appendAll("schedule", [
      { key: "k", every: "1h", label: "contested", paused: true },
      { key: "other", every: "1h" },
    ]);
    await nudge();
    await until(5000);
    expect([await unread(), (await read("other")).status]).toEqual([1, "pending"]);
    stop();
    await until(3 * MINUTE);
    expect(await read("k")).toMatchObject({ label: "contested", status: "paused" });
  });
});
