import { describe, expect, test } from "vitest";
import * as z from "zod";
import { defer, NonRetryableError, StepError, snooze } from "../../src/sdk/serve.js";
import { HOUR, isoAt, MINUTE, outline, SECOND, sequenceScenario } from "./support.js";

describe("steps and sleeps", () => {
  test("a sequence is one execution, whose steps each run once, with one webhook for each stretch between sleeps", async () => {
    const { begin, until, done, execution, site } = await sequenceScenario(async ({ step, work }) => {
      const user = await step.run("load", work("load", { name: "Ann" }));
      await step.run("welcome", work("welcome"));
      await step.sleep("settle in", "10m");
      await step.run("tips", work("tips"));
      await step.sleep("until then", new Date(isoAt(HOUR)));
      return user.name;
    });
    await begin();
    await until(MINUTE);
    const asleep = await execution();
    expect(asleep).toMatchObject({ status: "pending", waiting_for: "sleep", next_attempt_at: isoAt(601 * SECOND) });
    expect(asleep.steps).toMatchObject([
      { name: "load", kind: "run", status: "done", result: { name: "Ann" }, finished_at: isoAt(SECOND) },
      { name: "welcome", result: null },
      { kind: "sleep", status: "waiting", started_at: isoAt(SECOND), until: isoAt(601 * SECOND), finished_at: null },
    ]);
    await until(HOUR);
    expect(done).toEqual([
      ["load", 1],
      ["welcome", 1],
      ["tips", 601],
    ]);
    expect(await execution()).toMatchObject({ id: asleep.id, status: "success", result: "Ann", waiting_for: null });
    expect(site.requests.map(({ json }) => json.data.steps?.length)).toEqual([undefined, 3, 5]);
  });

  test("a step costs one request to Tickless and one query", async () => {
    const costs = [];
    const { begin, until, world } = await sequenceScenario(
      async ({ step }) => {
        const count = () => [world.invocations.length, world.calls.length];
        for (const take of [
          () => step.run("a", () => 1),
          () => step.run("a", () => 2),
          () => step.sleep("b", new Date(0)),
        ]) {
          const before = count();
          await take();
          costs.push(count().map((after, index) => after - before[index]));
        }
      },
      {},
      { wakeups: "qstash" },
    );
    await begin();
    await until(SECOND);
    expect(costs).toEqual([
      [1, 1],
      [1, 1],
      [1, 1],
    ]);
  });

  test("neither catch nor finally sees a sleep, and a result passes through JSON the first time too", async () => {
    const seen = [];
    const { begin, until, execution } = await sequenceScenario(async ({ step }) => {
      try {
        seen.push(await step.run("odd", () => ({ at: new Date(0), gone: undefined, text: "\0\ud800" })));
        seen.push(await step.run("nothing", () => undefined), await step.run("null", () => null));
        seen.push(await step.run("date", () => new Date(0), { schema: z.coerce.date() }));
        await step.sleep("nap", "5s");
      } catch {
        seen.push("caught");
      } finally {
        seen.push("finally");
      }
    });
    await begin();
    await until(MINUTE);
    const pass = [{ at: "1970-01-01T00:00:00.000Z", text: "\0\ud800" }, undefined, null, new Date(0)];
    expect(seen).toStrictEqual([...pass, ...pass, "finally"]);
    expect((await execution()).steps[0].result).toEqual(pass[0]);
  });

  test("a repeated name is known by its count, and each step has its own idempotency key, the same in each try", async () => {
    const keys = [];
    const { begin, until, execution } = await sequenceScenario(async ({ step, attempt }) => {
      const results = [];
      for (const index of [1, 2]) {
        const mail = ({ idempotencyKey }) => {
          keys.push(idempotencyKey);
          if (attempt === 1) throw new Error("busy");
          return index;
        };
        results.push(await step.run("mail für 🙂", mail));
        await step.sleep("nap", "5s");
      }
      return results;
    });
    await begin();
    await until(MINUTE);
    expect(await execution()).toMatchObject({ result: [1, 2], steps: [1, 1, 2, 2].map((count) => ({ count })) });
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2]);
    expect(keys[0]).toMatch(/^[\w-]{20,64}$/);
  });

  test("after half of timeout_secs the handler yields between steps, which spends no retry", async () => {
    const { begin, until, done, execution, world, site } = await sequenceScenario(
      async ({ step, work }) => {
        for (const name of ["a", "b", "c", "d", "e"]) await step.run(name, () => world.sleep(4000).then(work(name)));
      },
      { timeout_secs: 10 },
    );
    await begin({ max_retries: 0 });
    await until(MINUTE);
    expect(done).toEqual([
      ["a", 5],
      ["b", 9],
      ["c", 14],
      ["d", 18],
      ["e", 23],
    ]);
    expect(site.requests).toHaveLength(3);
    expect((await execution()).steps[0]).toMatchObject({ started_at: isoAt(1000), finished_at: isoAt(5000) });
  });

  test("a workflow in the background sleeps by callback", async () => {
    const { begin, until, done } = await sequenceScenario(
      async ({ step, work }) => {
        await step.run("a", work("a"));
        await step.sleep("nap", "20s");
        await step.run("b", work("b"));
      },
      { background: true },
    );
    await begin();
    await until(MINUTE);
    expect(done).toEqual([
      ["a", 1],
      ["b", 21],
    ]);
  });

  test("start() runs steps in place, and says that it cannot sleep", async () => {
    const { drip } = await sequenceScenario(async ({ step, input }) => {
      const at = await step.run("a", () => new Date(0));
      if (input.sleeps) await step.sleep("nap", "1d");
      return at;
    });
    expect(await drip().start({ params: {} })).toBe("1970-01-01T00:00:00.000Z");
    await expect(drip().start({ params: { sleeps: true } })).rejects.toThrow(/"nap": start\(\) cannot sleep/);
  });
});

describe("the calendar", () => {
  // Tuesday 2 March is a holiday, and Berlin is an hour ahead of UTC.
  test.each([
    ["3 working days", {}, "2027-03-04T09:00:01"],
    ["5 working days", {}, "2027-03-08T09:00:01"],
    ["3 working days", { calendar_id: "de" }, "2027-03-05T09:00:01"],
    ["12h", { allowed_hours: "09:00-17:00" }, "2027-03-02T08:00:00"],
    ["12h", { allowed_hours: "09:00-17:00", calendar_id: "de" }, "2027-03-03T08:00:00"],
    ["08:30", {}, "2027-03-02T07:30:00"],
  ])("a sleep of %s with %o ends at %s", async (delay, fields, end) => {
    const run = ({ step }) => step.sleep("nap", delay);
    const { begin, world, ok, execution } = await sequenceScenario(run, {}, { start: "2027-03-01T09:00:00Z" });
    await ok("PUT", "/calendars/de", { holidays: ["2027-03-02"] });
    await begin({ timezone: "Europe/Berlin", ...fields });
    await world.advance(SECOND);
    expect(await execution()).toMatchObject({ next_attempt_at: `${end}.000Z`, steps: [{ until: `${end}.000Z` }] });
  });
});

describe("failures", () => {
  const failing = (times: number, work) => () => {
    if (work() !== null && times-- > 0) throw new Error("the bank is down");
  };

  const inside = (take) => (step) => step.run("a", () => Promise.resolve().then(() => take(step)));

  test("a subclass of NonRetryableError is final under a name of its own", async () => {
    class Declined extends NonRetryableError {
      name = "Declined";
    }
    const { begin, until, execution } = await sequenceScenario(({ step }) =>
      step.run("charge", () => Promise.reject(new Declined("no funds"))),
    );
    await begin();
    await until(MINUTE);
    expect(await execution()).toMatchObject({ status: "failed", attempts: [{}] });
  });

  test("a step that returns snooze() runs again then, and spends no retry", async () => {
    const { begin, until, done, execution } = await sequenceScenario(({ step, work, attempt }) =>
      step.run("send", work("send", attempt === 1 ? snooze("30s") : "sent")),
    );
    await begin({ max_retries: 0 });
    await until(MINUTE);
    expect(done.map(([, second]) => second)).toEqual([1, 31]);
    expect(await execution()).toMatchObject({ status: "success", result: "sent" });
  });

  test("a step that returns a Response is done only if that is a success", async () => {
    const { begin, until, names, execution } = await sequenceScenario(({ step, work, attempt }) =>
      step.run("post", work("post", new Response("text", { status: attempt === 1 ? 503 : 200 }))),
    );
    await begin();
    await until(MINUTE);
    expect(names()).toEqual(["post", "post"]);
    const { status, attempts, steps } = await execution();
    expect([status, attempts[0].error]).toEqual(["success", 'HTTP 500: Step "post" failed: It got HTTP 503: text']);
    expect(steps[0].result).toBeNull();
  });

  test("each step has the retries afresh, also after its expiry, and sleeps spend none", async () => {
    const left = { a: 2, b: 2, c: 2 };
    const { begin, until, names, execution } = await sequenceScenario(async ({ step, work }) => {
      for (const name of ["a", "b", "c"]) {
        await step.run(name, failing(left[name]--, work(name)));
        if (name === "b") await step.sleep("nap", "1m");
      }
    });
    await begin({ max_retries: 2, retry_delay_secs: 1 });
    await until(5 * MINUTE);
    expect(names().join("")).toBe("aaabbbccc");
    expect((await execution()).status).toBe("success");
  });

  test("expires_after_secs covers only the first start", async () => {
    let failures = 1;
    const { begin, until, execution, world } = await sequenceScenario(async ({ step }) => {
      await step.run("slow", () => world.sleep(8000));
      await step.run(
        "a",
        failing(failures--, () => {}),
      );
      await step.sleep("nap", "1m");
    });
    await begin({ expires_after_secs: 5 });
    await until(5 * MINUTE);
    expect(await execution()).toMatchObject({ status: "success", attempts: { length: 3 } });
  });

  test("an attempt that stores a step and then times out has spent the next step's first try", async () => {
    const { begin, until, names, execution, world } = await sequenceScenario(async ({ step, work, attempt }) => {
      await step.run("a", failing(attempt === 1 ? 1 : 0, work("a")));
      await step.run("b", () => (attempt === 2 ? world.never() : work("b")()));
    });
    await begin({ max_retries: 1 });
    await until(5 * MINUTE);
    expect(names()).toEqual(["a", "a", "b"]);
    expect((await execution()).attempts[1].error).toMatch(/could not be reached/);
  });

  test("a step without retries left fails the run by name, and a retry on request goes on from it", async () => {
    let isDown = true;
    const { begin, until, names, execution, ok, read, errors } = await sequenceScenario(async ({ step, work }) => {
      await step.run("a", work("a"));
      await step.run("charge", failing(Number(isDown), work("charge")));
      await step.sleep("nap", "1h");
    });
    const { id } = await begin({ max_retries: 1 });
    await until(2 * SECOND);
    expect(outline(await execution())).toEqual(["a: done", "charge: retrying"]);
    await until(MINUTE);
    const failed = await execution();
    expect(failed).toMatchObject({ status: "failed", error: 'HTTP 422: Step "charge" failed: the bank is down' });
    expect(failed.steps[1]).toMatchObject({ status: "failed", error: "the bank is down" });
    expect(errors.map((error) => (error.cause ?? error).message)).toEqual(["the bank is down", "the bank is down"]);

    isDown = false;
    await ok("POST", `/executions/${failed.id}/retry`);
    expect((await read(id)).status).toBe("pending");
    await until(2 * MINUTE);
    expect(names()).toEqual(["a", "charge", "charge", "charge"]);
    await ok("DELETE", `/schedules/${id}`);
    expect(outline(await execution())).toEqual(["a: done", "charge: done", "nap: cancelled"]);
  });

  test("a final failure can be caught, is thrown the same in each replay, and stays through a retry", async () => {
    const caught = new Set();
    let isDown = true;
    const { begin, until, names, execution, ok } = await sequenceScenario(async ({ step, work }) => {
      const charge = step.run("charge", () => Promise.reject(new NonRetryableError(work("charge", "declined")())));
      // The failure is not awaited for a while, which must not count as an unhandled rejection.
      await step.sleep("nap", "5s");
      await charge.catch((error) => caught.add(`${error instanceof StepError} ${error.step} ${error.reason}`));
      await step.run("apologise", failing(Number(isDown), work("apologise")));
    });
    await begin({ max_retries: 0 });
    await until(MINUTE);
    isDown = false;
    await ok("POST", `/executions/${(await execution()).id}/retry`);
    await until(2 * MINUTE);
    expect([...caught]).toEqual(["true charge declined"]);
    expect(names()).toEqual(["charge", "apologise", "apologise"]);
    expect((await execution()).status).toBe("success");
  });

  test("a failure that the code cleans up after and throws again is run again by a retry", async () => {
    let isDown = true;
    const { begin, until, names, execution, ok } = await sequenceScenario(({ step, work }) =>
      step.run("charge", failing(Number(isDown), work("charge"))).catch(async (error) => {
        await step.run("alert", work("alert"));
        throw error;
      }),
    );
    await begin({ max_retries: 0 });
    await until(MINUTE);
    isDown = false;
    await ok("POST", `/executions/${(await execution()).id}/retry`);
    await until(2 * MINUTE);
    expect(names()).toEqual(["charge", "alert", "charge"]);
  });

  test.each([
    ["a result over 64 KiB", (step) => step.run("big", () => "x".repeat(65_535)), /"big".*over 64 KiB/],
    ["a result that is no JSON", (step) => step.run("big", () => 1n), /"big".*BigInt/],
    ["a sleep of over a year", (step) => step.sleep("long", "367d"), /"long".*over a year/],
    ["a delay that is none", (step) => step.sleep("nap", "soon"), /"nap".*until: "soon"/],
    ["a bare number", (step) => step.sleep("nap", 5000), /"nap".*must be a delay/],
    ["a wait without a timeout", (step) => step.waitFor("w", { signal: "a" }), /"w".*timeout: must be/],
    ["a wait without a signal", (step) => step.waitFor("w", { timeout: "1d" }), /"w".*at least one signal/],
    ["a step without a name", (step) => step.run(() => 1), /first argument is its name/],
    ["a step in a step", (step) => step.run("a", () => step.sleep("b", "1s")), /"b" is inside "a"/],
    ["a sleep after an await in a step", inside((step) => step.sleep("b", "1s")), /"b" is inside "a"/],
    ["a run after an await in a step", inside((step) => step.run("b", () => 1)), /"b" is inside "a"/],
    ["defer() in a step", (step) => step.run("a", () => defer()), /"a".*waitFor/],
  ])("%s fails the run at once, whatever the code catches", async (_, take, reason) => {
    const { begin, until, execution } = await sequenceScenario(({ step }) => take(step).catch(() => "caught"));
    await begin();
    await until(MINUTE);
    expect(await execution()).toMatchObject({ status: "failed", error: expect.stringMatching(reason), attempts: [{}] });
  });

  test("steps that are too long for a webhook are fetched, and over 1 MiB of results fails the run", async () => {
    const { begin, until, execution, names, site } = await sequenceScenario(async ({ step, work }) => {
      for (let index = 1; ; index++) {
        await step.run(`part ${index}`, work("part", "x".repeat(65_534)));
        if (index === 15) await step.sleep("nap", "5s");
      }
    });
    await begin();
    await until(MINUTE);
    expect(site.requests[1].json.data.steps).toBeNull();
    expect(names()).toHaveLength(17);
    expect((await execution()).error).toMatch(/"part 17".*at most 1 MiB/);
  });

  test("the 1,001st step fails the run", async () => {
    const { begin, until, execution, world } = await sequenceScenario(async ({ step }) => {
      await step.sleep("nap", "5s");
      await step.run("last", () => {});
      await step.run("too many", () => {});
    });
    await begin();
    await until(2 * SECOND);
    await world.sql(`insert into tickless.steps (execution_id, name, count, position, kind, status, attempt, started_at, finished_at)
      select execution_id, 'old', n, n + 1, 'run', 'done', 1, started_at, started_at from tickless.steps, generate_series(1, 998) n`);
    await until(MINUTE);
    expect(await execution()).toMatchObject({
      error: expect.stringMatching(/"too many".*at most 1,000 steps/),
      steps: { length: 1000 },
    });
  });
});

describe("parallel steps", () => {
  test("a sibling is stored before the attempt ends at a sleep or a failure", async () => {
    const { begin, until, done, execution, world } = await sequenceScenario(({ step, work, attempt }) =>
      Promise.all([
        step.sleep("nap", "1m"),
        step.run("flaky", () => (attempt === 1 ? Promise.reject(new Error("no")) : 1)),
        step.run("slow", () => world.sleep(3000).then(work("slow", 2))).then(() => step.run("next", work("next", 3))),
      ]),
    );
    await begin({ retry_delay_secs: 0, max_retries: 1 });
    await until(2 * MINUTE);
    expect(done.map(([name]) => name)).toEqual(["slow", "next"]);
    expect(done[1][1]).toBeLessThan(10);
    expect(await execution()).toMatchObject({ result: [null, 1, 3], finished_at: isoAt(61 * SECOND) });
  });

  const wrap = () => Promise.reject(new NonRetryableError("could not send"));
  const cleanUp = (error, step) => step.run("alert", () => {}).then(() => Promise.reject(error));
  test.each([
    ["have names of their own", (index) => `send ${index}`, (error) => Promise.reject(error)],
    ["share a name", () => "send", (error) => Promise.reject(error)],
    ["end in an error of the code's own", (index) => `send ${index}`, wrap],
    ["share a name and are cleaned up after", () => "send", cleanUp],
  ])("one retry on request runs all the failed steps again, if they %s", async (_, nameOf, onFailure) => {
    let isDown = true;
    const { begin, until, names, execution, ok, world } = await sequenceScenario(({ step, work }) => {
      const send = (index) => async () => {
        await world.sleep(100 * index);
        if (isDown && index < 3) throw new Error("the mail is down");
        return work(`sent ${index}`, index)();
      };
      const sending = [1, 2, 3].map((index) => step.run(nameOf(index), send(index)));
      return Promise.all(sending).catch((error) => onFailure(error, step));
    });
    await begin({ max_retries: 0 });
    await until(MINUTE);
    isDown = false;
    await ok("POST", `/executions/${(await execution()).id}/retry`);
    await until(2 * MINUTE);
    expect(await execution()).toMatchObject({ status: "success", result: [1, 2, 3] });
    expect(names()).toEqual(["sent 3", "sent 1", "sent 2"]);
  });

  test("a step that has failed for good ends the run, whatever retries its siblings have left", async () => {
    const { begin, until, execution } = await sequenceScenario(({ step }) =>
      Promise.all([step.run("lost", wrap), step.run("flaky", () => Promise.reject(new Error("busy")))]),
    );
    await begin();
    await until(MINUTE);
    expect(await execution()).toMatchObject({
      status: "failed",
      error: expect.stringMatching(/"lost"/),
      attempts: [{}],
    });
  });

  test("a race has the same winner in each replay", async () => {
    const winners = [];
    const { begin, until } = await sequenceScenario(async ({ step }) => {
      const after = (delay) => step.sleep(delay, delay).then(() => delay);
      winners.push(await Promise.race([after("20s"), after("10s")]));
      await step.sleep("nap", "30s");
    });
    await begin();
    await until(MINUTE);
    expect(winners).toEqual(["10s", "10s", "10s"]);
  });

  test("steps that begin together may share a name, but branches may not", async () => {
    const { begin, until, execution, world } = await sequenceScenario(async ({ step }) => {
      const later = (ms) => () => world.sleep(ms).then(() => ms);
      const together = await Promise.all([300, 100].map((ms) => step.run("same", later(ms))));
      await step.sleep("nap", "5s");
      await step.run("check", () => together);
      await Promise.all([1, 2].map((ms) => step.run(`first ${ms}`, later(ms)).then(() => step.run("then", later(9)))));
    });
    await begin();
    await until(MINUTE);
    const { steps, error } = await execution();
    expect(steps.find(({ name }) => name === "check").result).toEqual([300, 100]);
    expect(error).toMatch(/"then".*their own names/);
  });
});

describe("a deploy during a sleep", () => {
  const before = async ({ step, work }) => {
    await step.run("a", work("a"));
    await step.run("b", work("b"));
    await step.sleep("nap", "1m");
    await step.run("removed", work("removed"));
  };

  test("may add, remove and reorder steps, and a stored sleep keeps its end", async () => {
    const { begin, until, done, deploy } = await sequenceScenario(before);
    await begin();
    await until(2 * SECOND);
    await deploy(async ({ step, work }) => {
      await step.run("b", work("b"));
      await step.run("added", work("added"));
      await step.sleep("nap", "1h");
      await step.run("a", work("a"));
      await step.run("last", work("last"));
    });
    await until(2 * MINUTE);
    expect(done).toEqual([
      ["a", 1],
      ["b", 1],
      ["added", 61],
      ["last", 61],
    ]);
  });

  test("fails the run if a name now has another kind", async () => {
    const { begin, until, names, deploy, execution } = await sequenceScenario(before);
    await begin();
    await until(2 * SECOND);
    await deploy(({ step, work }) => step.run("nap", work("nap")).catch(() => {}));
    await until(2 * MINUTE);
    expect((await execution()).error).toMatch(/The step "nap" is stored as a sleep, and is now a run\./);
    expect(names()).toEqual(["a", "b"]);
  });
});
