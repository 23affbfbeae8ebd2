// This file runs a workflow's `runBatch`, and works out what became of each item.
import { quote } from "../contract/errors.js";
import type { Content, Delivery, ScheduleFired } from "../contract/webhook.js";
import { Deferred, type Outcome, outcomeOfError, outcomeOfValue, Snoozed, snooze } from "./outcome.js";

/** The fields of one execution's webhook. An item that was started by hand has no schedule and no callback. */
type ItemFields = Omit<Delivery, "schedule_id" | "callback_url"> &
  Content & { schedule_id: number | null; callback_url: string | null };

/** One execution of a batch. Only the first call of `succeed`, `fail` or `snooze` counts. */
export interface BatchItem<Input = unknown> extends ItemFields {
  /** `params`, after the workflow's `input` schema. */
  input: Input;
  /** Takes whatever `run` could return. It succeeds even if `runBatch` then throws. */
  succeed(result?: unknown): void;
  /** Has it retried, unless the error is a `NonRetryableError`. */
  fail(error: unknown): void;
  /** Has it come again later, by a delay such as "2h" or at a time. It spends no retry. */
  snooze(until: string | Date): void;
}

export interface BatchContext<Input = unknown, Env = Record<string, unknown>> {
  /** Never empty. A retry may come among other items than before. */
  items: BatchItem<Input>[];
  /** A Worker's bindings, or else the process's environment. */
  env: Env;
  /** Aborts when Tickless has hung up. */
  signal: AbortSignal;
}

export interface BatchOutcome {
  /** The outcomes that belong to one execution, by its id. */
  own: Map<string, Outcome>;
  /** Why the others failed. Tickless retries those in smaller batches. */
  shared?: Outcome;
}

type RunBatch<Input, Env> = (context: BatchContext<Input, Env>) => unknown;
type Mark = { value: unknown } | { error: unknown };

/** Throws if a definition's parts do not fit together. */
export function checkBatchDefinition(
  id: string,
  given: Partial<Record<"batch" | "runBatch" | "run" | "entryPoints" | "background", unknown>>,
): void {
  const refuse = (fault: string): TypeError => new TypeError(`Workflow ${quote(id)}: ${fault}`);
  if (!given.batch && !given.runBatch) return;
  if (!given.batch) throw refuse("batch: is required with runBatch. Add batch: { size: 100 }.");
  const rival = (["run", "entryPoints", "background"] as const).find((name) => given[name]);
  if (rival)
    throw refuse(`${rival}: cannot stand beside batch, whose items all go to runBatch, without steps. Remove one.`);
  if (!given.runBatch) throw refuse("runBatch: is required with batch.");
}

/** `check` gives an item's input, or throws. An item that it refuses fails alone, and `runBatch` never sees it. */
export async function runItems<Input, Env>(
  runBatch: RunBatch<Input, Env>,
  executions: ScheduleFired["data"][],
  check: (params: unknown) => Promise<Input>,
  context: Omit<BatchContext<Input, Env>, "items">,
): Promise<BatchOutcome> {
  const own = new Map<string, Outcome>();
  const marks = new Map<string, Mark>();
  const checked = await Promise.all(
    executions.map((data) =>
      check(data.params).then(
        (input) => itemOf({ ...data, input }, marks),
        (error) => void own.set(data.execution_id, outcomeOfError(error)),
      ),
    ),
  );
  const items = checked.filter((item) => item !== undefined);
  const ids = items.map((item) => item.execution_id);
  if (ids.length === 0) return { own };

  const call = async (): Promise<Outcome> => outcomeOfValue(verdictIn(await runBatch({ ...context, items })));
  const ofUnmarked = { ...(await call().catch(outcomeOfError)), result: undefined };
  // A failure of the function may be any item's fault. It is one item's own only if it is final and that was alone.
  const isShared = ofUnmarked.status === "failed" && (ofUnmarked.retry !== false || ids.length > 1);
  for (const id of ids) {
    const mark = marks.get(id);
    if (mark) own.set(id, await (async () => outcomeOfValue(unwrap(mark)))().catch(outcomeOfError));
    else if (!isShared) own.set(id, ofUnmarked);
  }
  return { own, shared: isShared ? ofUnmarked : undefined };
}

/**
 * Returns a `run` that gives one execution to `runBatch`. That serves a start by hand, and the single webhooks that
 * Tickless sends until the workflow's `batch` is synced, or while a release that does not know batches is running.
 */
export function runAlone<Input, Env>(
  runBatch: RunBatch<Input, Env>,
): (context: ItemFields & { input: Input; env: Env; signal: AbortSignal }) => Promise<unknown> {
  return async ({ env, signal, ...fields }) => {
    const marks = new Map<string, Mark>();
    let ofUnmarked: Mark;
    try {
      ofUnmarked = { value: verdictIn(await runBatch({ items: [itemOf(fields, marks)], env, signal })) };
    } catch (error) {
      ofUnmarked = { error };
    }
    return unwrap(marks.get(fields.execution_id) ?? ofUnmarked);
  };
}

function itemOf<Input>(fields: ItemFields & { input: Input }, marks: Map<string, Mark>): BatchItem<Input> {
  const id = fields.execution_id;
  const mark = (given: Mark): void => void marks.set(id, marks.get(id) ?? given);
  return {
    ...fields,
    succeed: (value) => mark({ value }),
    fail: (error) => mark({ error }),
    snooze(until) {
      // A bad time is this item's fault, and a throw would fail its neighbours too.
      try {
        mark({ value: snooze(until) });
      } catch (error) {
        mark({ error });
      }
    },
  };
}

function unwrap(mark: Mark): unknown {
  if ("error" in mark) throw mark.error;
  return mark.value;
}

/** What `runBatch` returns is no item's result, but it may say how the unmarked ones ended, as it would from `run`. */
function verdictIn(value: unknown): unknown {
  return value instanceof Snoozed || value instanceof Deferred || value instanceof Response ? value : undefined;
}
