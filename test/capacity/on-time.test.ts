import { describe, expect, it } from "vitest";
import { answerAfter } from "../faults/support.js";
import { isoAt, SECOND, START } from "../support/scenario.js";
import { distantScenario, lateness, ordinaryConsumer, report, sized } from "./network.js";

// Late enough for the schedules to have been made, and clear of a tick.
const FROM = 10 * SECOND;
const connections = (world) => Math.max(...world.invocations.map(({ peakOpenRequests }) => peakOpenRequests));

describe.each(process.env.TEST_FULL_SIZE ? ["on", "off"] : ["on"])(
  "on a real network, with sender objects %s",
  (senders) => {
    /** Without them the figures are only reported, and nothing may be lost or early. */
    const within = (figure: number, target: number) => senders === "on" && expect(figure).toBeLessThanOrEqual(target);

    async function run(count: number, fields, seconds: number, consumer = ordinaryConsumer, distances = {}) {
      const { world, job, createMany, until } = await distantScenario({
        env: senders === "on" ? {} : { TICKLESS_SENDER: undefined },
        distances,
      });
      const handler = consumer(world);
      job.respond(handler);
      await createMany(count, fields);
      await until(FROM + seconds * SECOND);
      const late = lateness(job.requests);
      expect(late.min).toBeGreaterThanOrEqual(0);
      expect(connections(world)).toBeLessThanOrEqual(6);
      expect(new Set(job.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(job.requests.length);
      return report({ ...late, messages: world.counts.qstashMessages, peak: handler.peak });
    }

    it("20 every-second crons do not drift", async () => {
      const seconds = sized(senders === "on" ? 3600 : 300, 20);
      const bounds = { start_at: isoAt(FROM), end_at: isoAt(FROM + (seconds - 1) * SECOND) };
      const { count, p99 } = await run(20, { cron: "* * * * * *", ...bounds }, seconds + 20);
      expect(count).toBe(20 * seconds);
      within(p99, 1000);
    });

    it("20 one-offs a second", async () => {
      const seconds = sized(120, 15);
      const fields = (index) => ({ run_at: isoAt(FROM + Math.floor(index / 20) * SECOND) });
      const { count, p99, messages } = await run(20 * seconds, fields, seconds + 20);
      expect(count).toBe(20 * seconds);
      within(p99, 100);
      within(messages, 1.1 * seconds);
    });

    it("100 crons every 5 s", async () => {
      const slots = sized(24, 3);
      const bounds = { start_at: isoAt(FROM), end_at: isoAt(FROM + (slots - 1) * 5 * SECOND) };
      const { count, p99, messages } = await run(100, { cron: "*/5 * * * * *", ...bounds }, slots * 5 + 20);
      expect(count).toBe(100 * slots);
      within(p99, 200);
      within(messages, 3 * slots);
    });

    it("ten a second to an instant consumer, with Postgres 40 ms away", async () => {
      const seconds = sized(60, 5);
      const fields = (index) => ({ run_at: isoAt(FROM + Math.floor(index / 10) * SECOND) });
      const { count, p50 } = await run(10 * seconds, fields, seconds, () => () => new Response(), { postgres: 40 });
      expect(count).toBe(10 * seconds);
      within(p50, 20);
    });

    it("1,000 at once to a consumer that takes 25 s", async () => {
      const { count, max } = await run(1000, { run_at: isoAt(FROM) }, 120, (world) => answerAfter(world, 25 * SECOND));
      expect(count).toBe(1000);
      within(max, 5 * SECOND);
    });

    it("a burst keeps near the ceiling, and does not pass it by much", async () => {
      const size = sized(10_000, 2500);
      const { count, max, peak } = await run(size, { run_at: isoAt(FROM) }, 90);
      expect(count).toBe(size);
      within(max, 1.5 * size);
      expect(peak).toBeLessThanOrEqual(1250);
    });
  },
);

describe("a claim made one round trip ahead", () => {
  it("sends nothing that a pause had stopped before the second", async () => {
    const { world, job, createMany, until } = await distantScenario({ distances: { postgres: 40 } });
    const schedules = await createMany(12, { run_at: isoAt(FROM) });
    const stoppedAt = new Map();
    schedules.forEach(({ id }, index) => {
      world.clock.after(START + FROM - world.now() - 160 + index * 10, () => {
        void world.api("POST", `/schedules/${id}/pause`).then(() => stoppedAt.set(id, world.now()));
      });
    });
    await until(FROM + SECOND);
    const sent = job.requests.map(({ json }) => json.data.schedule_id);
    expect(sent.length).toBeGreaterThan(0);
    expect(sent.length).toBeLessThan(12);
    for (const id of sent) expect(stoppedAt.get(id)).toBeGreaterThanOrEqual(START + FROM);
  });

  it("does not judge overlap early", async () => {
    const { world, job, create, until } = await distantScenario({ distances: { postgres: 40 } });
    job.respond(answerAfter(world, 900));
    await create({ cron: "* * * * * *", overlap: "skip", start_at: isoAt(FROM), max_runs: 8 });
    await until(FROM + 8 * SECOND);
    expect(job.requests).toHaveLength(8);
  });
});
