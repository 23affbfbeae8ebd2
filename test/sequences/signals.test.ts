import { describe, expect, test } from "vitest";
import * as z from "zod";
import { HOUR, isoAt, KEY, MINUTE, outline, SECOND, sequenceScenario } from "./support.js";

const SIGNALS = `/schedules/${KEY}/signals`;
const waitOnce = ({ step }) => step.waitFor("reply", { signal: ["yes", "no"], timeout: "10m" });

describe("waits", () => {
  test("a signal ends a wait at once, and one of another name does not wake the sequence", async () => {
    const { begin, until, execution, world, signal, site } = await sequenceScenario(waitOnce);
    const { id } = await begin();
    await until(MINUTE);
    await signal("maybe");
    await until(2 * MINUTE);
    expect(await execution()).toMatchObject({
      status: "pending",
      waiting_for: "signal",
      next_attempt_at: isoAt(601 * SECOND),
      steps: [{ kind: "wait", signals: ["yes", "no"] }],
    });
    const answer = await world.api("POST", SIGNALS, { name: "no", data: "" });
    expect(answer).toMatchObject({ status: 202, body: { schedule_id: id, name: "no" } });
    await until(2 * MINUTE + SECOND);
    expect(await execution()).toMatchObject({ status: "success", result: { signal: "no", data: "" } });
    expect(site.requests).toHaveLength(2);
  });

  test("a timeout is stored, so a later signal changes nothing in a replay", async () => {
    const seen = [];
    const { begin, until, execution, signal } = await sequenceScenario(async (context) => {
      seen.push(await waitOnce(context));
      await context.step.sleep("nap", "5m");
    });
    await begin();
    await until(11 * MINUTE);
    await signal("yes");
    await until(HOUR);
    expect(seen).toEqual([null, null]);
    expect(outline(await execution())).toEqual(["reply: timed_out", "nap: done"]);
  });

  test("early signals outlast a move and a pause, and are each taken once, oldest first, in one webhook", async () => {
    const { begin, until, execution, signal, ok, site } = await sequenceScenario(async (context) => [
      await waitOnce(context),
      await waitOnce(context),
      await context.step.waitFor("again", { signal: "yes", timeout: new Date(0) }),
    ]);
    await begin({ run_at: "1h" });
    await signal("no", 1);
    await begin({ run_at: "1m" });
    await ok("POST", `/schedules/${KEY}/pause`);
    await signal("yes");
    await ok("POST", `/schedules/${KEY}/resume`);
    await until(2 * MINUTE);
    expect((await execution()).result).toEqual([{ signal: "no", data: 1 }, { signal: "yes", data: null }, null]);
    expect(site.requests).toHaveLength(1);
  });

  test("a signal that comes after the wait is stored, and before the webhook is answered, is not lost", async () => {
    const { begin, until, execution, site, redeliver, world } = await sequenceScenario(waitOnce);
    site.respond(async (request) => {
      const answer = await redeliver(request);
      await world.sleep(2000);
      return answer;
    });
    await begin();
    await until(2 * SECOND);
    expect(await execution()).toMatchObject({ status: "running", steps: [{ status: "waiting" }] });
    await world.api("POST", SIGNALS, { name: "yes" });
    await until(10 * SECOND);
    expect((await execution()).result).toMatchObject({ signal: "yes" });
  });

  test("a signal is kept through a failure and a retry on request", async () => {
    let isDown = true;
    const { begin, until, execution, signal, ok, world } = await sequenceScenario(async (context) => {
      if (isDown) throw new Error("down");
      return [await waitOnce(context), await waitOnce(context)];
    });
    await begin({ max_retries: 0 });
    await signal("yes");
    await until(MINUTE);
    expect((await world.api("POST", SIGNALS, { name: "no" })).body.detail).toMatch(/is failed.*Retry its execution/);
    isDown = false;
    await ok("POST", `/executions/${(await execution()).id}/retry`);
    await until(2 * MINUTE);
    expect((await ok("GET", `/schedules/${KEY}`)).status).toBe("pending");
    await signal("no");
    await until(3 * MINUTE);
    expect((await execution()).result).toMatchObject([{ signal: "yes" }, { signal: "no" }]);
  });

  test("a wait that a deploy has renamed does not take the signal from the new one", async () => {
    const { begin, until, execution, signal, deploy } = await sequenceScenario(waitOnce);
    await begin();
    await until(MINUTE);
    await deploy(async ({ step }) => {
      await step.sleep("nap", "1m");
      return step.waitFor("answer", { signal: "yes", timeout: "1h", schema: z.coerce.number() });
    });
    await signal("yes", "7");
    await until(90 * SECOND);
    expect(outline(await execution())).toEqual(["reply: cancelled", "nap: waiting"]);
    await until(3 * MINUTE);
    expect(await execution()).toMatchObject({ result: { signal: "yes", data: 7 }, attempts: { length: 3 } });
  });

  test("a signal outside the allowed hours is acted on at their opening, in a manual run too", async () => {
    const { begin, until, execution, signal, ok } = await sequenceScenario(({ step }) =>
      step.waitFor("reply", { signal: "yes", timeout: "1d" }),
    );
    await begin({ run_at: undefined, cron: "0 1 1 1 *", timezone: "UTC", allowed_hours: "01:00-02:00" });
    await ok("POST", `/schedules/${KEY}/trigger`);
    await until(MINUTE);
    await signal("yes");
    await until(2 * HOUR);
    expect(await execution()).toMatchObject({ status: "success", finished_at: isoAt(HOUR) });
  });

  test("wake ends a sleep now, and times out a wait", async () => {
    const { begin, until, execution, client, world } = await sequenceScenario(async (context) => {
      await context.step.sleep("nap", "30d");
      return { got: await waitOnce(context) };
    });
    await begin();
    await until(MINUTE);
    const { id } = await execution();
    await expect(world.run(client.wakeExecution(id, { name: "reply" }))).rejects.toMatchObject({ status: 409 });
    await world.run(client.wakeExecution(id, { name: "nap" }));
    await until(2 * MINUTE);
    await world.run(client.wakeExecution(id));
    await until(3 * MINUTE);
    expect(await execution()).toMatchObject({ result: { got: null }, steps: [{ finished_at: isoAt(MINUTE) }, {}] });
  });
});

describe("sending a signal", () => {
  test("workflow.signal gives null unless a live schedule of its own workflow has the key", async () => {
    const { begin, until, drip, world, create } = await sequenceScenario(waitOnce);
    const send = (key) => world.run(drip().signal(key, "yes", { at: 1 }));
    await create({ key: "other", run_at: "1h" });
    const { id } = await begin();
    expect([await send("other"), await send("none"), await send(KEY)]).toEqual([
      null,
      null,
      { schedule_id: id, name: "yes" },
    ]);
    await until(MINUTE);
    expect(await send(KEY)).toBeNull();
  });

  test("a recurring schedule's goes to its oldest run that has begun, and is refused if there is none", async () => {
    const { begin, until, history, world, drip } = await sequenceScenario(waitOnce);
    await begin({ run_at: undefined, every: "2m", overlap: "allow", start_at: isoAt(MINUTE) });
    await expect(world.run(drip().signal(KEY, "yes"))).rejects.toMatchObject({ status: 409 });
    await until(4 * MINUTE);
    await world.run(drip().signal(KEY, "yes"));
    await until(4 * MINUTE + SECOND);
    expect((await history(KEY)).map(({ status }) => status)).toEqual(["success", "pending"]);

    await until(6 * MINUTE);
    const [first, , third] = await history(KEY);
    expect((await world.api("POST", SIGNALS, { name: "yes", execution_id: first.id })).status).toBe(409);
    await world.api("POST", SIGNALS, { name: "yes", execution_id: third.id });
    await until(6 * MINUTE + SECOND);
    expect((await history(KEY)).map(({ status }) => status)).toEqual(["success", "pending", "success"]);
  });

  test("is done once under an Idempotency-Key, and refused past its limits or outside a key's scope", async () => {
    const { begin, world, ok, signal } = await sequenceScenario(waitOnce);
    await begin({ run_at: "1h", user_id: "ann" });
    const send = async (body, options = {}) => (await world.api("POST", SIGNALS, body, options)).status;
    const headers = { "idempotency-key": "one" };
    expect([await send({ name: "a" }, { headers }), await send({ name: "a" }, { headers })]).toEqual([202, 202]);
    expect([await send({}), await send({ name: "a", data: "x".repeat(65_535) })]).toEqual([400, 413]);
    const { key } = await ok("POST", "/keys", { name: "bob", permissions: ["schedules:write"], user_id: "bob" });
    expect(await send({ name: "a" }, { key })).toBe(404);
    await world.sql(`insert into tickless.signals (schedule_id, name, data, sent_at)
      select schedule_id, name, data, sent_at from tickless.signals, generate_series(1, 98)`);
    await signal("the hundredth");
    expect(await send({ name: "a" })).toBe(409);
  });
});
