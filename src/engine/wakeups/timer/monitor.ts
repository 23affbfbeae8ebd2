import type { Check } from "../../../contract/doctor.js";
import { iso } from "../../../core/time.js";
import { readStoredMetrics, storeMetrics } from "../../../store/timer-state.js";
import { sleep } from "../../clock.js";
import type { Invocation } from "../../invocation.js";
import type { Snapshot } from "../metrics-snapshot.js";
import type { Monitor, Wording } from "../wakeups.js";
import type { Peers } from "./peers.js";
import type { Process } from "./process.js";
import { SWEEP_EVERY_MS, type Watchdog } from "./watchdog.js";

const WORDING: Wording = {
  keeper: "Postgres",
  keeperGauge: "postgres_up",
  withoutKeeper: "Nothing fires until it does.",
  ifSilent: "the database",
};
const PROBE_KEPT_MS = 600_000;
const ECHO_WITHIN_MS = 1000;
const ECHO_POLL_MS = 50;

export interface TimerParts {
  process: Process;
  watchdog: Watchdog;
  peers: Peers | undefined;
  /** When each probe arrived. */
  probes: Map<string, number>;
}

/** The heartbeat is this process's own, so that a load balancer learns of the one that it asks. The metrics are shared. */
export function monitorOf(invocation: Invocation, { process, watchdog, peers, probes }: TimerParts): Monitor {
  const { database } = invocation;
  return {
    wording: WORDING,
    status: async () => watchdog.status(),
    readSnapshot: async () => ({
      snapshot: await readStoredMetrics<Snapshot>(database),
      heartbeat: watchdog.status().heartbeat,
    }),
    storeSnapshot: (snapshot) => storeMetrics(database, snapshot),
    async storeCopyCheck(check): Promise<void> {
      watchdog.copyCheck = check;
    },
    async diagnose(isDatabaseReady): Promise<Check[]> {
      if (!(await isDatabaseReady)) {
        return [{ name: "tick", status: "skipped", detail: "No tick can finish until the database works." }];
      }
      return [...(peers ? [await checkListening(invocation, peers)] : []), checkSweep(invocation, watchdog)];
    },
    async sendProbe(id): Promise<void> {
      const { clock } = process;
      for (const [old, at] of probes) if (at < clock.now() - PROBE_KEPT_MS) probes.delete(old);
      clock.after(0, () => probes.set(id, clock.now()));
    },
    readProbe: async (id) => probes.get(id) ?? null,
  };
}

/** Silence is no fault, since it is what a transaction pooler gives. */
async function checkListening(invocation: Invocation, peers: Peers): Promise<Check> {
  const { clock } = invocation;
  const began = clock.now();
  const hasEchoed = (): boolean => peers.echoedAt !== null && peers.echoedAt >= began;
  await peers.announce(invocation, []);
  while (!hasEchoed() && clock.now() - began < ECHO_WITHIN_MS) await sleep(clock, ECHO_POLL_MS);
  const detail = hasEchoed()
    ? "This process hears of other processes' writes at once."
    : `None arrive, as behind a transaction pooler. A sweep finds other processes' writes within ${SWEEP_EVERY_MS / 1000} s.`;
  return { name: "notifications", status: "ok", detail };
}

function checkSweep({ clock, settings }: Invocation, watchdog: Watchdog): Check {
  const { heartbeat } = watchdog.status();
  const ageSecs = heartbeat === null ? Number.POSITIVE_INFINITY : Math.round((clock.now() - heartbeat) / 1000);
  if (ageSecs <= settings.nodeStaleThresholdSecs) {
    return { name: "tick", status: "ok", detail: `The last sweep was ${ageSecs} s ago.` };
  }
  const detail = `No sweep has finished ${heartbeat === null ? "yet" : `since ${iso(heartbeat)}`}.`;
  return { name: "tick", status: "failed", detail, fix: "Look for tick_failed in the log of `tickless start`." };
}
