import pg from "pg";
import { describe, expect, it, onTestFinished } from "vitest";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { createTestScheduler } from "../../src/testing/index.js";
import { addressOf, borrowDatabase, hasRealPostgres } from "../support/databases.js";

async function appDatabase(migrated: boolean) {
  const database = await borrowDatabase({ migrated });
  onTestFinished(database.close);
  return addressOf(database);
}

describe.runIf(hasRealPostgres)("a test scheduler in the app's database", () => {
  it("fires what the app's transactions commit, by the virtual clock, and starts empty each time", async () => {
    const databaseUrl = await appDatabase(false);
    const remind = defineWorkflow({ id: "remind", run() {} });
    const options = { now: "2031-03-01T00:00:00Z", apps: [serve({ workflows: [remind] })], databaseUrl };
    const t = await createTestScheduler(options);
    onTestFinished(t.close);
    const tx = new pg.Client(databaseUrl);
    await tx.connect();
    onTestFinished(() => tx.end());
    for (const end of ["commit", "rollback"]) {
      await tx.query("begin");
      await remind.schedule({}, { run_at: "13d", key: end, tx });
      await tx.query(end);
    }
    expect((await t.client.listSchedules()).total).toBe(1);
    await t.advance("1d");
    await tx.query(`select tickless.schedule('{"workflow_id": "remind", "run_at": "1d", "key": "plain"}')`);
    await t.advance("12d");
    expect(t.deliveries.map((each) => [each.schedule_key, each.scheduled_for])).toEqual([
      ["plain", "2031-03-03T00:00:00.000Z"],
      ["commit", "2031-03-14T00:00:00.000Z"],
    ]);

    await t.close();
    const next = await createTestScheduler(options);
    onTestFinished(next.close);
    expect((await next.client.listSchedules()).total).toBe(0);
  });

  it("leaves a real Tickless alone", async () => {
    await expect(createTestScheduler({ databaseUrl: await appDatabase(true) })).rejects.toThrow("no test has made");
  });
});
