// Sequences on the real SDK. Their waits have a long timeout, so a signal that is lost leaves its sequence unfinished.
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { iso } from "../../src/core/time.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { defineWorkflow, type RunContext, serve } from "../../src/sdk/serve.js";
import { range } from "../rig/numbers.js";
import { openAccount } from "./books.js";
import { createMany, type Run } from "./load.js";

const PER_SECOND = 3;
const LEAD_SECS = 6;
const SLEEP_MS = 2000;
const FAILING_SHARE = 0.05;

/** Starts the consumer and makes its workflow. The function that it gives starts sequences until the load ends. */
export async function prepareSequences(run: Run, secret: string): Promise<() => Promise<void>> {
  const { api, books } = run;
  const { faults } = books.sequences;
  /** The results that the function has been given, by execution and step. */
  const results = new Map<string, number>();
  const signalled = new Set<number>();

  function signal(id: number): void {
    if (signalled.has(id)) return;
    signalled.add(id);
    // A repeat after a lost answer is refused if the first try has let the sequence end.
    api.insist("POST", `/schedules/${id}/signals`, { name: "go", data: id }).catch((error) => {
      if (!/is completed/.test(error.message)) faults.push(error.message);
    });
  }

  async function takeStep({ step, execution_id }: RunContext, name: string): Promise<number> {
    const label = `${name} of ${execution_id}`;
    const result = await step.run(name, () => {
      if (results.has(label)) faults.push(`${label} ran again after it was stored`);
      if (Math.random() < FAILING_SHARE) throw new Error("It failed by chance.");
      return Date.now();
    });
    if (result !== (results.get(label) ?? result)) faults.push(`${label} had two results`);
    results.set(label, result);
    return result;
  }

  const workflow = defineWorkflow({
    id: "sequence",
    async run(context) {
      const { step, execution_id: id, scheduled_for } = context;
      const scheduleId = context.schedule_id as number;
      const arrival = { id, scheduleId, scheduledFor: Date.parse(scheduled_for), at: Date.now() };
      const record = { ...arrival, isManual: false, accepted: false };
      books.arrivals.push(record);
      const first = await takeStep(context, "first");
      await step.sleep("nap", `${SLEEP_MS}ms`);
      if ((await takeStep(context, "second")) < first + SLEEP_MS) faults.push(`${id} woke early`);
      // The signal races with the write of the wait, or with the settle that follows it.
      setTimeout(() => signal(scheduleId), randomInt(2) * randomInt(300));
      const taken = await step.waitFor("go", { signal: "go", timeout: "1h" });
      if (taken?.data !== scheduleId) faults.push(`${id} took ${JSON.stringify(taken)}`);
      await takeStep(context, "last");
      record.accepted = true;
      books.sequences.finished.add(id);
    },
  });
  const listener = await listenForRequests();
  const handler = serve({ workflows: [workflow], secret, autoSync: false, onError() {} });
  listener.serve((request) => handler(request));
  await api.insist("PUT", "/workflows/sequence", { url: listener.url, secret, timeout_secs: 5 });

  return async () => {
    for (let turn = run.startAt; turn < run.endAt - LEAD_SECS * 1000; turn += 1000) {
      await sleep(Math.max(turn - Date.now(), 0));
      const due = (Math.ceil(Date.now() / 1000) + LEAD_SECS) * 1000;
      const schedules = range(PER_SECOND).map(() => ({ workflow_id: "sequence", run_at: iso(due) }));
      const ids = (await createMany(api, schedules)) ?? [];
      for (const id of ids) openAccount(books, id, [due]);
      // One of them gets its signal before it begins.
      if (ids[0]) signal(ids[0]);
    }
  };
}
