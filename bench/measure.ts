import { setTimeout as sleep } from "node:timers/promises";
import type { Inspector } from "../scripts/rig/inspector.js";
import { percentile, range } from "../scripts/rig/numbers.js";
import { cpuSeconds, familyCpuSeconds } from "../scripts/rig/processes.js";
import { type Counts, noCounts } from "../scripts/rig/stand-ins.js";
import type { Bench, Database } from "./context.js";
import type { AnswerMs, Received } from "./receiver.js";

export interface Contender {
  name: string;
  /** The process that sends the webhooks. */
  pid: number;
  inspector?: Pick<Inspector, "send">;
  /** Of its Redis, if that is not the shared one. */
  redisPid?: number;
  /** Its database, if it has one in PostgreSQL. */
  sql?: Database["client"];
  /** Stores a one-off for each due time. They are whole seconds, in order. */
  load(dues: number[]): Promise<void>;
  /** How long before the first due time loading must end. */
  leadMs: number;
  counts?: Counts;
  /** Calls that it has made to its store, if that is at a distance. */
  storeRequests?(): number;
  /** Waits for the work that follows the last answer. */
  settle?(): Promise<void>;
  close(): Promise<void>;
}

/** What a contender does in one round. */
export interface Work<Doer extends Contender = Contender> {
  /** When each request is due, in seconds from the first, in order. */
  offsets: number[];
  /** By default the consumer answers at once. */
  answerMs?: AnswerMs;
  /** In place of one-offs. */
  load?(contender: Doer, dues: number[]): Promise<unknown>;
  /** A first guess at how long the loading takes. */
  loadMs?: number;
  /** The round ends with the last arrival. The contender is then still busy, and fit for no other. */
  isLeftRunning?: boolean;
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
  /** The mean time that a claim spent in the database. */
  claimMs: number;
  /** With those that loading published. */
  messages: number;
}

const STALLED_AFTER_MS = 70_000;
const SPARE_MS = 500;
const FIRST_GUESS_MS_EACH = 0.2;
const LOAD_TRIES = 4;

/** How long each contender took to load each work, so that the next due time is just far enough ahead. */
const loadTimes = new WeakMap<Work<never>, Map<string, number>>();

export const atOnce = (count: number): number[] => range(count).map(() => 0);
export const inSlots = (slots: number, each: number, gapSecs = 1): number[] =>
  range(slots * each).map((index) => Math.floor(index / each) * gapSecs);

export function latenessMs(rounds: Round[], share: number): number {
  const each = rounds.flatMap(({ arrivals }) => arrivals.map(([due, at]) => at - due));
  return percentile(each, share);
}

function cpuNow({ postgres, redis, receiver }: Bench, { pid, redisPid }: Contender): CpuSeconds {
  return {
    sender: cpuSeconds(pid),
    postgres: familyCpuSeconds(postgres.pid()),
    redis: cpuSeconds(redisPid ?? redis.pid()),
    standIns: cpuSeconds(process.pid),
    receiver: cpuSeconds(receiver.pid),
  };
}

/** Loads the work to be due from a second yet to come, and waits for all of it. */
export async function measure<Doer extends Contender>(bench: Bench, contender: Doer, work: Work<Doer>): Promise<Round> {
  const { name, counts = noCounts() } = contender;
  const wanted = work.offsets.length;
  const { startAt, messagesBefore } = await loadInTime(bench, contender, work);
  await sleep(Math.max(startAt - contender.leadMs - Date.now(), 0));
  const before = { ...counts, cpu: cpuNow(bench, contender) };
  const count = await arrivalsOf(bench, contender, work, startAt, STALLED_AFTER_MS);
  if (count < wanted) throw new Error(`${name} delivered only ${count} of ${wanted}.`);

  const cpu = cpuNow(bench, contender);
  for (const process of PROCESSES) cpu[process] -= before.cpu[process];
  const received = await bench.receiver.call("read", name);
  const { arrivals, duplicates, wrongSignatures } = received;
  const surplus = duplicates + arrivals.length - wanted;
  if (surplus > 0) bench.report.faults.push(`${name} sent ${surplus} webhooks too many`);
  if (wrongSignatures > 0) bench.report.faults.push(`${name} sent ${wrongSignatures} wrong signatures`);
  const seconds = (arrivals.reduce((last, [, at]) => Math.max(last, at), 0) - startAt) / 1000;
  return {
    ...received,
    early: arrivals.filter(([due, at]) => at < due).length,
    seconds,
    perSecond: wanted / seconds,
    cpu,
    databaseCalls: counts.databaseCalls - before.databaseCalls,
    claimMs: (counts.claimMs - before.claimMs) / (counts.claims - before.claims),
    messages: counts.messages - messagesBefore,
  };
}

/** Loading that runs into its own due time would spoil the round, which is then let pass and begun again. */
async function loadInTime<Doer extends Contender>(
  bench: Bench,
  contender: Doer,
  work: Work<Doer>,
): Promise<{ startAt: number; messagesBefore: number }> {
  const { name, leadMs } = contender;
  const { offsets, answerMs = [0, 0], loadMs = offsets.length * FIRST_GUESS_MS_EACH } = work;
  const times = loadTimes.get(work) ?? new Map<string, number>();
  loadTimes.set(work, times);
  for (let tries = 1; tries <= LOAD_TRIES; tries++) {
    await bench.receiver.call("reset", { name, answerMs });
    const messagesBefore = contender.counts?.messages ?? 0;
    const began = Date.now();
    const startAt =
      Math.ceil((began + SPARE_MS + (times.get(name) ?? loadMs) * (1 + tries / 5) + leadMs) / 1000) * 1000;
    const dues = offsets.map((offset) => startAt + offset * 1000);
    await (work.load ? work.load(contender, dues) : contender.load(dues)).catch((error) => {
      // Tickless refuses a time that has passed.
      if (Date.now() < startAt) throw error;
    });
    // In place of autovacuum, which would come in one contender's round for another's tables.
    await contender.sql?.query("vacuum analyze");
    times.set(name, Date.now() - began);
    if (Date.now() <= startAt - leadMs) return { startAt, messagesBefore };

    bench.report.progress(`${name}: loading took longer than expected, so the round begins again`);
    await arrivalsOf(bench, contender, { ...work, isLeftRunning: false }, startAt, 3000);
  }
  throw new Error(`${name} could not be loaded in time. Is the machine busy?`);
}

/** Gives their number, once all have come or none has for so long. */
async function arrivalsOf(
  { receiver }: Bench,
  { name, settle }: Contender,
  { offsets, isLeftRunning }: Work<never>,
  startAt: number,
  silenceMs: number,
): Promise<number> {
  await sleep(Math.max(startAt + (offsets.at(-1) ?? 0) * 1000 - Date.now(), 0));
  let count = 0;
  for (let movedAt = Date.now(); count < offsets.length && Date.now() - movedAt < silenceMs; ) {
    await sleep(200);
    const before = count;
    count = await receiver.call("count", name);
    if (count > before) movedAt = Date.now();
  }
  if (isLeftRunning) return count;
  while ((await receiver.call("inFlight", name)) > 0) await sleep(100);
  await settle?.();
  return count;
}
