import type { World } from "../support/open-world.js";

const NEON_SUSPENDS_AFTER_MS = 5 * 60_000;

/** How long Neon is awake between two instants, given the times of all its queries in order. */
export function awakeMs(queryTimes: number[], from: number, until: number) {
  return queryTimes.reduce((total, at, index) => {
    const end = Math.min(at + NEON_SUSPENDS_AFTER_MS, queryTimes[index + 1] ?? Infinity, until);
    return total + Math.max(end - Math.max(at, from), 0);
  }, 0);
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** What all Durable Objects have used so far. */
function objectUse({ senderObjects, clockObjects }: World) {
  const clocks = [...clockObjects.values()];
  const times = [...senderObjects.values(), ...clocks.map(({ time }) => time)];
  return { ms: sum(times.map(({ busyMs }) => busyMs)), rows: sum(clocks.map(({ rowsWritten }) => rowsWritten)) };
}

/** Lets time pass, and counts what the services would bill for it. */
export async function usageOver(world: World, forMs: number) {
  const from = world.now();
  const before = { ...world.counts, calls: world.calls.length, invocations: world.invocations.length };
  const objectsBefore = objectUse(world);
  await world.advance(forMs);

  const queryTimes = world.calls.filter(({ service }) => service === "postgres").map(({ at }) => at);
  const calls = world.calls.slice(before.calls);
  const invocations = world.invocations.slice(before.invocations);
  const sweeping = new Set(calls.filter(({ service }) => service === "postgres").map(({ invocation }) => invocation));
  const ticks = invocations.filter(({ kind }) => kind === "tick");
  const inObjects = ["sender", "clock", ...(world.wakeups === "alarm" ? ["wake"] : [])];
  const objectRequests = invocations.filter(({ kind }) => inObjects.includes(kind)).length;
  return {
    awakeMinutes: awakeMs(queryTimes, from, world.now()) / 60_000,
    messages: world.counts.qstashMessages - before.qstashMessages,
    commands: world.counts.redisCommands - before.redisCommands,
    queries: calls.filter(({ service }) => service === "postgres").length,
    executions: sum(
      calls.filter(({ service }) => service === "webhook").map(({ json }) => json?.data?.executions?.length ?? 1),
    ),
    requests: invocations.length - objectRequests,
    objectRequests,
    objectSecs: (objectUse(world).ms - objectsBefore.ms) / 1000,
    objectRows: objectUse(world).rows - objectsBefore.rows,
    ticks: ticks.length,
    sweeps: ticks.filter((tick) => sweeping.has(tick)).length,
    wakes: invocations.filter(({ kind }) => kind === "wake").length,
  };
}
