type TimeField = "run_at" | "start_at" | "end_at" | "at" | "until";

/** The contract's types are what the server has once it has read a body. It takes a few more forms. */
export type AsSent<Body> = {
  [Field in keyof Body]: Field extends TimeField
    ? Body[Field] | number | Date
    : Field extends "rrule"
      ? Body[Field] | string[]
      : Body[Field];
};
