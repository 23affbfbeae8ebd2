// The consumer of a run of sequences: the real SDK, in instances that die, and that get webhooks twice.
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { type Call, toRequest, unreachable } from "../../src/testing/network.js";
import { SECOND, START } from "./calendars.js";
import { recordDeliveries } from "./consumers.js";
import { type PlannedSequence, type PlannedStep, SEQUENCE_SECRET, SEQUENCE_WORKFLOW } from "./plan-sequences.js";
import type { Stage } from "./stage.js";

/** The SDK would retry in real time, so its calls are tried again here instead. */
const TRIES = 3;

export function runSequenceApp(stage: Stage) {
  const { world, chance, plan } = stage;
  world.intercept("webhook", (call) => {
    const [{ key }] = recordDeliveries(stage, call);
    const planned = plan.sequences.find((sequence) => sequence.key === key);
    const answer = handle(stage, planned, call);
    if (!chance.happens(planned.mishaps)) return answer;
    const twin = world.sleep(chance.pick([0, 30, 1500, 20 * SECOND])).then(() => handle(stage, planned, call));
    // A proxy that repeats a request passes on whichever answer comes first.
    twin.catch(() => {});
    return Promise.race([answer, twin]);
  });
}

/** Each webhook meets a new instance of the app, as it may on a serverless host. */
function handle(stage: Stage, planned: PlannedSequence, call: Call): Promise<Response> {
  const { world, chance, now } = stage;
  const record = stage.evidence.sequences.find(({ key }) => key === planned.key);
  const { attempt, execution_id } = call.json.data;
  const claim = stage.evidence.claims.findLast((each) => each.id === execution_id && each.attempt === attempt);
  /** When the request was made whose answer last told it how the sequence stands, and when that answer came. */
  const word = { askedAt: claim.at, heardAt: call.at - START };
  let isDead = false;
  let hangUp: (error: Error) => void;

  async function survive() {
    if (!isDead && chance.happens(planned.mishaps / 2)) {
      isDead = true;
      if (chance.happens(0.7)) hangUp(unreachable("the consumer died"));
    }
    if (isDead) await world.never();
  }

  async function callTickless(url: string, { method, body }: RequestInit) {
    const report = body && JSON.parse(String(body));
    for (let tries = 1; tries <= TRIES; tries++) {
      await survive();
      const sentAt = now();
      if (report) stage.stepListeners.get(planned.key)?.(report.name);
      const { status, body } = await world.api(method, url, report, { key: null }).catch(() => ({ status: 502 }));
      if (status === 500) stage.evidence.surprises.push(`${method} steps answered 500`);
      if (status === 200 && report) record.receipts.push({ ...body.step, attempt, sentAt, at: now() });
      await survive();
      if (status === 200) Object.assign(word, { askedAt: sentAt, heardAt: now() });
      if (status < 500) return Response.json(body, { status });
      await world.sleep(250 * tries);
    }
    return Response.json({ code: "internal_error", detail: "Tickless is down." }, { status: 500 });
  }

  async function work({ name, ms, failures }: PlannedStep & { kind: "run" }) {
    const tries = record.runs.filter((run) => run.name === name).length;
    record.runs.push({ name, attempt, at: now(), ...word });
    await world.sleep(ms);
    await survive();
    if (tries < failures) throw new Error("It failed as planned.");
    return tries;
  }

  const workflow = defineWorkflow({
    id: SEQUENCE_WORKFLOW,
    async run({ step }) {
      for (const each of planned.steps) {
        const { name, kind } = each;
        const delay = `${each.ms / SECOND}s`;
        const result = await (kind === "run"
          ? step.run(name, () => work(each))
          : kind === "sleep"
            ? step.sleep(name, delay)
            : step.waitFor(name, { signal: "go", timeout: delay }));
        if (!isDead) record.passed.push({ name, result: result ?? null, at: now() });
      }
    },
  });
  const app = serve({
    workflows: [workflow],
    secret: SEQUENCE_SECRET,
    fetch: callTickless,
    autoSync: false,
    onError() {},
  });
  return new Promise((resolve, reject) => {
    hangUp = reject;
    app(toRequest(call)).then(resolve, reject);
  });
}
