// Several processes of `tickless start` on one database, behind a load balancer, on the world's clock.
import type { Clock } from "../../src/engine/clock.js";
import { Timer } from "../../src/engine/wakeups/timer/index.js";
import type { Channel } from "../../src/engine/wakeups/timer/peers.js";
import type { createScheduler, Scheduler, SchedulerOptions } from "../../src/scheduler.js";
import { context, type Invocation } from "../../src/testing/invocations.js";
import type { VirtualHost } from "../../src/testing/virtual-host.js";

const NOTIFICATION_MS = 2;

export interface Member {
  scheduler: Scheduler;
  timer: Timer;
  /** Its invocations, ended or not. */
  invocations: Invocation[];
  /** Ends it as SIGKILL would. Returns the invocations that died with it. */
  kill(): Invocation[];
  /** Stops it as SIGTERM would. The load balancer drops it at once. */
  stop(): Promise<void>;
}

/** As a scheduler, it passes each request to the next live process. */
export interface Cluster extends Scheduler {
  members: Member[];
  add(): Member;
  addAfter(delayMs: number): void;
  /** Asked for each notification and each process that would hear it. */
  losesNotification: () => boolean;
}

export function createCluster(release: typeof createScheduler, wiring: SchedulerOptions, host: VirtualHost): Cluster {
  const { time } = host;
  const listeners = new Set<(text: string) => void>();
  let requests = 0;

  function add(): Member {
    let isDead = false;
    const clock: Clock = {
      now: time.now,
      after: (delayMs, callback) => time.after(delayMs, () => isDead || callback()),
    };
    const channel: Channel = {
      async send(_database, text) {
        for (const hear of isDead ? [] : listeners) if (!cluster.losesNotification()) hear(text);
      },
      listen(hear) {
        const listener = (text: string) => void clock.after(NOTIFICATION_MS, () => hear(text));
        listeners.add(listener);
        return async () => void listeners.delete(listener);
      },
    };
    const timer = new Timer({
      invoke: () => member.scheduler.invoke(),
      clock,
      channel,
      track: (kind, work) =>
        isDead ? new Promise(() => {}) : host.invocations.invoke(kind, () => within(member, work)),
    });
    const leave = () => {
      cluster.members = cluster.members.filter((other) => other !== member);
    };
    const member: Member = {
      scheduler: release({ ...wiring, host: "node", arrangement: timer }),
      timer,
      invocations: [],
      kill() {
        isDead = true;
        leave();
        const running = member.invocations.filter(({ endedAt }) => endedAt === undefined);
        for (const invocation of running) invocation.kill();
        return running;
      },
      stop() {
        leave();
        return timer.stop();
      },
    };
    cluster.members.push(member);
    timer.start();
    return member;
  }

  function within<T>(member: Member, work: () => T): T {
    const invocation = context.getStore()?.invocation;
    if (invocation) member.invocations.push(invocation);
    return work();
  }

  function onNext<T>(work: (scheduler: Scheduler) => T): T {
    const member = cluster.members[requests++ % cluster.members.length];
    if (!member) throw new Error("no process is running");
    return within(member, () => work(member.scheduler));
  }

  const cluster: Cluster = {
    members: [],
    add,
    addAfter: (delayMs) => void time.after(delayMs, add),
    losesNotification: () => false,
    fetch: async (request) => onNext((scheduler) => scheduler.fetch(request)),
    tick: async () => onNext((scheduler) => scheduler.tick()),
    invoke: () => onNext((scheduler) => scheduler.invoke()),
    migrate: async (schema) => onNext((scheduler) => scheduler.migrate(schema)),
  };
  return cluster;
}
