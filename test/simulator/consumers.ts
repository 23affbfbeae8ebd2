import { unreachable } from "../../src/testing/network.js";
import { answerBatch } from "./batch-consumers.js";
import { fromInstant, SECOND } from "./calendars.js";
import { insist } from "./callers.js";
import type { Delivery } from "./evidence.js";
import { RETRY_AFTER, SNOOZE, TIMEOUT } from "./fault-kinds.js";
import type { Stage } from "./stage.js";

export type Behaviour = (stage: Stage, delivery: Delivery, callbackUrl: string) => Promise<Response>;

const HUGE = new Uint8Array(256 * 1024).fill(0x22);
const MALFORMED = [
  "a\0b",
  '{"text":"\\u0000 \\ud800","\\udfff\\u0000":1e999}',
  '{"open":[',
  "[".repeat(5000) + "]".repeat(5000),
  // Both excerpts of an answer then end in the middle of a character.
  `a${"😀".repeat(600)}`,
  new Uint8Array([0xff, 0xfe, 0x00, 0xed, 0xa0, 0x80]),
];

async function answer(stage: Stage, delivery: Delivery, afterMs: number, response: Response) {
  delivery.said = response.ok ? "success" : response.status === 410 ? "give-up" : "failure";
  delivery.busyUntil = stage.now() + afterMs;
  await stage.world.sleep(afterMs);
  return response;
}

const BEHAVIOURS = {
  "consumer-slow": (stage, delivery) => answer(stage, delivery, stage.chance.between(1000, 9000), new Response("ok")),
  "consumer-hangs": ({ world }) => world.never(),
  async "consumer-drips"({ world }, delivery) {
    delivery.said = "success";
    const pull = (stream: ReadableStreamDefaultController) =>
      world.sleep(3000).then(() => stream.enqueue(Uint8Array.of(46)));
    return new Response(new ReadableStream({ pull }));
  },
  async "consumer-fails"(stage, delivery) {
    const status = stage.chance.pick([500, 502, 429, 410]);
    const headers = status === 429 ? { "retry-after": String(RETRY_AFTER / SECOND) } : undefined;
    const response = await answer(stage, delivery, 20, new Response("no", { status, headers }));
    if (status === 502) throw unreachable("connection reset");
    return response;
  },
  "consumer-redirects": (stage, delivery) =>
    answer(stage, delivery, 20, Response.redirect("https://elsewhere.example.com", 307)),
  "consumer-huge": (stage, delivery) =>
    answer(stage, delivery, 20, new Response(new ReadableStream({ pull: (stream) => stream.enqueue(HUGE) }))),
  "consumer-malformed": (stage, delivery) =>
    answer(stage, delivery, 20, new Response(stage.chance.pick(MALFORMED), { status: stage.chance.pick([200, 500]) })),
  "consumer-snoozes"(stage, delivery) {
    const headers = { "tickless-status": "snoozed", "retry-after": String(SNOOZE / SECOND) };
    const response = answer(stage, delivery, 20, new Response(null, { headers }));
    delivery.said = "snooze";
    return response;
  },
  async "consumer-calls-back"(stage, delivery, callbackUrl) {
    const { chance, world } = stage;
    const status = chance.pick(["success", "success", "failed", null]);
    // The shortest comes before the answer to the request.
    const workMs = status ? chance.pick([0, 150, 4000, 12_000]) : 0;
    delivery.busyUntil = stage.now() + workMs;
    if (status) {
      delivery.said = status === "success" ? "success" : "failure";
      stage.spawn(async () => {
        await world.sleep(workMs);
        delivery.callback = (await insist(stage, "POST", callbackUrl, { status })).answer;
      });
    }
    await world.sleep(120);
    return new Response(null, { status: 202, headers: { "tickless-status": "running" } });
  },
} satisfies Record<string, Behaviour>;

const CONSUMER_FAULTS = Object.keys(BEHAVIOURS) as (keyof typeof BEHAVIOURS)[];

const itemsOf = ({ type, data }) => (type === "schedule.batch" ? data.executions : [data]);

/** Records a request: one delivery, or one for each item of its batch. */
export function recordDeliveries(stage: Stage, { url, headers, json, invocation }): Delivery[] {
  const { evidence, now } = stage;
  const caller = stage.callerOf.get(invocation.id);
  const isBatch = json.type === "schedule.batch";
  const deliveries = itemsOf(json).map(
    (data, _, { length: size }): Delivery => ({
      id: isBatch ? data.execution_id : headers["webhook-id"],
      key: data.schedule_key,
      workflow: data.workflow_id,
      url,
      trigger: data.trigger,
      occurrence: fromInstant(data.scheduled_for),
      attempt: data.attempt,
      at: now(),
      sender: caller ?? invocation.id,
      objectCall: caller && invocation.id,
      revision: data.params?.revision,
      senderTime: now() + invocation.skewMs,
      busyUntil: now() + TIMEOUT - 1,
      said: "nothing",
      batch: isBatch ? { id: headers["webhook-id"], size } : undefined,
    }),
  );
  evidence.deliveries.push(...deliveries);
  return deliveries;
}

export function runConsumers(stage: Stage) {
  const { world, chance, evidence, plan } = stage;
  const healthy = new Set(plan.workflows.filter(({ isHealthy }) => isHealthy).map(({ id }) => id));
  world.intercept("webhook", (call) => {
    const deliveries = recordDeliveries(stage, call);
    const [first] = deliveries;
    const isTroubled = !healthy.has(first.workflow);
    const isFailingFirst = (delivery: Delivery) =>
      plan.failingFirst.includes(delivery.key) &&
      evidence.deliveries.find(({ key }) => key === delivery.key) === delivery;
    // The poison wears off, or automatic retries would go on for a day, long after the run has ended.
    const isPoisoned = ({ key, batch, at }: Delivery) =>
      isTroubled && batch && at < plan.span && plan.poisoned.includes(key);
    const mustFail = deliveries.some((each) => isFailingFirst(each) || isPoisoned(each));
    const fault = !mustFail && isTroubled && CONSUMER_FAULTS.find((kind) => stage.strikes(kind, 0.9));
    const usual: Behaviour = (_, delivery) =>
      mustFail
        ? answer(stage, delivery, 20, new Response("no", { status: 503 }))
        : answer(stage, delivery, chance.between(...plan.answerMs), new Response(null, { status: 204 }));
    const behave = fault ? BEHAVIOURS[fault] : usual;
    const callbackUrls = itemsOf(call.json).map(({ callback_url }) => callback_url);
    const response = first.batch
      ? answerBatch(stage, deliveries, callbackUrls, behave, fault || undefined)
      : behave(stage, first, callbackUrls[0]);
    if (!fault) return response;
    for (const delivery of deliveries) delivery.fault = fault;
    stage.note(fault, { until: Math.max(...deliveries.map(({ busyUntil }) => busyUntil)) });
    return response;
  });
}
