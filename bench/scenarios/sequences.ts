// Whether a claim and a signal cost more beside many sleeping sequences than beside none.
import { setTimeout as sleep } from "node:timers/promises";
import { format, median, range } from "../../scripts/rig/numbers.js";
import { familyCpuSeconds } from "../../scripts/rig/processes.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { withWorker } from "../contenders/index.js";
import type { Tickless } from "../contenders/tickless.js";
import { type Bench, ON_LOOPBACK } from "../context.js";
import { inSlots, measure } from "../measure.js";
import { copySleepingSequence } from "../seed.js";

const SIGNALS = 100;
const SLOTS = 6;
const PATIENCE_MS = 60_000;

const drip = defineWorkflow({
  id: "drip",
  async run({ step }) {
    await step.run("welcome", () => ({ sent: true }));
    await step.waitFor("teammate", { signal: "invited", timeout: "30d" });
    await step.run("follow up", () => ({ sent: true }));
  },
});

const MEASURES = {
  claimMs: "A claim, ms",
  signalMs: "A signal's request, ms",
  signalCpuMs: "PostgreSQL's CPU for a signal and the rest of its sequence, ms",
};
type Costs = Record<keyof typeof MEASURES, number>;

export async function sequencesScenario(bench: Bench): Promise<void> {
  const { report, secret } = bench;
  const count = bench.size(100_000);
  const title = `Beside ${format(count)} sleeping sequences`;
  const app = await listenForRequests();
  const handler = serve({ workflows: [drip], secret, autoSync: false });
  app.serve((request) => handler(request));
  const [alone, beside] = await withWorker(bench, ON_LOOPBACK, async (tickless) => {
    await tickless.putWorkflow("drip", { url: app.url });
    // The first round warms up the Worker and the plans.
    await measureSignals(bench, tickless);
    const before = await measureCosts(bench, tickless);
    report.progress(`${title}: storing them`);
    const [id = 0] = await startSequences(tickless, 1);
    await copySleepingSequence(tickless, id, count - 1);
    return [before, await measureCosts(bench, tickless)] as const;
  }).finally(app.close);

  const rows = Object.entries(MEASURES).map(([key, name]) => {
    const [measured, value] = [beside[key as keyof Costs], alone[key as keyof Costs]];
    const against = { name: "with none", value };
    report.target({ name: `${title}: ${name}`, measured, unit: "ms", against, is: "at most", bound: 1.2 });
    return [name, format(value, 1), format(measured, 1)];
  });
  report.table(title, ["", "With none", "Beside them"], rows);
}

async function measureCosts(bench: Bench, tickless: Tickless): Promise<Costs> {
  const { claimMs = Number.NaN } = await measure(bench, tickless, { offsets: inSlots(SLOTS, 5) });
  return { claimMs, ...(await measureSignals(bench, tickless)) };
}

async function measureSignals(bench: Bench, tickless: Tickless): Promise<Omit<Costs, "claimMs">> {
  const ids = await startSequences(tickless, SIGNALS);
  const cpuBefore = familyCpuSeconds(bench.postgres.pid());
  const times: number[] = [];
  for (const id of ids) {
    const began = performance.now();
    await tickless.call("POST", `/schedules/${id}/signals`, { name: "invited" });
    times.push(performance.now() - began);
  }
  await untilAll(tickless, ids, "status = 'success'");
  const cpuMs = (familyCpuSeconds(bench.postgres.pid()) - cpuBefore) * 1000;
  return { signalMs: median(times), signalCpuMs: cpuMs / SIGNALS };
}

/** Gives their schedules' ids once they all wait. */
async function startSequences(tickless: Tickless, count: number): Promise<number[]> {
  const ids = await tickless.create(range(count).map(() => ({ workflow_id: "drip", run_at: "2s" })));
  await untilAll(tickless, ids, "status = 'pending' and step_bytes is not null and error is null");
  return ids;
}

async function untilAll({ sql }: Tickless, ids: number[], condition: string): Promise<void> {
  const matching = `select from tickless.executions where schedule_id = any($1) and (${condition}) is true`;
  for (const giveUpAt = Date.now() + PATIENCE_MS; (await sql.query(matching, [ids])).rowCount !== ids.length; ) {
    if (Date.now() > giveUpAt) throw new Error(`The sequences did not all come to ${condition}.`);
    await sleep(250);
  }
}
