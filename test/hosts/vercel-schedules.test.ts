import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { expect, test } from "vitest";
import { MINUTE, scenario } from "../support/scenario.js";

const [guide] = /^TICKLESS_TICK_INTERVAL_SECS=900\n[^`]*/m.exec(readFileSync("docs/vercel.md", "utf8"));

/** Vercel Schedules on Hobby, at their worst: one tick has no jitter, and the next has all 15 minutes. */
async function latenessAcrossTheGap(env) {
  const { world, job, create, until } = await scenario({ host: "vercel", ticks: false, env });
  await create({ run_at: "44m" });
  await until(15 * MINUTE);
  await world.tick();
  await until(45 * MINUTE);
  expect((await world.api("GET", "/health")).status).toBe(200);
  await world.tick();
  await until(46 * MINUTE);
  return job.requests.map(({ at, json }) => at - Date.parse(json.data.scheduled_for));
}

test("the guide's settings cover the jitter of Vercel Schedules on Hobby", async () => {
  expect((await latenessAcrossTheGap(parseEnv(guide)))[0]).toBeLessThan(1000);
});

test("the interval alone does not", async () => {
  const env = { TICKLESS_TICK_INTERVAL_SECS: "900", TICKLESS_WARM_WINDOW_SECS: "960" };
  expect((await latenessAcrossTheGap(env))[0]).toBeGreaterThanOrEqual(MINUTE);
});
