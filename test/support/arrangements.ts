// How the world deploys each arrangement, so that one suite of behaviour can run against them all.
import { alarmArrangement } from "../../src/engine/wakeups/alarm/index.js";
import { Timer } from "../../src/engine/wakeups/timer/index.js";
import type { createScheduler, Scheduler, SchedulerOptions } from "../../src/scheduler.js";
import { UPSTASH_VARIABLES } from "../../src/settings.js";
import type { VirtualHost } from "../../src/testing/virtual-host.js";
import type { SqlBackend } from "../../stack/stand-ins/sql-backends.js";
import { createCluster } from "./cluster.js";

export interface Deployed {
  scheduler: Scheduler;
  /** Called once another deployment has taken this one's place. */
  retire(): void;
}

export interface Stage {
  virtualHost: VirtualHost;
  database: SqlBackend;
  /** Whether the watchdog runs by itself. */
  ticks: boolean;
}

interface TestArrangement {
  /** The variables of the world that this arrangement must not see. */
  hides: string[];
  /** Whether the world's cron trigger runs its tick. */
  hasCron: boolean;
  deploy(release: typeof createScheduler, wiring: SchedulerOptions, stage: Stage): Deployed;
}

export type WakeupsName = "qstash" | "alarm" | "timer" | "two-timers";

export const ARRANGEMENTS: Record<WakeupsName, TestArrangement> = {
  qstash: { hides: [], hasCron: true, deploy: (release, wiring) => ({ scheduler: release(wiring), retire() {} }) },
  alarm: {
    hides: [...UPSTASH_VARIABLES],
    hasCron: true,
    deploy: (release, wiring) => ({ scheduler: release({ ...wiring, arrangement: alarmArrangement() }), retire() {} }),
  },
  timer: {
    hides: [...UPSTASH_VARIABLES],
    hasCron: false,
    // It is told that it is alone, or a test of a virtual day would wait for 43,200 sweeps.
    deploy(release, wiring, { virtualHost, ticks }) {
      const { time: clock, invocations } = virtualHost;
      const timer = new Timer({ invoke: () => scheduler.invoke(), clock, track: invocations.invoke, isAlone: true });
      const scheduler: Scheduler = release({ ...wiring, arrangement: timer });
      if (ticks) timer.start();
      return { scheduler, retire: () => void timer.stop() };
    },
  },
  // Both sweep as in production. The world's `scheduler` is their `Cluster`.
  "two-timers": {
    hides: [...UPSTASH_VARIABLES],
    hasCron: false,
    deploy(release, wiring, { virtualHost }) {
      const cluster = createCluster(release, wiring, virtualHost);
      cluster.add();
      cluster.add();
      return { scheduler: cluster, retire: () => void Promise.all(cluster.members.map((member) => member.stop())) };
    },
  },
};

export const DEFAULT_WAKEUPS = (process.env.TEST_WAKEUPS || "qstash") as WakeupsName;
if (!ARRANGEMENTS[DEFAULT_WAKEUPS]) {
  throw new Error(`TEST_WAKEUPS must be one of: ${Object.keys(ARRANGEMENTS).join(", ")}.`);
}
