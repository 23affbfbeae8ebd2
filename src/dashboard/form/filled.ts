/** What every form shares: how it is read from a request, and how it is kept when saving fails. */
import { TicklessError } from "../../contract/errors.js";
import { toRefusal } from "../../http/problem.js";
import { readText } from "../../http/request.js";
import { orRefusal, type Visit } from "../visit.js";

/** By control. Most controls are named after their field. */
export type Values = Record<string, string>;
/** By control, or under `form` for the whole. */
export type Errors = Record<string, string>;

interface Versions {
  shown: Values;
  typed: Values;
  stored: Values;
}

/** Merges a control that holds a list. `conflict` says which of the other person's changes the result would undo. */
export type MergeList = (versions: Versions, control: string) => { text: string; conflict?: string };

/** Controls that make sense only together, such as a kind of timing and its rule. */
interface Group {
  name: string;
  controls: string[];
  describe(values: Values): string;
}

export interface Controls {
  all: readonly string[];
  multiline: readonly string[];
  group?: Group;
  lists?: Record<string, MergeList>;
  /** Values that have no control, and that a merge compares with what is stored by then. */
  remembered?: string[];
}

export interface Filled {
  /** `peek` asks for the preview alone, and `preview` for the page with it. */
  intent: string;
  values: Values;
  /** What the form held when it was opened. Only what differs from that is saved. */
  shown: Values;
  idempotencyKey: string;
  /** The consequence that the person has been told of. */
  confirmed: string | null;
}

/** The form as it opens. For something new, nothing counts as shown. */
export function openForm(controls: Controls, initial: Values, isEdit: boolean): Filled {
  const values = readValues(controls, new URLSearchParams(initial));
  const shown = isEdit ? values : {};
  return { intent: "show", values, shown, idempotencyKey: crypto.randomUUID(), confirmed: null };
}

/** Null unless the form was posted. */
export async function readForm({ request }: Visit, controls: Controls): Promise<Filled | null> {
  if (request.method !== "POST") return null;
  const form = new URLSearchParams(await readText(request));
  return {
    intent: form.get("intent") ?? "save",
    values: readValues(controls, form),
    shown: readValues(controls, new URLSearchParams(form.get("shown") ?? "")),
    idempotencyKey: form.get("idempotency_key") || crypto.randomUUID(),
    confirmed: form.get("confirmed"),
  };
}

/** Treats line breaks as a browser does, so that what it sends back untouched compares equal to what it was given. */
export function readValues({ all, multiline, remembered = [] }: Controls, form: URLSearchParams): Values {
  const entries = [...all, ...remembered].map((control) => {
    const text = form.get(control) ?? "";
    return [control, multiline.includes(control) ? text.replace(/\r\n?/g, "\n") : text.replace(/[\r\n]/g, "")];
  });
  return Object.fromEntries(entries);
}

export function isChanged({ values, shown }: Filled, control: string): boolean {
  return values[control] !== (shown[control] ?? "");
}

/** A whole number, or the text for the API to refuse. Null if blank. */
export function typedNumber(text: string): number | string | null {
  return /^\s*[+-]?\d{1,15}\s*$/.test(text) ? Number(text) : text.trim() || null;
}

/** Any failure of a save, placed where the form can show it. `controlOf` answers `form` for no control. */
export function placeFailure(
  visit: Visit,
  error: unknown,
  controlOf: (refusal: TicklessError) => string,
): { errors: Errors; status: number } {
  const refusal = toRefusal(error, visit.log);
  const { status, code, message } = refusal;
  if (code === "database_unavailable") {
    const form = "The database did not answer, so this may not have been saved. Save again: nothing is made twice.";
    return { status, errors: { form } };
  }
  const control = controlOf(refusal);
  return { status, errors: { [control]: control === "form" ? message : refusal.reason } };
}

/** A PUT replaces what has that id, which nobody who fills in a blank form means to do. */
export async function requireNew(find: () => Promise<unknown>): Promise<void> {
  if ((await orRefusal(find)) instanceof TicklessError) return;
  throw new TicklessError("conflict", "is taken. Choose another, or edit the one that has it.", "id");
}

export function required(field: string): TicklessError {
  return new TicklessError("invalid_input", "is required.", field);
}
