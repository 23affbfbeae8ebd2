import { expect, onTestFinished, test } from "vitest";
import { RELEASE_1, RELEASE_2 } from "../../scripts/upgrade/old-releases.js";
import { folderWith } from "../cli/support.js";
import { call, createConsumer, runDev, until } from "../e2e/support.js";

const TODAY = {};

test.each([
  ["today's code fires what release 1 left in its data folder", RELEASE_1, [TODAY]],
  [
    "today's code fires what release 2 left in its data folder, and so does release 2 afterwards",
    RELEASE_2,
    [TODAY, { cwd: RELEASE_2.folder }],
  ],
])("%s", async (_name, release, successors) => {
  const env = {
    TICKLESS_DATA_DIR: folderWith(),
    TICKLESS_TICK_INTERVAL_SECS: "2",
  };
  async function start(options) {
    const dev = runDev(env, options);
    onTestFinished(() => dev.signalGroup("SIGKILL"));
    async function stop() {
      dev.signalGroup("SIGINT");
      await until(() => expect(dev.processes()).toEqual([]));
    }
    return { ...(await dev.ready()), stop };
  }

  const old = await start({ cwd: release.folder });
  const consumer = await createConsumer(old, "job");
  onTestFinished(consumer.close);
  const { id } = await call(old, "POST", "/schedules", { workflow_id: "job", every: "2s" });
  await until(() => expect(consumer.verified()).not.toEqual([]));
  await old.stop();

  for (const options of successors) {
    const stoppedAt = Date.now();
    const stack = await start(options);
    expect(stack.apiKey).toBe(old.apiKey);
    await until(async () => {
      const [{ id: last, scheduled_for }] = (await call(stack, "GET", "/executions?status=success")).executions;
      expect(Date.parse(scheduled_for)).toBeGreaterThan(stoppedAt);
      expect(consumer.verified()).toContainEqual(expect.objectContaining({ webhookId: last, schedule_id: id }));
    });
    await stack.stop();
  }
});
