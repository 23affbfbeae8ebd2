import { describe, expect, it } from "vitest";
import { unreachable } from "../../src/testing/network.js";
import { MINUTE, SECOND, scenario } from "../support/scenario.js";
import { beforeQuery, isSettle } from "./support.js";

const OUTAGE = 5 * SECOND;
const isClaim = ({ body }) => body.includes("claim_due_executions");

/**
 * Every wait is as long as it can be. A slow claim uses up the time that a job may wait, sender objects are slow, each
 * request times out, a longer one keeps the outcomes gathering, and Postgres goes down just as they are written.
 */
async function worstCase(senders: string, claimMs: number) {
  const { world, job, addWorkflow, create, createMany, until } = await scenario({
    env: { ...(senders === "off" && { TICKLESS_SENDER: undefined }), TICKLESS_MAX_DRAINS: "1" },
    workflow: { timeout_secs: 5 },
  });
  job.respond(world.never);
  await addWorkflow("longer", { timeout_secs: 60 }, world.never);
  await create({ workflow_id: "longer", run_at: "5s", priority: 1, max_retries: 0 });
  await createMany(24, { run_at: "5s", max_retries: 0 });

  beforeQuery(world, isClaim, () => world.sleep(claimMs));
  world.intercept("sender", async (call, proceed) => {
    if (call.json.length > 0) await world.sleep(3900);
    return proceed();
  });
  let downUntil: number | undefined;
  const leaseLeft: number[] = [];
  world.intercept("postgres", async (call, proceed) => {
    if (isSettle(call) && call.body.includes("no answer within")) downUntil ??= world.now() + OUTAGE;
    if (downUntil && world.now() < downUntil) throw unreachable("connection reset");
    if (isSettle(call)) {
      const ends = await world.sql(
        "select tickless.ms(due_at) as at from tickless.executions where status = 'running'",
      );
      leaseLeft.push(...ends.map(({ at }) => Number(at) - world.now()));
    }
    return proceed();
  });
  await until(3 * MINUTE);

  const outcomes = await world.sql(`select attempt, error like '%no answer within 5 s' as timed_out, count(*)::int
    from tickless.executions where workflow_id = 'job' group by 1, 2`);
  return { outcomes, requests: job.requests.length, leastLeaseLeft: Math.min(...leaseLeft) };
}

describe.each(["on", "off"])("with sender objects %s, an outcome is written before its lease ends", (senders) => {
  const eachOnce = { requests: 24, outcomes: [{ attempt: 1, timed_out: true, count: 24 }] };

  it("when its request starts at the last moment, and Postgres then restarts", async () => {
    const { leastLeaseLeft, ...seen } = await worstCase(senders, senders === "on" ? 2000 : 5900);
    expect(seen).toEqual(eachOnce);
    expect(leastLeaseLeft).toBeGreaterThan(2 * SECOND);
    // Any more would mean that this test no longer comes near the end of the lease.
    expect(leastLeaseLeft).toBeLessThan(4 * SECOND);
  });

  it.each([5900, 9900])("when a claim of %i ms may have left it too little time to start", async (claimMs) => {
    const { leastLeaseLeft, ...seen } = await worstCase(senders, claimMs);
    expect(seen).toEqual(eachOnce);
    expect(leastLeaseLeft).toBeGreaterThan(2 * SECOND);
  });
});
