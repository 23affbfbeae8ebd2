import { neon } from "@neondatabase/serverless";
import { afterEach, describe, expect, it, vi } from "vitest";
import * as z from "zod";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { APP_URL, recorder, SECRET } from "../sdk/support.js";
import { inboxScenario } from "./support.js";

afterEach(() => void vi.unstubAllEnvs());

function appWith(options: object) {
  const job = defineWorkflow({ id: "job", input: z.object({ n: z.number() }), defaults: { priority: 3 }, run() {} });
  serve({
    url: APP_URL,
    secret: SECRET,
    ticklessUrl: "https://t.example.com",
    apiKey: "k",
    ...options,
    workflows: [job],
  });
  return job;
}

/** Stands in for a transaction where only what is sent matters. */
function recordingTx() {
  const sent = [];
  return { sent, query: async (_, [text]) => sent.push(JSON.parse(text)) && { rows: [{ answer: null }] } };
}

describe("statement()", () => {
  it("sets a timer in a batch of Neon's HTTP driver, unless the batch fails", async () => {
    const { world, list } = await inboxScenario({ start: new Date().toISOString() });
    const job = appWith({ ticklessUrl: world.env.TICKLESS_URL, apiKey: world.env.TICKLESS_API_KEY });
    const sql = neon(world.env.DATABASE_URL);
    async function batch(n: number) {
      const { text, values } = await job.statement({ n }, { run_at: "1h" });
      return world.run(sql.transaction([sql.query(text, values), sql`select 1 / ${n}`]));
    }
    await batch(1);
    await expect(batch(0)).rejects.toThrow("division by zero");
    await world.advance(2000);
    expect(await list()).toMatchObject([{ params: { n: 1 }, priority: 3 }]);
  });
});

describe("a call with tx", () => {
  it("is checked before any SQL is sent, so the transaction can go on", async () => {
    const [job, tx] = [appWith(recorder()), recordingTx()];
    await expect(job.schedule({ n: "x" }, { run_at: "1h", tx })).rejects.toThrow("input.n");
    await expect(job.schedule({ n: 1 }, { run_at: "1h", idempotencyKey: "i", tx })).rejects.toThrow("idempotencyKey");
    await expect(job.cancel(7, { tx })).rejects.toThrow("not an id");
    await expect(job.cancel("k", { user_id: undefined, tx })).rejects.toThrow("user_id: is undefined");
    await expect(appWith({ production: false }).cancel("k", { tx })).rejects.toThrow("preview");
    expect(tx.sent).toEqual([]);
  });

  it.each([[null], [{}], [{ unsafe: () => ({ sql: "not run" }) }]])("refuses %o as a transaction", async (tx) => {
    await expect(appWith(recorder()).cancel("k", { tx })).rejects.toThrow("tx: must be a transaction of pg");
  });

  it("shares one nudge with the calls just after it, and neither waits for Tickless nor fails with it", async () => {
    vi.spyOn(Date, "now").mockReturnValue(0);
    const hanging = recorder(() => new Promise(() => {}));
    const [kept, tx] = [[], recordingTx()];
    const job = appWith({ ...hanging, waitUntil: (work) => kept.push(work) });
    for (const key of ["a", "b"]) await job.cancel(key, { tx });
    vi.mocked(Date.now).mockRestore();
    expect([hanging.calls.map(({ url }) => url), kept.length]).toEqual([["https://t.example.com/inbox/nudge"], 1]);
    await appWith({ fetch: () => Promise.reject(new Error("down")) }).cancel("c", { tx });
    await appWith({ ticklessUrl: undefined }).cancel("d", { tx });
    expect(tx.sent.map(({ key }) => key)).toEqual(["a", "b", "c", "d"]);
  });

  it("waits for its nudge on a serverless host that could drop it", async () => {
    vi.stubEnv("AWS_LAMBDA_FUNCTION_NAME", "app");
    let isAnswered = false;
    async function fetch() {
      await new Promise(setImmediate);
      isAnswered = true;
      return new Response(null, { status: 204 });
    }
    await appWith({ fetch }).cancel("k", { tx: recordingTx() });
    expect(isAnswered).toBe(true);
  });
});
