import { setTimeout as sleep } from "node:timers/promises";
import { percentile, range } from "../scripts/rig/numbers.js";
import { cpuSeconds, familyCpuSeconds } from "../scripts/rig/processes.js";
import type { Counts } from "../scripts/rig/stand-ins.js";
import type { Bench } from "./context.js";
import type { Received } from "./receiver.js";

/** Stores one schedule for each due time. They are whole seconds, in order. */
export type Load = (dues: number[]) => Promise<void>;

export interface Contender {
  name: string;
  /** The process that sends the webhooks. */
  pid: number;
  load: Load;
  /** How long before the first due time loading must end. */
  leadMs: number;
  /** Time for loading, besides what its number of due times suggests. */
  spareMs?: number;
  counts?: Counts;
  /** Runs before each loading. */
  clear?(): Promise<void>;
  /** Waits for the work that follows the last delivery. */
  settle?(): Promise<void>;
  close(): Promise<void>;
}

export const PROCESSES = ["sender", "postgres", "redis", "standIns", "receiver"] as const;
export type CpuSeconds = Record<(typeof PROCESSES)[number], number>;

export interface Round extends Received {
  early: number;
  /** From the first due time to the last arrival. */
  seconds: number;
  perSecond: number;
  /** From just before the first wake until all is settled. */
  cpu: CpuSeconds;
  databaseCalls: number;
  /** With those that loading published. */
  messages: number;
}

const STALLED_AFTER_MS = 90_000;
const FIRST_GUESS_MS_EACH = 0.3;
const LOAD_TRIES = 4;

/** How long each way of loading took, so that the next due time is just far enough ahead. */
const pace = new WeakMap<Load, { count: number; ms: number }>();

export const atOnce = (count: number): number[] => range(count).map(() => 0);

export function latenessMs(arrivals: Received["arrivals"], share: number): number {
  const each = arrivals.map(([due, at]) => at - due);
  return percentile(each, share);
}

export function cpuNow({ postgres, redis, receiver }: Bench, { pid }: Contender): CpuSeconds {
  return {
    sender: cpuSeconds(pid),
    postgres: familyCpuSeconds(postgres.pid()),
    redis: cpuSeconds(redis.pid()),
    standIns: cpuSeconds(process.pid),
    receiver: cpuSeconds(receiver.pid),
  };
}

/** Loads schedules that are due at these offsets, in seconds, from a second yet to come, and waits for them all. */
export async function measure(
  bench: Bench,
  contender: Contender,
  offsets: number[],
  load = contender.load,
): Promise<Round> {
  const { startAt, messagesBefore } = await loadInTime(bench, contender, offsets, load);
  await sleep(Math.max(startAt - contender.leadMs - Date.now(), 0));
  const callsBefore = contender.counts?.databaseCalls ?? 0;
  const cpuBefore = cpuNow(bench, contender);
  await sleep(Math.max(startAt + (offsets.at(-1) ?? 0) * 1000 - Date.now(), 0));
  const count = await arrivalsUpTo(bench, offsets.length, STALLED_AFTER_MS);
  if (count < offsets.length) throw new Error(`${contender.name} delivered only ${count} of ${offsets.length}.`);
  await contender.settle?.();

  const cpu = cpuNow(bench, contender);
  for (const name of PROCESSES) cpu[name] -= cpuBefore[name];
  const received = await bench.receiver.call("read");
  const { arrivals, duplicates, wrongSignatures } = received;
  const surplus = duplicates + arrivals.length - offsets.length;
  if (surplus > 0) bench.report.faults.push(`${contender.name} sent ${surplus} webhooks too many`);
  if (wrongSignatures > 0) bench.report.faults.push(`${contender.name} sent ${wrongSignatures} wrong signatures`);
  const seconds = (arrivals.reduce((last, [, at]) => Math.max(last, at), 0) - startAt) / 1000;
  return {
    ...received,
    early: arrivals.filter(([due, at]) => at < due).length,
    seconds,
    perSecond: offsets.length / seconds,
    cpu,
    databaseCalls: (contender.counts?.databaseCalls ?? 0) - callsBefore,
    messages: (contender.counts?.messages ?? 0) - messagesBefore,
  };
}

/** Loading that runs into its own due time would spoil the round, which is then let pass and begun again. */
async function loadInTime(
  bench: Bench,
  contender: Contender,
  offsets: number[],
  load: Load,
): Promise<{ startAt: number; messagesBefore: number }> {
  for (let tries = 1; tries <= LOAD_TRIES; tries++) {
    await contender.clear?.();
    await bench.receiver.call("reset");
    const messagesBefore = contender.counts?.messages ?? 0;
    const last = pace.get(load) ?? pace.get(contender.load) ?? { count: 1, ms: FIRST_GUESS_MS_EACH };
    const allowedMs = (contender.spareMs ?? 300) + ((last.ms * offsets.length) / last.count) * (1 + tries / 4);
    const began = Date.now();
    const startAt = Math.ceil((began + allowedMs + contender.leadMs) / 1000) * 1000;
    await load(offsets.map((offset) => startAt + offset * 1000)).catch((error) => {
      // Tickless refuses a time that has passed.
      if (Date.now() < startAt) throw error;
    });
    const isInTime = Date.now() <= startAt - contender.leadMs;
    // A small load is mostly overhead, and says little of a large one.
    if (!isInTime || offsets.length >= 1000) pace.set(load, { count: offsets.length, ms: Date.now() - began });
    if (isInTime) return { startAt, messagesBefore };

    bench.report.progress(`${contender.name}: loading took longer than expected, so the round begins again`);
    await sleep(Math.max(startAt + (offsets.at(-1) ?? 0) * 1000 - Date.now(), 0));
    await arrivalsUpTo(bench, offsets.length, 3000);
    await contender.settle?.();
  }
  throw new Error(`${contender.name} could not be loaded in time. Is the machine busy?`);
}

async function arrivalsUpTo({ receiver }: Bench, wanted: number, silenceMs: number): Promise<number> {
  let count = 0;
  for (let movedAt = Date.now(); count < wanted && Date.now() - movedAt < silenceMs; ) {
    await sleep(200);
    const before = count;
    count = await receiver.call("count");
    if (count > before) movedAt = Date.now();
  }
  return count;
}
