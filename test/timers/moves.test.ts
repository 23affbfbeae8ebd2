// A timer is moved while its old run is unfinished. The consumer must never get the old content after the new.
import { describe, expect, it } from "vitest";
import { isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

/** The consumer takes two seconds to fail the old content, and accepts any other. */
async function timer(policy = {}) {
  const made = await scenario({
    async handler({ json }) {
      if (json.data.params !== "old") return new Response();
      await made.world.sleep(2 * SECOND);
      return new Response(null, { status: 503 });
    },
  });
  const set = (params, second) =>
    made.create({ key: "k", params, run_at: isoAt(second * SECOND), if_past: "run", max_retries: 9, ...policy });
  const { id } = await set("old", 1);
  return { ...made, id, set, sent: () => made.job.requests.map(({ json }) => json.data.params) };
}

describe("a move withdraws a waiting retry", () => {
  it.each([
    ["an upsert", ({ set }) => set("new", 8)],
    ["a PATCH", ({ ok }) => ok("PATCH", "/schedules/k", { params: "new", run_at: "60s" })],
    [
      "a move during a pause",
      async ({ ok, set }) => [await ok("POST", "/schedules/k/pause", { until: "5s" }), await set("new", 60)],
    ],
  ])("through %s", async (_, move) => {
    const made = await timer();
    await made.until(5 * SECOND);
    await move(made);
    expect(await made.history(made.id)).toMatchObject([
      { status: "cancelled", error: expect.stringMatching(/another time.*503/) },
    ]);
    await made.until(2 * MINUTE);
    expect(made.sent()).toEqual(["old", "new"]);
  });

  it("but an old run that is retried on request is sent", async () => {
    const { ok, id, set, sent, until, history } = await timer();
    await until(5 * SECOND);
    await set("new", 8);
    await until(10 * SECOND);
    await ok("POST", `/executions/${(await history(id))[0].id}/retry`);
    await until(15 * SECOND);
    expect(sent()).toHaveLength(3);
  });
});

describe("after a move during the request", () => {
  it.each(["allow", "skip", "queue"])(
    "the retry goes on until the newer run begins, with overlap %s",
    async (overlap) => {
      const { id, set, sent, until, statuses, read } = await timer({ overlap });
      await until(2 * SECOND);
      await set("new", 25);
      await until(27 * SECOND);
      expect(await statuses(id)).toEqual(["cancelled", "success"]);
      expect((await read(id)).status).toBe("completed");
      await until(2 * MINUTE);
      expect(sent()).toEqual(["old", "old", "new"]);
    },
  );

  it.each([2, 0])("a request that fails after the newer run, set for %i s, is not retried", async (second) => {
    const { id, set, sent, until, statuses } = await timer({ retry_delay_secs: 0 });
    await until(1100);
    await set("new", second);
    await until(MINUTE);
    expect(sent()).toEqual(["old", "new"]);
    expect((await statuses(id)).sort()).toEqual(["cancelled", "success"]);
  });

  it("a retry that is due together with the newer run is not sent", async () => {
    const { set, sent, until, outage } = await timer();
    await until(2 * SECOND);
    await set("new", 25);
    await until(5 * SECOND);
    const restore = outage();
    await until(30 * SECOND);
    restore();
    await until(3 * MINUTE);
    expect(sent()).toEqual(["old", "new"]);
  });
});
