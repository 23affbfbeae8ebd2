// A snooze stands in for a run that awaits its retry, so the consumer hears nothing before the snooze, and then once.
import { describe, expect, it } from "vitest";
import { isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

/** The consumer takes two seconds to fail its first request, at 1 s, and accepts any other. */
async function failingOnce(fields) {
  const made = await scenario({
    async handler() {
      if (made.job.requests.length > 1) return new Response();
      await made.world.sleep(2 * SECOND);
      return new Response(null, { status: 503 });
    },
  });
  await made.create({ key: "k", ...fields });
  const snooze = (second, rest?) => made.ok("POST", "/schedules/k/snooze", { until: isoAt(second * SECOND), ...rest });
  return { ...made, snooze };
}

describe.each([
  ["a one-off", { run_at: "1s" }, "completed"],
  ["a recurring schedule", { every: "1h", start_at: isoAt(SECOND), overlap: "queue" }, "pending"],
])("a snooze of %s", (_, fields, status) => {
  it.each([
    ["while its retry waits", 5],
    ["during the request that fails", 2],
  ])("withdraws the retry, %s", async (_, second) => {
    const { job, until, snooze, statuses, read } = await failingOnce(fields);
    await until(second * SECOND);
    await snooze(60);
    await until(2 * MINUTE);
    expect([job.arrivals(), await statuses("k")]).toEqual([
      [1, 60],
      ["cancelled", "success"],
    ]);
    expect((await read("k")).status).toBe(status);
  });

  it("withdraws a retry that a pause holds", async () => {
    const { job, until, snooze, ok } = await failingOnce(fields);
    await until(5 * SECOND);
    await ok("POST", "/schedules/k/pause", { until: "20s" });
    await snooze(60, { keep_paused: true });
    await until(2 * MINUTE);
    expect(job.arrivals()).toEqual([1, 60]);
  });
});

it("a snooze withdraws the retry of an earlier snooze", async () => {
  const { job, until, snooze } = await failingOnce({ cron: "@daily" });
  await snooze(1);
  await until(5 * SECOND);
  await snooze(60);
  await until(2 * MINUTE);
  expect(job.arrivals()).toEqual([1, 60]);
});

it("a skip of a one-off that awaits its retry is refused, and says how to end the retry", async () => {
  const { world, until, history } = await failingOnce({ run_at: "1s" });
  await until(5 * SECOND);
  const [{ id }] = await history("k");
  const { status, body } = await world.api("POST", "/schedules/k/skip");
  expect([status, body.detail]).toEqual([409, expect.stringContaining(`/executions/${id}/cancel`)]);
});
