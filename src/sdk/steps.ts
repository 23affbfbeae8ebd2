/** The `step` that a workflow's function gets. It checks the arguments, and leaves the rest to a Sequence. */
import { quote } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import { byteLength, storable } from "../core/json.js";
import { type StandardSchema, validate } from "./declaration.js";
import { Deferred, messageOf, outcomeOfError, Snoozed } from "./outcome.js";
import type { Performed, Sequence, StepRequest } from "./sequence.js";
import type { StepContext, Steps, TakenSignal, WaitOptions } from "./step-types.js";
import { currentTime } from "./test-host.js";

const MAX_ERROR_LENGTH = 2000;

type Work = (context: StepContext) => unknown;
/** A step whose work has begun. */
type Working = { name: string };
type Runner = Pick<Sequence, "ask" | "refuse">;

// This is not an import, which a bundle for a host without Node's modules would not resolve. On such a host, a nested
// step is noticed only before its enclosing step's first `await`.
const hooks = globalThis.process?.getBuiltinModule?.("node:async_hooks");
const inWork = hooks && new hooks.AsyncLocalStorage<Working>();

export function createSteps(runner: Runner, executionId: string): Steps {
  const unfinished = new Set<Working>();
  let beginning: Working | undefined;

  function ask(given: string, request: Omit<StepRequest, "name">): Promise<unknown> {
    // Tickless trims names, and one that came back different would never be found again.
    const name = typeof given === "string" ? given.trim() : "";
    if (name === "" || name.length > LIMITS.nameCharacters || storable(name) !== name) {
      return runner.refuse(`A step's first argument is its name, of 1 to 200 characters. Got ${quote(String(given))}.`);
    }
    const enclosing = beginning ?? inWork?.getStore();
    if (enclosing && unfinished.has(enclosing)) {
      const reason = `The step ${quote(name)} is inside ${quote(enclosing.name)}. Steps cannot be nested.`;
      runner.refuse(reason).catch(() => {});
      // The enclosing step would otherwise wait for this one for ever, and the attempt for the enclosing step.
      throw new TypeError(reason);
    }
    return runner.ask({ name, ...request });
  }

  async function perform(name: string, count: number, work: Work): Promise<Performed | Snoozed> {
    if (typeof work !== "function")
      throw new TypeError("Its second argument must be a function, such as () => mail().");
    const idempotencyKey = await keyOf(executionId, name, count);
    const startedAt = currentTime();
    const timed = (): Performed => ({ duration_ms: Math.max(Math.round(currentTime() - startedAt), 0) });
    let result: unknown;
    const working = { name };
    unfinished.add(working);
    try {
      result = await begin(working, () => work({ idempotencyKey }));
      if (result instanceof Response) result = await expectSuccess(result);
    } catch (thrown) {
      const error = storable(messageOf(thrown), MAX_ERROR_LENGTH).trim() || messageOf(undefined);
      return { ...timed(), error, retry: outcomeOfError(thrown).retry, thrown };
    } finally {
      unfinished.delete(working);
    }
    if (result instanceof Deferred) throw new TypeError("A step cannot return defer(). Use step.waitFor and a signal.");
    return result instanceof Snoozed ? result : { ...timed(), result: asJson(result) };
  }

  function begin(working: Working, work: () => unknown): unknown {
    beginning = working;
    try {
      return inWork ? inWork.run(working, work) : work();
    } finally {
      beginning = undefined;
    }
  }

  return {
    run: (name: string, work: Work, { schema }: { schema?: StandardSchema } = {}) =>
      ask(name, {
        kind: "run",
        perform: (count) => perform(name.trim(), count, work),
        read: (result) => (schema ? validate(schema, result, `Step ${quote(name)}: result`) : result),
      }),
    sleep: (name, until) =>
      ask(name, { kind: "sleep", perform: () => ({ until: timeText(until, "until") }), read: () => undefined }),
    waitFor: (name, options: WaitOptions) =>
      ask(name, {
        kind: "wait",
        perform: () => ({ signal: [options?.signal ?? []].flat(), timeout: timeText(options?.timeout, "timeout") }),
        read: (taken) => (taken && options.schema ? checked(taken as TakenSignal, options.schema) : (taken ?? null)),
      }),
  } as Steps;
}

/** For a run that is started by hand. Nothing is stored, and nothing could wake it again. */
export const BY_HAND: Runner = {
  async ask({ name, kind, perform, read }) {
    const cannot = (what: string): Promise<never> =>
      BY_HAND.refuse(`Step ${quote(name)}: start() cannot ${what}. Use schedule(), or tickless/testing in a test.`);
    if (kind !== "run") return cannot(kind);
    const performed = await perform(1);
    if (performed instanceof Snoozed) return cannot("snooze");
    if (performed.error) throw performed.thrown;
    return read(performed.result);
  },
  refuse: (error) => Promise.reject(new TypeError(error)),
};

async function checked({ signal, data }: TakenSignal, schema: StandardSchema): Promise<TakenSignal> {
  return { signal, data: await validate(schema, data, `Signal ${quote(signal)}: data`) };
}

/** JSON keeps nothing of a Response, so the code after the step could never find out that its request was refused. */
async function expectSuccess(response: Response): Promise<undefined> {
  if (!response.ok) throw new Error(`It got HTTP ${response.status}: ${await response.text().catch(() => "")}`);
  // An unread body would hold its connection, of which a Worker has only six.
  response.body?.cancel().catch(() => {});
}

function asJson(result: unknown): unknown {
  const json: string | undefined = JSON.stringify(result);
  if (json === undefined) return undefined;
  if (byteLength(json) <= LIMITS.resultBytes) return JSON.parse(json);
  throw new RangeError("Its result is over 64 KiB. Store the data elsewhere, and return its id.");
}

function timeText(time: string | Date, field: string): string {
  if (typeof time === "string") return time;
  if (time instanceof Date && !Number.isNaN(time.getTime())) return time.toISOString();
  throw new TypeError(`${field}: must be a delay such as "2d" or "3 working days", or a valid Date.`);
}

/** The name is hashed, because the key goes into other APIs' headers, which take only short ASCII text. */
async function keyOf(executionId: string, name: string, count: number): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(name));
  return `${executionId}-${new DataView(digest).getBigUint64(0).toString(36)}-${count}`;
}
