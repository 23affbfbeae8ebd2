import { setTimeout as sleep } from "node:timers/promises";
import { iso } from "../../src/core/time.js";
import { range } from "../rig/numbers.js";
import type { Api } from "./api.js";
import { type Books, occurrences, openAccount } from "./books.js";
import { CAP, type Params } from "./receiver.js";

/** Recurring schedules fire from `startAt` to `endAt`, both whole seconds and both included. */
export interface Run {
  api: Api;
  books: Books;
  startAt: number;
  endAt: number;
}

/** A crash counts as an attempt, and nothing here should run out of them, or be given up for being late. */
const PERSISTENT = { max_retries: 100, retry_delay_secs: 1, catch_up: "all" };

const PER_TENANT = 2;
const ONE_OFFS_PER_SECOND = 40;
const BURST = { size: 600, everyMs: 20_000 };
/** Far enough ahead that a slow request does not find its time already past. */
const ONE_OFF_LEAD_SECS = 6;

export async function createWorkflows(api: Api, url: string, secret: string): Promise<void> {
  const workflow = { url, secret, timeout_secs: 5 };
  await api.insist("PUT", "/workflows/open", workflow);
  await api.insist("PUT", "/workflows/capped", { ...workflow, max_concurrency: CAP });
  const limits = [
    { concurrency: PER_TENANT, by: "tenant_id" },
    { rate: 50, per: "1s" },
  ];
  await api.insist("PUT", "/workflows/limited", { ...workflow, limits });
}

export async function createMany(api: Api, schedules: object[]): Promise<number[] | undefined> {
  const body = { schedules: schedules.map((fields) => ({ workflow_id: "open", ...PERSISTENT, ...fields })) };
  const answer = await api.attempt<{ schedules: { id: number }[] }>("POST", "/schedules/batch", body);
  return answer?.schedules.map(({ id }) => id);
}

export function recurring({ startAt, endAt }: Run, everySecs: number): object {
  return { every: `${everySecs}s`, start_at: iso(startAt), end_at: iso(endAt) };
}

export const cappedParams: Params = { answerMs: 30, limit: { group: "the capped workflow", most: CAP } };

/** Schedules that nobody touches again. The slow ones take longer than their interval, so they overlap. */
export async function createRecurring(run: Run): Promise<void> {
  const alone = (overlap: string, answerMs: number) => (index: number) => ({
    overlap,
    params: { answerMs, limit: { group: `overlap ${overlap} ${index}`, most: 1 } } satisfies Params,
  });
  const ofTenant = (index: number) => {
    const tenant_id = `tenant-${index % 3}`;
    const params: Params = { answerMs: 80, limit: { group: tenant_id, most: PER_TENANT } };
    return { workflow_id: "limited", tenant_id, params };
  };
  const groups = [
    { count: 18, everySecs: 3, fields: ofTenant },
    { count: 100, everySecs: 4, fields: (index: number) => ({ priority: index % 3 }) },
    { count: 10, everySecs: 2, fields: () => ({ workflow_id: "capped", params: cappedParams }) },
    { count: 10, everySecs: 3, fields: alone("queue", 200) },
    { count: 4, everySecs: 2, fields: alone("skip", 2200), maySkip: true },
  ];
  for (const { count, everySecs, fields, maySkip } of groups) {
    const schedules = range(count).map((index) => ({ ...recurring(run, everySecs), ...fields(index) }));
    const ids = await createMany(run.api, schedules);
    if (!ids || Date.now() >= run.startAt) throw new Error("The recurring schedules were not created in time.");
    const owed = occurrences(run.startAt, everySecs, 0, run.endAt + 1);
    for (const id of ids) openAccount(run.books, id, owed, maySkip);
  }
}

/** A steady flow of one-offs, and bursts large enough to fan out. What an outage holds up is made afterwards. */
export async function createOneOffs({ api, books, startAt, endAt }: Run): Promise<void> {
  async function flow(size: number, everyMs: number, fields: (index: number) => object): Promise<void> {
    for (let turn = startAt; turn < endAt; turn += everyMs) {
      await sleep(Math.max(turn - Date.now(), 0));
      for (let ids: number[] | undefined; !ids; ) {
        const due = (Math.ceil(Date.now() / 1000) + ONE_OFF_LEAD_SECS) * 1000;
        const schedules = range(size).map((index) => ({ run_at: iso(due), ...fields(index) }));
        ids = await createMany(api, schedules);
        for (const id of ids ?? []) openAccount(books, id, [due]);
      }
    }
  }
  await Promise.all([
    flow(ONE_OFFS_PER_SECOND, 1000, (index) => (index < 2 ? { workflow_id: "capped", params: cappedParams } : {})),
    flow(BURST.size, BURST.everyMs, () => ({ params: { answerMs: 100 } })),
  ]);
}
