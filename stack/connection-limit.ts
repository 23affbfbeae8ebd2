// Runs inside workerd, around the Worker. Hosted Cloudflare lets six requests of an invocation, or of a Durable Object,
// await their response headers at once, and queues the next. Local workerd has no such limit, and would make a Worker
// look faster than it is.
import { AsyncLocalStorage } from "node:async_hooks";

const MAX_CONNECTIONS = 6;

interface Connections {
  open: number;
  /** Each takes over the connection of the request that calls it. */
  waiting: Set<() => void>;
}

type Handler = (...args: unknown[]) => unknown;

const invocations = new AsyncLocalStorage<Connections>();
const unlimitedFetch = globalThis.fetch.bind(globalThis);

function waitForTurn({ waiting }: Connections, signal: AbortSignal | null | undefined): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    waiting.add(resolve);
    signal?.addEventListener("abort", () => waiting.delete(resolve) && reject(signal.reason));
  });
}

function release(connections: Connections): void {
  const [next] = connections.waiting;
  if (next && connections.waiting.delete(next)) next();
  else connections.open--;
}

// On import, so that the Worker's top level cannot keep the unlimited one.
globalThis.fetch = async (input: RequestInfo | URL, init?: RequestInit): Promise<Response> => {
  const connections = invocations.getStore();
  if (!connections) return unlimitedFetch(input, init);
  if (connections.open < MAX_CONNECTIONS) connections.open++;
  else await waitForTurn(connections, init?.signal ?? (input instanceof Request ? input.signal : null));
  try {
    return await unlimitedFetch(input, init);
  } finally {
    release(connections);
  }
};

/** Gives each call of a handler six connections of its own. */
export function limitConnections(worker: Record<string, Handler>): Record<string, Handler> {
  const limited = Object.entries(worker).map(([name, handler]): [string, Handler] => [
    name,
    (...args) => invocations.run({ open: 0, waiting: new Set() }, () => handler.apply(worker, args)),
  ]);
  return Object.fromEntries(limited);
}

type ObjectClass = new (...args: unknown[]) => Record<"fetch" | "alarm", Handler | undefined>;

/** Gives each object of a class six connections, which all calls of it and its alarm share. */
export function limitObjects(Unlimited: ObjectClass): unknown {
  return class {
    private readonly connections: Connections = { open: 0, waiting: new Set() };
    private readonly object: InstanceType<ObjectClass>;

    constructor(...args: unknown[]) {
      this.object = new Unlimited(...args);
    }

    fetch(request: Request): unknown {
      return invocations.run(this.connections, () => this.object.fetch?.(request));
    }

    alarm(): unknown {
      return invocations.run(this.connections, () => this.object.alarm?.());
    }
  };
}
