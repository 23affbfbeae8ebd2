import { html } from "hono/html";
import { icon } from "../ui/icons.js";
import { inPlainWords } from "../ui/plain-words.js";
import { sentence } from "../ui/words.js";
import type { Content, Html } from "../visit.js";
import type { Errors, Values } from "./filled.js";

export interface Field {
  name: string;
  label: string;
  hint?: string;
  placeholder?: string | number;
  /** A select of these. */
  options?: readonly string[];
  /** The words for the empty option. */
  blank?: string;
  /** A text area of this height. */
  rows?: number;
  /** The id of a datalist. */
  list?: string;
  isCode?: boolean;
  /** The types of file that the script can load into it. */
  accepts?: string;
  isWide?: boolean;
  /** Kept out of the draft that the browser stores. */
  isSecret?: boolean;
  /** The kinds of timing for which it shows. All, if absent. */
  kinds?: string[];
}

/** The API's reasons follow the field's name, as in "is required". */
const FOLLOWS_NAME =
  /^(is|must|holds|has|cannot|needs|lies|takes|starts|uses|comes|bounds|limits|goes|line|makes|leaves|was) /;

export function field(spec: Field, values: Values, errors: Errors): Html {
  const { name, label, hint, kinds } = spec;
  const error = errors[name] && inPlainWords(errors[name]);
  const message = error && (FOLLOWS_NAME.test(error) ? `${label} ${error}` : sentence(error));
  // Of several fields that ask for focus, a browser gives it to the first.
  const shared = html`id="${name}" name="${name}" class="${spec.isCode && "mono"}" aria-invalid="${String(!!error)}" aria-describedby="${name}-note" ${error && "autofocus"} ${spec.isSecret && "data-secret"}`;
  return html`<div class="field ${(spec.rows || spec.isWide) && "full"} ${kinds && ["timed", ...kinds.map((kind) => `for-${kind}`)].join(" ")}">
    <label for="${name}">${label}</label>
    ${control(spec, values[name] ?? "", shared)}
    ${spec.accepts && html`<input type="file" accept="${spec.accepts}" data-fills="${name}" aria-label="${label}, from a file" hidden>`}
    <div id="${name}-note">${message && html`<p class="error">${icon("failed")}${message}</p>`}${hint && html`<p class="hint">${hint}</p>`}</div>
  </div>`;
}

function control({ options, blank, rows, list, placeholder }: Field, value: string, shared: Html): Content {
  if (options) {
    const choices = options.map(
      (option) =>
        html`<option value="${option}" ${option === value && "selected"}>${sentence(option.replace("_id", "").replace("_", " ")) || blank}</option>`,
    );
    return html`<select ${shared}>${choices}</select>`;
  }
  const typing = html`placeholder="${placeholder}" spellcheck="false" autocapitalize="off"`;
  // Parsers drop a text area's first line break, so it must not be the value's own.
  if (rows) return html`<textarea ${shared} ${typing} rows="${rows}">${`\n${value}`}</textarea>`;
  return html`<input ${shared} ${typing} value="${value}" ${list && html`list="${list}"`}>`;
}
