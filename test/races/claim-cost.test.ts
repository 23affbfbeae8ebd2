// What a claim reads is counted by Postgres itself, so these tests do not depend on the machine's speed.
import { describe, expect, it, onTestFinished } from "vitest";
import { SECOND, START, scenario } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";
import { connectTo } from "./connections.js";

const AT = START + 10 * SECOND;
const BACKLOG = 600;

/** The workflow `job` has a backlog, and 20 executions of the workflow `other` are due behind it. */
async function backlogBeforeOthers(workflow = {}) {
  const { world, createMany, addWorkflow } = await scenario({ workflow, ticks: false });
  world.intercept("wake", async () => new Response());
  await addWorkflow("other");
  await createMany(BACKLOG, { run_at: "9s" });
  await createMany(20, { run_at: "10s", workflow_id: "other" });
  const drains = [await connectTo(world), await connectTo(world)];
  for (const { close } of drains) onTestFinished(close);
  return drains;
}

/** Claims, and returns how many executions each workflow got and how many rows of the table that read. */
async function countedClaim(drain, limit, changes) {
  const fetched = "select idx_tup_fetch::integer as rows from pg_stat_xact_user_tables where relname = 'executions'";
  await drain.begin();
  const [before] = (await drain.query(fetched)).rows;
  const { executions, backlog } = await drain.claim(AT, limit, { count_up_to: 0, ...changes });
  const [after] = (await drain.query(fetched)).rows;
  await drain.commit();
  const claimed = {};
  for (const { workflow_id } of executions) claimed[workflow_id] = (claimed[workflow_id] ?? 0) + 1;
  return { claimed, backlog, reads: after.rows - before.rows };
}

describe.runIf(hasRealPostgres)("a claim beside a backlog", () => {
  it("reads neither the rows that exceed a ceiling, nor the backlog that waits behind it", async () => {
    const [drain] = await backlogBeforeOthers();
    await drain.claim(AT, 25);
    const filling = await countedClaim(drain, 250, { max_in_flight: 30 });
    expect(filling).toMatchObject({ claimed: { job: 5, other: 20 }, backlog: { has_more: false, is_any_full: true } });
    expect(filling.reads).toBeLessThan(BACKLOG / 2);

    const empty = await countedClaim(drain, 250, { max_in_flight: 30 });
    expect(empty.claimed).toEqual({});
    expect(empty.reads).toBeLessThan(BACKLOG / 4);
  });

  it("fills its batch although a destination with nothing due has little room", async () => {
    const [drain] = await backlogBeforeOthers();
    await drain.claim(AT, 20, { passed_over: ["job"] });
    expect((await countedClaim(drain, 21, { max_in_flight: 22 })).claimed).toEqual({ job: 21 });
  });

  it("passes over a workflow whose gates another claim has, and says that it is still due", async () => {
    const [first, second] = await backlogBeforeOthers({ limits: [{ concurrency: 1, by: "tenant_id" }] });
    await first.begin();
    await first.claim(AT, 1);
    const beside = await countedClaim(second, 250);
    await first.commit();
    expect(beside).toMatchObject({ claimed: { other: 20 }, backlog: { has_more: true } });
    expect(beside.reads).toBeLessThan(BACKLOG / 2);
  });
});
