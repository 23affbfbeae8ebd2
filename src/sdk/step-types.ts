import type { StandardSchema } from "./declaration.js";
import type { Snoozed } from "./outcome.js";

// biome-ignore lint/complexity/noBannedTypes: JSON leaves out a function of any kind.
type Unwritable = undefined | symbol | Function;

/** What a value is after it has been written as JSON and read again. A Date, for one, is a string. */
export type AsJson<Value> = unknown extends Value
  ? Value
  : Value extends { toJSON(): infer Json }
    ? Json
    : // biome-ignore lint/suspicious/noConfusingVoidType: a step that returns nothing has the type void.
      Value extends string | number | boolean | null | undefined | void
      ? Value
      : Value extends Unwritable
        ? undefined
        : Value extends bigint
          ? never
          : Value extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
            ? Record<string, never>
            : Value extends readonly unknown[]
              ? AsList<Value>
              : { [Key in keyof Value as KeyIfWritten<Key, Value[Key]>]: AsJson<Value[Key]> };

/** TypeScript expands a mapped array at once, and would never finish with a type that holds lists of itself. */
type AsList<List extends readonly unknown[]> = List[number][] extends List
  ? AsItem<List[number]>[]
  : { [Index in keyof List]: AsItem<List[Index]> };
type AsItem<Item> = Item extends Unwritable ? null : AsJson<Item>;
type KeyIfWritten<Key, Member> = unknown extends Member ? Key : [Member] extends [Unwritable] ? never : Key;

/** A step that returns `snooze()` has not ended, and nothing of a Response is stored. */
type StepResult<Value> = unknown extends Value
  ? Value
  : Value extends Snoozed
    ? never
    : Value extends Response
      ? undefined
      : AsJson<Value>;

export interface StepContext {
  /** The same in every try of this step, and in no other step. Give it to an API that drops repeats. */
  idempotencyKey: string;
}

export interface WaitOptions<Name extends string = string, Data = unknown> {
  /** The name of the signal that ends the wait, or several of which the first to come does. */
  signal: Name | readonly Name[];
  /** A delay such as "5d" or "3 working days", or a time. */
  timeout: string | Date;
  /** Checks the signal's data, and gives it its type. */
  schema?: StandardSchema<unknown, Data>;
}

export interface TakenSignal<Name extends string = string, Data = unknown> {
  signal: Name;
  data: Data;
}

/**
 * Makes a run a sequence. The function starts from its top in each webhook, and a step that is stored gives its result
 * at once. So put whatever has an effect, or may differ the next time, inside `step.run`.
 */
export interface Steps {
  /** Runs `work` until it has succeeded once, and stores its result. Throws a `StepError` once no retry is left. */
  run<Result>(name: string, work: (context: StepContext) => Result): Promise<StepResult<Awaited<Result>>>;
  /** The schema reads the result as JSON gives it back, and so can turn text into a Date again. */
  run<Output>(
    name: string,
    work: (context: StepContext) => unknown,
    options: { schema: StandardSchema<unknown, Output> },
  ): Promise<Output>;
  /** Sleeps for a delay such as "2d" or "3 working days", or until a time. */
  sleep(name: string, until: string | Date): Promise<void>;
  /** Takes the oldest signal with one of these names, even one that came before the wait. Gives null at the timeout. */
  waitFor<const Name extends string, Data = unknown>(
    name: string,
    options: WaitOptions<Name, Data>,
  ): Promise<TakenSignal<Name, Data> | null>;
}
