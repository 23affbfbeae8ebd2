/** The form that sends a signal to a sequence. */
import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { parseInput } from "../../contract/parse.js";
import { SendSignal } from "../../contract/sequences.js";
import { checkNumbers } from "../../core/numbers.js";
import { parseBody } from "../../http/json-body.js";
import { authorize } from "../../operations/caller.js";
import { getExecution } from "../../operations/executions/executions.js";
import { sendSignal } from "../../operations/executions/signals.js";
import { withIdempotencyKey } from "../../operations/idempotency.js";
import { card } from "../ui/blocks.js";
import { suggestions } from "../ui/controls.js";
import { finish } from "../ui/toast.js";
import type { Page, Visit } from "../visit.js";
import { editorPage, type FormState, fieldGrid } from "./editor.js";
import type { Field } from "./fields.js";
import { openForm, placeFailure, readForm, required } from "./filled.js";

const FIELDS: Field[] = [
  { name: "name", label: "Name", list: "awaited" },
  { name: "data", label: "Data", rows: 5, isCode: true, hint: "Any JSON, if the sequence reads some." },
];
const CONTROLS = { all: ["name", "data"], multiline: ["data"] };

export async function signalForm(visit: Visit, id: string): Promise<Page | Response> {
  authorize(visit, "schedules:write");
  const execution = await getExecution(visit, id);
  const path = `/executions/${execution.id}`;
  const awaited = execution.steps.flatMap(({ status, signals }) => (status === "waiting" && signals) || []);
  const page = (state: FormState): Page =>
    editorPage(visit, state, {
      title: "Send a signal",
      below: execution.id,
      parent: { title: execution.id, path },
      saveLabel: "Send signal",
      body: html`<div class="stack">${card("It is kept until a wait takes it", fieldGrid(state, FIELDS))}</div>
        ${suggestions("awaited", awaited)}`,
    });

  const posted = await readForm(visit, CONTROLS);
  // A browser suggests only the names that match what the field holds, so one of several is not filled in.
  const initial = { name: awaited.length === 1 ? awaited.join() : "" };
  if (!posted) return page({ ...openForm(CONTROLS, initial, false), errors: {}, status: 200 });
  try {
    const { name = "", data = "" } = posted.values;
    if (!name.trim()) throw required("name");
    const signal = parseInput(SendSignal, { name, data: readData(data), execution_id: execution.id });
    const call = await withIdempotencyKey(visit, posted.idempotencyKey, signal);
    await sendSignal(call, { id: String(execution.schedule_id) }, signal);
    return finish(visit, path, "signalled");
  } catch (error) {
    return page({
      ...posted,
      ...placeFailure(visit, error, ({ field = "" }) => /^(name|data)/.exec(field)?.[0] ?? "form"),
    });
  }
}

function readData(text: string): unknown {
  if (!text.trim()) return undefined;
  try {
    checkNumbers(text);
    return parseBody(text);
  } catch (error) {
    throw error instanceof TicklessError ? new TicklessError(error.code, error.reason, "data") : error;
  }
}
