import { expect, test } from "vitest";
import { commandLine, folderWith } from "../cli/support.js";
import { createWorld } from "../support/world.js";
import { deploymentOf } from "./deployment.js";
import { clientOf, commandLineOf, release1, release2 } from "./releases.js";

/** An import makes new rows without a history, and turns what counted from the creation into fixed times. */
const NOT_CARRIED_OVER = [
  ...["id", "created_at", "updated_at", "last_execution", "status", "run_count", "max_runs"],
  ...["run_at", "start_at", "description"],
];

const without = (row, names) => Object.fromEntries(Object.entries(row).filter(([name]) => !names.includes(name)));
const byId = (rows) => Object.fromEntries(rows.map((row) => [row.id, without(row, ["created_at", "updated_at"])]));

/** What an import must carry over. */
async function liveContentOf(client) {
  const { schedules } = await client.listSchedules({ limit: 500 });
  const lasting = schedules
    .filter(({ key, next_run_at, status }) => key && (next_run_at || status === "paused"))
    .map((schedule) => ({
      // The delay that jitter adds follows the id.
      ...without(schedule, schedule.jitter_secs ? [...NOT_CARRIED_OVER, "next_run_at"] : NOT_CARRIED_OVER),
      isPaused: schedule.status === "paused",
      runsLeft: schedule.max_runs && schedule.max_runs - schedule.run_count,
    }));
  return {
    schedules: Object.fromEntries(lasting.map((schedule) => [schedule.key, schedule])),
    workflows: byId((await client.exportWorkflows()).workflows),
    calendars: byId((await client.listCalendars?.())?.calendars ?? []),
  };
}

test.each([release1, release2])("today's code imports the export of release $number", async (release) => {
  const cwd = folderWith();
  const { world: source, client } = await deploymentOf(release);
  const start = new Date(source.now()).toISOString();
  await commandLineOf(release, source, cwd)("export", "old.json");
  const expected = await liveContentOf(client);
  expect(Object.keys(expected.schedules).length).toBeGreaterThan(20);
  await source.close();

  const world = await createWorld({ start });
  expect(await commandLine(world, { cwd })("import", "old.json")).toMatchObject({ code: 0 });
  expect(await liveContentOf(clientOf(release, world))).toMatchObject(expected);
});
