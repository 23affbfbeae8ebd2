import { describe, expect, it } from "vitest";
import { answerAfter } from "../faults/support.js";
import { isoAt, SECOND } from "../support/scenario.js";
import { distantScenario, lateness, report, sized } from "./network.js";

const FROM = 10 * SECOND;
const FREE = { env: { TICKLESS_PLAN: "free" }, qstash: { parallelism: 10 } };

describe("a neighbour is on time beside hosts that hang, through their retries", () => {
  it.each([
    { name: "one host behind many addresses", hosts: 1, each: sized(1000, 300) },
    {
      name: "more addresses than the ceiling",
      hosts: 1,
      each: sized(5000, 300),
      env: { TICKLESS_MAX_IN_FLIGHT: `${sized(1000, 60)}` },
    },
    {
      name: "one host, with no sender objects",
      hosts: 1,
      each: sized(1000, 100),
      env: { TICKLESS_SENDER: undefined, TICKLESS_MAX_DRAINS: `${sized(70, 10)}` },
    },
    {
      name: "one host, on Vercel",
      hosts: 1,
      each: sized(1000, 150),
      host: "vercel",
      env: { TICKLESS_MAX_DRAINS: `${sized(16, 2)}` },
    },
    { name: "50 addresses, on the free plan", hosts: 1, each: 50, ...FREE },
    { name: "50 hosts", hosts: 50, each: sized(100, 8) },
  ])("$name", async ({ name: _name, hosts, each, ...options }) => {
    const { world, job, create, createMany, until } = await distantScenario(options);
    const hanging = Array.from({ length: hosts }, () => world.consumer(world.never));
    await createMany(hosts * each, (index) => ({
      workflow_id: undefined,
      url: `${hanging[Math.floor(index / each)].url}?order=${index}`,
      run_at: isoAt(FROM),
    }));
    const seconds = sized(120, 50);
    await create({ cron: "*/2 * * * * *", start_at: isoAt(FROM), end_at: isoAt(FROM + seconds * SECOND) });
    await until(FROM + (seconds + 3) * SECOND);
    const { count, max } = report(lateness(job.requests));
    expect(count).toBe(seconds / 2 + 1);
    expect(max).toBeLessThan(2 * SECOND);
    const timedOut = await world.sql("select from tickless.executions where error like '%no answer within 30 s%'");
    expect(timedOut.length).toBeGreaterThan(0);
  });
});

describe("a small tenant is on time behind a large one", () => {
  it.each([
    { cap: 20, afterSecs: 1 },
    { cap: 20, afterSecs: 0 },
    { cap: null, afterSecs: 1 },
    { cap: null, afterSecs: 0 },
  ])("with the cap $cap, $afterSecs s later", async ({ cap, afterSecs }) => {
    const { world, job, createMany, until } = await distantScenario({ workflow: { max_concurrency: cap } });
    job.respond(answerAfter(world, cap ? 300 : 1500));
    await createMany(sized(10_000, 50), (index) => ({ run_at: "30d", tenant_id: `other-${index}` }));
    await createMany(sized(2000, cap ? 400 : 1200), { run_at: isoAt(FROM), tenant_id: "large" });
    await createMany(5, { run_at: isoAt(FROM + afterSecs * SECOND), tenant_id: "small" });
    await until(FROM + 3 * SECOND);
    const { count, max } = report(lateness(job.requests.filter(({ json }) => json.data.tenant_id === "small")));
    expect(count).toBe(5);
    expect(max).toBeLessThan(2 * SECOND);
  });
});

it("sends 150 jobs once each to a service that allows 10 a second", async () => {
  const { job, createMany, until } = await distantScenario({ workflow: { limits: [{ rate: 10, per: "1s" }] } });
  const inSecondFrom = (from: number) => job.requests.filter(({ at }) => at >= from && at < from + SECOND).length;
  job.respond(
    ({ at }) => new Response(null, { status: inSecondFrom(Math.floor(at / SECOND) * SECOND) > 10 ? 429 : 200 }),
  );
  await createMany(150, { run_at: isoAt(FROM) });
  await until(FROM + 60 * SECOND);
  const busiest = Math.max(...job.requests.map(({ at }) => inSecondFrom(at)));
  const { max } = report({ ...lateness(job.requests), busiest });
  expect(job.requests).toHaveLength(150);
  expect(max).toBeLessThan(17 * SECOND);
  expect(busiest).toBeLessThanOrEqual(11);
});

it("writes each row of a long queue behind a rate once", async () => {
  const { world, job, createMany, until } = await distantScenario({ workflow: { limits: [{ rate: 1, per: "1m" }] } });
  const size = sized(100_000, 300);
  const versions = "select count(*)::int from tickless.executions where parked = 'rate' and xmin::text::bigint <= ";
  await createMany(size, { run_at: isoAt(60 * SECOND) });
  await until(150 * SECOND);
  const [{ last }] = await world.sql("select max(xmin::text::bigint) as last from tickless.executions");
  await until(750 * SECOND);
  expect(job.requests).toHaveLength(12);
  expect(await world.sql(versions + last)).toEqual([{ count: size - 12 }]);
});
