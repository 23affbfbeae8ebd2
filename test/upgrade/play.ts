import { expect } from "vitest";
import type { World, WorldOptions } from "../support/world.js";
import { at, deploymentOf } from "./deployment.js";
import { clientOf } from "./releases.js";
import { schedulesOf } from "./schedules.js";

interface Changes extends Pick<WorldOptions, "host"> {
  /** The changes of release, made at 150 and 330 seconds. */
  first?: (world: World) => unknown;
  second?: (world: World) => unknown;
}

/** Runs an old release's deployment to its end, while a program on that release's client edits it. */
export async function play(release, { first, second, ...options }: Changes = {}) {
  const { world, client, consumers, received, keys } = await deploymentOf(release, options);
  async function finishOpenRuns(workflow: string) {
    for (const { json } of [...consumers[workflow].requests]) {
      await release.callBack(json.data.callback_url, { status: "success", result: workflow });
    }
  }
  await first?.(world);
  await world.advanceTo(at(210));
  await finishOpenRuns("running");
  await client.resumeWorkflow("held");
  await client.resumeSchedule("paused");
  await client.updateSchedule("interval", { params: { edited: true } });
  await client.triggerSchedule("hourly");
  await world.advanceTo(at(330));
  await second?.(world);
  await finishOpenRuns("suspended");
  await client.updateSchedule("seconds", { cron: "15 * * * * *" });
  await client.backfillSchedule("paused", { from: new Date(at(50)), to: new Date(at(70)) });
  await world.advanceTo(at(570));

  const all = received();
  const { schedules } = await client.listSchedules({ limit: 500 });
  const { executions } = await client.listExecutions({ limit: 500 });
  const outcome = {
    webhooks: all.map(({ content }) => content).sort(byFields("workflow", "schedule_id", "scheduled_for", "attempt")),
    // These two depend on the random part of a retry's delay, and on random ids.
    schedules: schedules.map(({ last_execution: _last, updated_at: _updated, ...lasting }) => lasting),
    history: executions
      .map(({ schedule_id, scheduled_for, trigger, status, attempts, result }) => {
        return { schedule_id, scheduled_for, trigger, status, result, attempts: attempts.length };
      })
      .sort(byFields("schedule_id", "scheduled_for", "trigger")),
    executionsSent: new Set(all.map(({ id }) => id)).size,
    // A limit that was ignored would send the same webhooks, only sooner.
    secondsBehindLimits: all
      .filter(({ content }) => /^(capped|rate|concurrency)/.test(content.workflow))
      .map((webhook) => Math.round((webhook.at - at(0)) / 1000)),
    scopedKeySees: (await clientOf(release, world, keys.scoped).listSchedules()).schedules.map(({ key }) => key),
    revokedKeyGets: (await world.api("GET", "/schedules", undefined, { key: keys.revoked })).status,
    errors: world.logs.filter(({ level }) => level === "error"),
  };
  const lateness = all
    .filter(({ content }) => content.workflow === "plain" && content.trigger === "schedule")
    .filter(({ content }) => !["jittered", "allowed-hours"].includes(content.schedule_key))
    .map(({ at, content }) => at - Date.parse(content.scheduled_for));
  await world.close();
  return { outcome, lateness };
}

function byFields(...names) {
  const text = (row) => JSON.stringify(names.map((name) => row[name]));
  return (a, b) => text(a).localeCompare(text(b));
}

/** Without this, two plays in which nothing happened would pass for the same. */
export function expectEveryKindFired(release, { outcome }) {
  const fired = outcome.webhooks.map(({ schedule_key, workflow }) => schedule_key ?? workflow);
  expect(new Set(fired)).toEqual(new Set([...Object.keys(schedulesOf(release)), "wf_declared__often", "interrupted"]));
  expect(new Set(outcome.history.map(({ status }) => status))).toEqual(
    new Set(["success", "failed", "skipped", "missed", "running"]),
  );
  expect(outcome).toMatchObject({ scopedKeySees: ["scoped"], revokedKeyGets: 401, errors: [] });
}

/** Today's code may add fields to a webhook or an answer, but may not change or lose one. */
export function expectSameOutcome({ outcome, lateness }, leftAlone) {
  expect(outcome).toMatchObject(leftAlone.outcome);
  expect(Math.min(...lateness)).toBe(0);
  expect(Math.max(...lateness)).toBeLessThan(1000);
}
