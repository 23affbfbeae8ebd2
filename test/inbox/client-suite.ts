// What must hold for `tx` with every database client, on a real PostgreSQL.
import { describe, expect, it, onTestFinished } from "vitest";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { APP_URL, SECRET } from "../sdk/support.js";
import { hasRealPostgres } from "../support/world.js";
import { inboxScenario } from "./support.js";

interface Client {
  transaction(work: (tx) => Promise<unknown>): Promise<unknown>;
  addUser(tx, name: string): PromiseLike<unknown>;
  close(): Promise<unknown>;
}

const AWKWARD = { text: `it's "$1" \\ ? %s ü 🎉`, list: [1, [2]], json: '{"a": 1}' };

export function describeClient(name: string, open: (url: string) => Client) {
  async function setUp() {
    // The delays count from the database's own clock, which is the real one.
    const context = await inboxScenario({ start: new Date().toISOString() });
    const { world, databaseUrl } = context;
    await world.sql("drop table if exists users");
    await world.sql("create table users (name text primary key)");
    const client = open(await databaseUrl());
    onTestFinished(async () => void (await client.close()));
    const remind = defineWorkflow({ id: "remind", run() {} });
    const { TICKLESS_URL: ticklessUrl, TICKLESS_API_KEY: apiKey } = world.env;
    serve({ app: "shop", url: APP_URL, secret: SECRET, ticklessUrl, apiKey, workflows: [remind] });

    /** Runs the work in a transaction, which stays open until the function that this returns is called. */
    async function begin(work: (tx) => Promise<unknown>) {
      let finished: Promise<unknown>;
      const release = await new Promise<() => void>((resolve, reject) => {
        finished = client.transaction((tx) => work(tx).then(() => new Promise<void>(resolve)));
        finished.catch(reject);
      });
      return async () => {
        release();
        await finished;
      };
    }
    const users = async () => (await world.sql("select name from users")).map((row) => row.name);
    async function listOnceNoticed() {
      await world.advance(2000);
      return context.list();
    }
    return { ...context, client, remind, begin, users, listOnceNoticed };
  }

  describe.runIf(hasRealPostgres)(`a transaction of ${name}`, () => {
    it("sets a timer when it commits, although the app had not synced, and another cancels it", async () => {
      const { client, remind, users, listOnceNoticed, read, world } = await setUp();
      await client.transaction(async (tx) => {
        await client.addUser(tx, "ada");
        expect(await remind.schedule(AWKWARD, { run_at: "13d", key: "trial:ada", user_id: "ada", tx })).toBeUndefined();
      });
      expect(await users()).toEqual(["ada"]);
      const [timer, ...others] = await listOnceNoticed();
      expect([timer.key, timer.status, timer.params, others]).toEqual(["trial:ada", "pending", AWKWARD, []]);
      expect(Math.round((Date.parse(timer.next_run_at) - world.now()) / 3_600_000)).toBe(13 * 24);

      await client.transaction((tx) => remind.cancel("trial:ada", { tx }));
      expect((await read(timer.id)).status).toBe("cancelled");
    });

    it("leaves nothing when it rolls back, or when a call in it is wrong", async () => {
      const { client, remind, users, listOnceNoticed, unread } = await setUp();
      await remind.schedule({}, { run_at: "13d", key: "kept" });
      const failing = (last: (tx) => Promise<unknown>) =>
        client.transaction(async (tx) => {
          await client.addUser(tx, "ada");
          await remind.schedule({}, { run_at: "13d", key: "trial:ada", tx });
          await remind.cancel("kept", { tx });
          await last(tx);
        });
      await expect(failing(() => Promise.reject(new Error("declined")))).rejects.toThrow("declined");
      const error = await failing((tx) => remind.schedule({}, { runAt: "1h", tx })).catch((thrown) => thrown);
      expect(`${error} ${error?.cause}`).toContain("runAt: unknown field");
      expect([await users(), await unread()]).toEqual([[], 0]);
      expect(await listOnceNoticed()).toMatchObject([{ key: "kept", status: "pending" }]);
    });

    it("takes effect in the order of the commits, and not of the calls", async () => {
      const { remind, begin, read } = await setUp();
      const set = (key: string, by: string) => begin((tx) => remind.schedule({ by }, { run_at: "13d", key, tx }));
      const commits = [await set("unread", "first"), await set("unread", "second")];
      await commits[1]();
      await commits[0]();
      expect((await read("unread")).params).toEqual({ by: "first" });

      const [first, second] = [await set("read", "first"), await set("read", "second")];
      await second();
      expect((await read("read")).params).toEqual({ by: "second" });
      await first();
      expect((await read("read")).params).toEqual({ by: "first" });
    });
  });
}
