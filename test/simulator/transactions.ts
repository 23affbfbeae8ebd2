// An app that shares the database, and writes through the inbox. Its own connection never fails.
import { DAY, SECOND, toInstant } from "./calendars.js";
import { insist } from "./callers.js";
import { type Chance, chanceOf } from "./chance.js";
import type { Answer } from "./evidence.js";
import { FIRST_CALL_AT } from "./spells.js";
import type { Stage } from "./stage.js";

/** `keyless` and `wrong` make schedules that no key protects from being made twice. A `wrong` one is refused. */
export interface AppWrite {
  what: "set" | "cancel" | "keyless" | "wrong";
  through: "inbox" | "api";
  key: string;
  /** It is far off, and no other write has it. */
  runAt: number;
}

export interface Transactions {
  /** The share of the planned cancels and timers that go through the inbox. */
  share: number;
  /** Each list is written in order, and no write waits for the one before it to be read. */
  stories: { at: number; writes: AppWrite[] }[];
}

const POLL_MS = 250;

/** It has dice of its own, so that a seed's other choices are the same with it and without it. */
export function planTransactions(seed: number, moments: number[]): Transactions | null {
  const chance = chanceOf(seed, "transactions");
  if (!chance.happens(0.4)) return null;
  let count = 0;
  const stories = chance.times(2, 5, () => {
    const key = `story-${count}`;
    const at = Math.max(chance.pick(moments) + chance.between(-3000, 1000), FIRST_CALL_AT);
    return { at, writes: chance.times(1, 6, () => planWrite(chance, key, 20 * DAY + ++count * SECOND)) };
  });
  return { share: chance.pick([0.5, 1]), stories };
}

function planWrite(chance: Chance, key: string, runAt: number): AppWrite {
  const what = chance.pick(["set", "set", "set", "cancel", "keyless", "wrong"] as const);
  const isKeyed = what === "set" || what === "cancel";
  return { what, through: isKeyed && chance.happens(0.3) ? "api" : "inbox", key, runAt };
}

export async function tellStory(stage: Stage, { at, writes }: Transactions["stories"][number]) {
  await stage.sleepUntil(at);
  for (const write of writes) {
    const { what, through, key, runAt } = write;
    const timing = { run_at: what === "wrong" ? "nonsense" : toInstant(runAt) };
    const request = { workflow_id: "healthy", ...(what !== "keyless" && { key }), ...(what !== "cancel" && timing) };
    if (through === "inbox") await commit(stage, what === "cancel" ? "cancel" : "schedule", request);
    else if (what === "set") await insist(stage, "POST", "/schedules", request);
    else await insist(stage, "DELETE", `/schedules/${key}`);
    stage.evidence.appWrites.push(write);
    await stage.world.sleep(stage.chance.pick([0, 0, 30, 1200]));
  }
}

/** Makes a planned call through the inbox. It counts as answered once Tickless has applied it. */
export async function callThroughInbox(stage: Stage, key: string, request: object | "cancel"): Promise<Answer> {
  const readSchedule = async () =>
    (await stage.asApp("select workflow_id, state from tickless.schedules where key = $1 order by id desc", [key]))[0];
  const [workflow_id] = (await readSchedule()) ?? ["healthy"];
  const sentAt = stage.now();
  const { read } = await (request === "cancel"
    ? commit(stage, "cancel", { workflow_id, key })
    : commit(stage, "schedule", request));
  await read;
  // A cancel of a schedule that has ended does nothing, and the API would have refused it.
  const status = request === "cancel" && (await readSchedule())?.[1] !== "cancelled" ? 409 : 200;
  return { sentAt, committedAt: sentAt, answeredAt: stage.now(), tries: 1, status };
}

/** Commits one entry, and nudges as the SDK does, or not at all as plain SQL does. */
async function commit(stage: Stage, action: string, request: object) {
  const { world, chance, evidence } = stage;
  const entry = { committedAt: stage.now(), isNudged: chance.happens(0.6), readAt: null };
  const sdk = { called_at: world.now(), number: evidence.entries.push(entry) };
  const text = JSON.stringify({ ...request, sdk });
  await stage.asApp(`select tickless.${action}($1)`, [text]);
  if (entry.isNudged) stage.spawn(() => world.api("POST", "/inbox/nudge").catch(() => {}));
  const read = new Promise<void>((resolve) =>
    stage.spawn(async () => {
      while ((await stage.asApp("select from tickless.inbox where request = $1", [text])).length > 0) {
        await world.sleep(POLL_MS);
      }
      entry.readAt = stage.now();
      resolve();
    }),
  );
  return { read };
}
