import type { Clock } from "../../clock.js";
import type { Invocation } from "../../invocation.js";

export type WorkKind = "wake" | "tick";

export interface ProcessOptions {
  /** Begins an invocation of the scheduler that this timer wakes. */
  invoke(): Invocation;
  /** Holds the timer's own timeouts. It must tell the same time as the scheduler's clock. */
  clock: Clock;
  /** Wraps each piece of work that the timer starts, so that a virtual host can keep track of it. */
  track?(kind: WorkKind, work: () => Promise<unknown>): Promise<unknown>;
}

/** Runs the timer's work in the background, and knows when all of it has ended. */
export class Process {
  readonly clock: Clock;
  isStopping = false;
  private readonly running = new Set<Promise<unknown>>();
  /** Each invocation has a signal of its own, because Node warns of a leak when many listen to one. */
  private readonly stops = new Set<AbortController>();
  private readonly requests = new Set<AbortController>();

  constructor(private readonly options: ProcessOptions) {
    this.clock = options.clock;
  }

  /** Starts the work in an invocation of its own. The work must log its own failure, which ends here. */
  run(kind: WorkKind, work: (invocation: Invocation) => Promise<unknown>): void {
    const stop = new AbortController();
    this.stops.add(stop);
    const start = async (): Promise<unknown> => work(this.invoke(stop.signal));
    const { track = (_, run) => run() } = this.options;
    this.keep(track(kind, start).finally(() => this.stops.delete(stop)));
  }

  /** Makes `stop` wait for this too. */
  keep(work: Promise<unknown>): void {
    const ended: Promise<unknown> = work.catch(() => {}).then(() => this.running.delete(ended));
    this.running.add(ended);
  }

  /** Tells each drain to claim no more, and resolves once all work has ended. */
  async stop(): Promise<void> {
    this.isStopping = true;
    for (const stop of this.stops) stop.abort();
    while (this.running.size > 0) await Promise.all(this.running);
  }

  /** Ends the webhooks that still await an answer. Each counts as a failed attempt, since its consumer may have acted. */
  cutOff(): void {
    for (const request of this.requests) request.abort(new Error("Tickless was stopped before the answer came"));
  }

  private invoke(stopSignal: AbortSignal): Invocation {
    const invocation = this.options.invoke();
    const { fetch } = invocation;
    invocation.stopSignal = stopSignal;
    invocation.fetch = async (url, request) => {
      const controller = new AbortController();
      request.signal?.addEventListener("abort", () => controller.abort(request.signal?.reason));
      this.requests.add(controller);
      try {
        return await fetch(url, { ...request, signal: controller.signal });
      } finally {
        this.requests.delete(controller);
      }
    };
    return invocation;
  }
}
