import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { range } from "../rig/numbers.js";
import { type Account, occurrences, openAccount } from "./books.js";
import { cappedParams, createMany, type Run, recurring } from "./load.js";

const WRITERS = 12;
/** A schedule that has ended refuses changes, so the writers leave off before that. */
export const WRITERS_LEAVE_MS = 8000;

/** Creates a schedule for each writer. The function that it gives runs them. */
export async function prepareWriters(run: Run): Promise<() => Promise<unknown>> {
  const schedules = range(WRITERS).map((index) => ({
    ...recurring(run, 1),
    ...(index % 3 === 0 && { workflow_id: "capped", params: cappedParams }),
    overlap: index % 4 === 0 ? "queue" : "allow",
  }));
  const ids = await createMany(run.api, schedules);
  if (!ids) throw new Error("The writers' schedules were not created.");
  return () => Promise.all(ids.map((id) => meddle(run, `/schedules/${id}`, openAccount(run.books, id, []))));
}

/** Edits, pauses, resumes and triggers one schedule, often just as it fires, and notes what it still owes. */
async function meddle(run: Run, path: string, account: Account): Promise<void> {
  const { api, startAt, endAt } = run;
  let everySecs = 1;
  let activeSince = 0;

  /** From the sending of the first call to the answer of the last, an occurrence may or may not fire. */
  async function disturb(calls: () => Promise<void>): Promise<void> {
    account.owed.push(...occurrences(startAt, everySecs, activeSince, Date.now()));
    await calls();
    activeSince = Date.now();
    account.lastDisturbedAt = activeSince;
  }
  const actions: (() => Promise<unknown>)[] = [
    () => api.insist("PATCH", path, { label: `Edit ${randomInt(1e6)}`, priority: randomInt(3) }),
    async () => {
      const execution = await api.attempt<{ id: string }>("POST", `${path}/trigger`);
      if (execution) account.triggered.push({ id: execution.id, at: Date.now() });
    },
    () =>
      disturb(async () => {
        everySecs = 1 + (everySecs % 3);
        await api.insist("PATCH", path, recurring(run, everySecs));
      }),
    () =>
      disturb(async () => {
        await api.insist("POST", `${path}/pause`);
        const from = Date.now();
        await sleep(randomInt(2500));
        account.pauses.push({ from, until: Date.now() });
        await api.insist("POST", `${path}/resume`);
      }),
  ];

  for (;;) {
    const nextFire = (Math.ceil(Date.now() / 1000) + randomInt(3)) * 1000;
    await sleep(Math.max(nextFire - Date.now() + randomInt(-30, 400), 0));
    if (Date.now() > endAt - WRITERS_LEAVE_MS) break;
    await actions[randomInt(actions.length)]?.();
  }
  account.owed.push(...occurrences(startAt, everySecs, activeSince, endAt + 1));
}
