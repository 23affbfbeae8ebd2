import { describe, expect, it } from "vitest";
import { unreachable } from "../../src/testing/network.js";
import { MINUTE, scenario } from "../support/scenario.js";
import { isSettle } from "./support.js";

const COUNT = 40;
const CEILING = 10;
const isSettleAndClaim = (call) => isSettle(call) && call.body.includes("claim_due_executions");

/** Sends a backlog through a ceiling, and checks that each execution arrived once and succeeded. */
async function sendBacklog(prepare) {
  const { world, job, createMany, until } = await scenario({ env: { TICKLESS_MAX_IN_FLIGHT: String(CEILING) } });
  let [open, peak] = [0, 0];
  job.respond(async () => {
    peak = Math.max(peak, ++open);
    await world.sleep(200 + ((job.requests.length * 137) % 700));
    open--;
    return new Response();
  });
  await createMany(COUNT, { run_at: "10s" });
  await prepare(world);
  await until(3 * MINUTE);

  expect(job.requests).toHaveLength(COUNT);
  expect(new Set(job.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(COUNT);
  expect(peak).toBe(CEILING);
  expect(await world.sql("select distinct state from tickless.schedules")).toEqual([{ state: "completed" }]);
  const retried = await world.sql("select id from tickless.executions where attempt > 1");
  return { world, lastAt: job.arrivals().at(-1), retried: retried.length };
}

function onFirstSettleAndClaim(world, fault) {
  const remove = world.intercept("postgres", (call, proceed) => {
    if (!isSettleAndClaim(call)) return proceed();
    remove();
    return fault(proceed);
  });
}

describe("a drain at a ceiling", () => {
  it("settles and claims in one query", async () => {
    const { world, lastAt, retried } = await sendBacklog(() => {});
    const queries = world.calls.filter(({ service }) => service === "postgres");
    expect(queries.filter(isSettleAndClaim).length).toBeGreaterThan(queries.filter(isSettle).length / 2);
    expect(lastAt).toBeLessThan(13);
    expect(retried).toBe(0);
  });

  it("settles alone and goes on if Postgres refuses that query", async () => {
    const refuse = async () => Response.json({ message: "deadlock detected", code: "40P01" }, { status: 400 });
    const { lastAt, retried } = await sendBacklog((world) => onFirstSettleAndClaim(world, refuse));
    expect(lastAt).toBeLessThan(13);
    expect(retried).toBe(0);
  });

  it("still writes the outcomes if that query never arrives", async () => {
    const drop = () => Promise.reject(unreachable("connection reset"));
    expect((await sendBacklog((world) => onFirstSettleAndClaim(world, drop))).retried).toBe(0);
  });

  it("leaves the claimed rows to their leases if its answer is lost", async () => {
    const lose = (proceed) => proceed().then(() => Promise.reject(unreachable("connection reset")));
    expect((await sendBacklog((world) => onFirstSettleAndClaim(world, lose))).retried).toBeGreaterThan(0);
  });
});
