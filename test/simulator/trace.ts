import { START } from "./calendars.js";
import type { runPlan } from "./run.js";

type Run = Awaited<ReturnType<typeof runPlan>>;

/** A run as text, in order of time. Given keys, it leaves out what concerns only other schedules. */
export function traceOf({ evidence, calls }: Run, keys?: string[]) {
  const { plan } = evidence;
  const shown = <T extends { key: string }>(items: T[]) => items.filter(({ key }) => keys?.includes(key) ?? true);
  const line = (at: number, what: string, details: object | string) => ({
    at,
    text: `${(at / 1000).toFixed(3).padStart(9)}  ${what} ${typeof details === "string" ? details : inBrief(details)}`,
  });
  const schedules = shown(plan.schedules);
  const events = [
    ...calls
      .filter(({ service }) => service !== "webhook")
      .map((call) => line(call.at - START, `${call.invocation?.kind} ${call.invocation?.id}:`, summarise(call))),
    ...evidence.strikes.map(({ at, fault, ...rest }) => line(at, `FAULT ${fault}`, rest)),
    ...evidence.holds.map((hold) => line(hold.sentAt, "CALL workflow", hold)),
    ...evidence.limitEdits.map((edit) => line(edit.sentAt, "CALL limits", edit)),
    ...evidence.loadWrites.map(({ keys, ...write }) => line(write.sentAt, `CALL batch of ${keys[0]}`, write)),
    ...shown(evidence.calls).map((call) => line(call.sentAt, "CALL", call)),
    ...shown(evidence.sequences).flatMap(({ key, runs, receipts, calls }) => [
      ...runs.map(({ at, ...run }) => line(at, `STEP of ${key}`, run)),
      ...receipts.map(({ at, ...receipt }) => line(at, `STORED for ${key}`, receipt)),
      ...calls.map((call) => line(call.sentAt, `CALL on ${key}`, call)),
    ]),
    ...shown(evidence.changes).map(({ at, ...change }) => line(at, "ROW", change)),
    ...shown(evidence.deliveries).map(({ at, url: _, ...delivery }) => line(at, "WEBHOOK", delivery)),
  ];
  return [
    `seed ${plan.seed}: ${plan.shape} calendars on ${plan.host}. Times count from the start.`,
    ...plan.workflows
      .filter(({ id }) => schedules.some(({ workflow }) => workflow === id))
      .map((workflow) => `workflow ${inBrief(workflow)}`),
    ...plan.spells.map((spell) => `spell ${inBrief(spell)}`),
    ...schedules.map(({ calls: _, ...schedule }) => `schedule ${inBrief(schedule)}`),
    ...shown(plan.sequences ?? []).map((sequence) => `sequence ${inBrief(sequence)}`),
    ...events.sort((a, b) => a.at - b.at).map(({ text }) => text),
    ...shown(evidence.history).map((row) => `history ${inBrief(row)}`),
    ...shown(evidence.schedules).map((schedule) => `at the end ${inBrief(schedule)}`),
  ].join("\n");
}

const inBrief = (details: object) => JSON.stringify(details).replaceAll('"', "").replaceAll(",", " ");

function summarise({ service, url, json, body }: Run["calls"][number]) {
  if (service === "clock") return `clock ${url.slice(url.lastIndexOf("/") + 1)} ${JSON.stringify(json)}`;
  if (service === "sender") return `sender ${json.map(({ headers }) => headers["webhook-id"]).join(" ")}`;
  if (service === "redis") return `redis ${json.flat().slice(0, 2).join(" ")}`;
  if (service === "postgres") {
    const name = /tickless_v\d+\.(?!is_copy)(\w+)\(|recursive (upcoming)|(chore_cursors)/.exec(body);
    return `postgres ${name?.findLast(Boolean) ?? "read"}`;
  }
  const wakes = json.map((message) => JSON.parse(message.body));
  return `qstash ${wakes.map(({ slot, helper }) => (helper ? "helper" : `${slot - START / 1000}s`)).join(" ")}`;
}
