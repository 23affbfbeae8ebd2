import { describe, expect, it } from "vitest";
import { HOUR, isoAt, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

// `npm run check:release` has a step with 5,000, which takes too long for every run of the tests.
const BACKLOG = Number(process.env.TEST_BACKLOG ?? 500);

// The hosts' own limits, not the engine's budgets. On Workers, wall time is that of a cron trigger and of QStash's
// free plan. Vercel sets no limit on connections, so there it is the 48 webhooks and one other call that we promise.
const HOSTS = [
  {
    name: "Workers free",
    options: { env: { TICKLESS_PLAN: "free" }, qstash: { parallelism: 10 } },
    limits: { subrequests: 50, connections: 6, wallSecs: 900 },
    maxTimeoutSecs: 600,
    maxMessages: BACKLOG / 6,
  },
  {
    name: "Workers paid",
    options: {},
    limits: { subrequests: 10_000, connections: 6, wallSecs: 900 },
    maxTimeoutSecs: 600,
    maxMessages: 100,
  },
  {
    name: "Vercel",
    options: { host: "vercel" },
    limits: { subrequests: Infinity, connections: 49, wallSecs: 300 },
    maxTimeoutSecs: 240,
    maxMessages: 50,
  },
];

/** The most that any one invocation used, as the world's network saw it. */
function peaks(world) {
  const subrequests = new Map();
  for (const { invocation } of world.calls) subrequests.set(invocation, (subrequests.get(invocation) ?? 0) + 1);
  const most = (measure) => Math.max(...world.invocations.map(measure));
  return {
    subrequests: most((invocation) => subrequests.get(invocation) ?? 0),
    connections: most(({ peakOpenRequests }) => peakOpenRequests),
    wallSecs: most(({ startedAt, endedAt = Infinity }) => (endedAt - startedAt) / SECOND),
  };
}

describe.each(HOSTS)(`a backlog of ${BACKLOG} on $name`, ({ options, limits, maxTimeoutSecs, maxMessages }) => {
  it.each([
    { consumer: "fast", answerMs: () => 10 },
    // Now and then one answer takes all the time that the host allows.
    { consumer: "slow", answerMs: (count) => (count % (BACKLOG / 5) === 0 ? maxTimeoutSecs - 1 : 2) * SECOND },
  ])("drains within the limits when the consumer is $consumer", async ({ answerMs }) => {
    const { world, job, createMany, until } = await scenario({
      ...options,
      workflow: { timeout_secs: maxTimeoutSecs },
    });
    let answered = 0;
    job.respond(async () => {
      await world.sleep(answerMs(job.requests.length));
      answered++;
      return new Response();
    });
    // Without a delay, calls to the services would hardly ever overlap.
    for (const service of ["postgres", "redis", "qstash"]) {
      world.intercept(service, (_call, proceed) => world.sleep(10).then(() => proceed()));
    }
    // Due between two ticks, so that a wake meets the backlog first and later ticks join in.
    const schedules = await createMany(BACKLOG, { run_at: isoAt(59 * SECOND) });
    while (answered < BACKLOG && world.now() < START + HOUR) await world.advance(MINUTE);
    await until(world.now() - START + 30 * SECOND);

    const used = peaks(world);
    for (const [limit, most] of Object.entries(limits)) expect(used[limit], limit).toBeLessThanOrEqual(most);
    expect(world.logs.find(({ level }) => level !== "info")).toBeUndefined();
    expect(world.counts.qstashMessages).toBeLessThanOrEqual(maxMessages);

    const fired = job.requests.map(({ json }) => json.data.schedule_id).sort((a, b) => a - b);
    expect(fired).toEqual(schedules.map(({ id }) => id));
    expect(await world.sql("select status, attempt, count(*)::int from tickless.executions group by 1, 2")).toEqual([
      { status: "success", attempt: 1, count: BACKLOG },
    ]);
  });
});
