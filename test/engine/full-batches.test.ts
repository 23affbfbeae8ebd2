// The claim brings enough executions to fill batches, and a batch counts as one request.
import { expect, it } from "vitest";
import { isoAt, SECOND, scenario } from "../support/scenario.js";

const DUE = { run_at: isoAt(5 * SECOND) };
const itemsOf = (request) => request.json.data.executions;
/** The largest come first, because requests that start together arrive in any order. */
const sizes = ({ requests }) => requests.map((request) => itemsOf(request).length).sort((a, b) => b - a);
const countOf = async (t, status) =>
  (await t.world.sql("select count(*)::integer from tickless.executions where status = $1", [status]))[0].count;

it("sends a digest for 17,000 users in 170 webhooks", { timeout: 240_000 }, async () => {
  const t = await scenario({ workflow: { batch: { size: 100 } } });
  t.job.respond(() => t.world.sleep(300).then(() => new Response()));
  await t.createMany(17_000, (n) => ({ cron: "5 0 0 * * *", user_id: `u${n}`, params: { user: n } }));
  await t.until(8 * SECOND);
  expect(sizes(t.job)).toEqual(Array(170).fill(100));
  expect(new Set(t.job.requests.flatMap(itemsOf).map(({ user_id }) => user_id)).size).toBe(17_000);
  expect([await countOf(t, "success"), await countOf(t, "pending")]).toEqual([17_000, 17_000]);
});

it.each([
  ["Workers", {}],
  ["Workers without sender objects", { env: { TICKLESS_SENDER: undefined } }],
  ["Vercel", { host: "vercel" }],
  ["a timer", { wakeups: "timer" }],
  ["an alarm", { wakeups: "alarm" }],
])("fills a batch that is larger than a claim, on %s", async (_, options) => {
  const t = await scenario({ workflow: { batch: { size: 400 } }, ...options });
  await t.createMany(830, DUE);
  await t.until(6 * SECOND);
  expect(sizes(t.job)).toEqual([400, 400, 30]);
});

it("fills the batches of many tenants, who still take turns", async () => {
  const t = await scenario({ workflow: { batch: { size: 50 } } });
  t.job.respond(() => t.world.sleep(2 * SECOND).then(() => new Response()));
  await t.createMany(4000, (n) => ({ ...DUE, tenant_id: `t${n % 40}` }));
  await t.until(6 * SECOND);
  expect(sizes(t.job)).toEqual(Array(80).fill(50));
  // Requests that start together arrive in any order, so the turns are read from the claims' numbers in the leases.
  const tenants = await t.world.sql(`
    select min(claim) as first, max(claim) as second
    from (select tenant_id, split_part(claim_token, '-', 2)::integer as claim from tickless.executions) leases
    group by tenant_id`);
  expect(tenants.filter(({ first, second }) => first < second)).toHaveLength(40);
  const lastOfFirstTurns = Math.max(...tenants.map(({ first }) => first));
  expect(tenants.filter(({ second }) => second < lastOfFirstTurns)).toEqual([]);
  await t.until(8 * SECOND);
});

it("fills a batch across tenants, if they may be mixed", async () => {
  const t = await scenario({ workflow: { batch: { size: 300, mix_tenants: true } } });
  await t.createMany(600, (n) => ({ ...DUE, tenant_id: `t${n}` }));
  await t.until(6 * SECOND);
  expect(sizes(t.job)).toEqual([300, 300]);
});

it("counts a batch as one request against the ceiling", async () => {
  const t = await scenario({ workflow: { batch: { size: 20 } }, env: { TICKLESS_MAX_IN_FLIGHT: "3" } });
  t.job.respond(() => t.world.sleep(2 * SECOND).then(() => new Response()));
  await t.createMany(120, DUE);
  await t.until(12 * SECOND);
  expect(sizes(t.job)).toEqual(Array(6).fill(20));
  expect(t.job.arrivals().map(Math.floor)).toEqual([5, 5, 5, 7, 7, 7]);
});

it("lets no lower priority fill a batch ahead of the rest at a limit", async () => {
  const t = await scenario({
    workflow: { batch: { size: 100 }, max_concurrency: 300 },
    handler: () => t.world.never(),
  });
  await t.createMany(700, (n) => ({ ...DUE, priority: n < 350 ? 0 : 1, params: { isUrgent: n >= 350 } }));
  await t.until(6 * SECOND);
  expect(t.job.requests.flatMap(itemsOf).map(({ params }) => params.isUrgent)).toEqual(Array(300).fill(true));
});

it("keeps a free Worker's batches within its budget of executions", async () => {
  const t = await scenario({ workflow: { batch: { size: 100 } }, env: { TICKLESS_PLAN: "free" } });
  await t.createMany(100, DUE);
  await t.until(20 * SECOND);
  expect(sizes(t.job)).toEqual(Array(5).fill(20));
});
