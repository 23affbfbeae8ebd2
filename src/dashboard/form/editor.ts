import { html } from "hono/html";
import { heading, notice } from "../ui/blocks.js";
import { inPlainWords } from "../ui/plain-words.js";
import { counted } from "../ui/words.js";
import { type Content, type Html, here, href, type Page, type Visit } from "../visit.js";
import { type Field, field } from "./fields.js";
import type { Errors, Filled } from "./filled.js";

export interface FormState extends Filled {
  errors: Errors;
  status: number;
  /** What saving would do that the person must agree to first. */
  question?: string;
  /** Radio buttons among which the person must choose first. */
  choices?: Html;
}

interface Editor {
  title: string;
  below: Content;
  parent: { title: string; path: string };
  saveLabel: string;
  body: Content;
  hasPreview?: boolean;
  guessesZone?: boolean;
}

export function fieldGrid({ values, errors }: FormState, list: Field[], look?: "thirds"): Html {
  return html`<div class="fields ${look}">${list.map((each) => field(each, values, errors))}</div>`;
}

/** A card that stays shut unless it holds an error. */
export function foldedFields(state: FormState, title: string, list: Field[]): Html {
  const hasError = list.some(({ name }) => state.errors[name]);
  return html`<details class="card" ${hasError && "open"}><summary>${title}</summary>${fieldGrid(state, list)}</details>`;
}

/** The form turns off the browser's own memory of it, which could differ from `shown`. The script keeps a draft. */
export function editorPage(visit: Visit, state: FormState, editor: Editor): Page {
  const { errors, question, choices, shown, status } = state;
  const { title, parent } = editor;
  const faults = Object.keys(errors).length;
  const fault = inPlainWords(errors.form ?? `Nothing was saved. Check ${counted(faults, "field")} below.`);
  const hidden = {
    shown: String(new URLSearchParams(shown)),
    idempotency_key: state.idempotencyKey,
    confirmed: question,
  };
  const startOver = html`<a class="link" href="${here(visit)}" data-discard>Start over</a>`;
  const body = html`${heading(title, { below: editor.below })}
    <div id="restored" hidden>${notice("busy", "What you typed here earlier has been put back. It is not saved yet.", startOver)}</div>
    <div id="fault" class="stack" role="alert" tabindex="-1" ${faults === 0 && !question && !choices && "hidden"}>
      ${question && notice("warn", question, "Nothing has been saved yet.")}${choices}
      <div id="fault-text" ${faults === 0 && "hidden"}>${notice("bad", fault)}</div>
    </div>
    <form class="editor" id="editor" method="post" action="${here(visit)}" autocomplete="off" ${editor.guessesZone && "data-guess-zone"}>
      ${Object.entries(hidden).map(([name, value]) => value && html`<input type="hidden" name="${name}" value="${value}">`)}
      ${editor.body}
    </form>
    <div class="actions save">
      <button class="button primary" form="editor">${question ? "Save anyway" : editor.saveLabel}</button>
      ${editor.hasPreview && html`<noscript><button class="button" form="editor" name="intent" value="preview">Preview</button></noscript>`}
      <a class="button" href="${href(visit, parent.path)}" data-discard>Discard</a>
    </div>`;
  return { title, parent, body, status, isForm: true };
}
