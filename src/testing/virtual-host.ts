import type { Clock } from "../engine/clock.js";
import type { Scheduler } from "../scheduler.js";
import { context, type Invocation, type Invocations, type Platform, trackInvocations } from "./invocations.js";
import { createNetwork, type Network, toRequest } from "./network.js";
import { seededRandom } from "./seeded-random.js";
import { VirtualClock } from "./virtual-clock.js";

/** What a scheduler on a virtual host must be told, besides where its services are. */
export const VIRTUAL_ENV = {
  CRON_SECRET: "cron-secret-0123456789abcdef0123456789",
  TICKLESS_URL: "https://tickless.example.com",
  TICKLESS_API_KEY: "root-key-0123456789abcdef0123456789",
  TICKLESS_SECRET: "master-secret-0123456789abcdef0123456789",
};

export interface VirtualHostOptions {
  start: number;
  seed: number | string;
  /** Sees each invocation before it runs. */
  onInvocation?(invocation: Invocation): void;
}

/** What a platform gives a scheduler, with no socket and no real time. */
export interface VirtualHost {
  time: VirtualClock;
  /** The same time, for code that runs in an invocation. */
  clock: Clock;
  platform: Platform;
  network: Network;
  invocations: Invocations;
  /** Moves time as far as the promise needs. Only the test does: a consumer that calls the API just waits. */
  run<T>(promise: PromiseLike<T>, limitMs?: number): Promise<T>;
  /** From now on, this scheduler answers at the address. */
  deploy(url: string, scheduler: Pick<Scheduler, "fetch">): void;
  stop(): void;
}

export function createVirtualHost({ start, seed, onInvocation }: VirtualHostOptions): VirtualHost {
  const time = new VirtualClock(start, () => invocations.settle());
  const platform: Platform = {
    now: time.now,
    random: seededRandom(seed),
    fetch: (input, init) => run(network.send(input, init)),
  };
  const invocations = trackInvocations(platform, onInvocation);
  const network = createNetwork(platform);

  function run<T>(promise: PromiseLike<T>, limitMs?: number): Promise<T> {
    return context.getStore() ? Promise.resolve(promise) : time.run(promise, limitMs);
  }

  return {
    time,
    clock: invocations.attribute(time),
    platform,
    network,
    invocations,
    run,
    deploy(url, scheduler) {
      network.addHost(url, {
        serve(call) {
          const { pathname } = new URL(call.url);
          const kind = (["wake", "tick"] as const).find((name) => pathname.endsWith(`/engine/${name}`));
          return invocations.invoke(kind ?? "api", () => scheduler.fetch(toRequest(call)));
        },
      });
    },
    stop() {
      network.close();
      time.stop();
    },
  };
}
