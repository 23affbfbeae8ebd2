/** A save's warnings travel to the next page in its address, signed so that no link can put words in our mouth. */
import { html } from "hono/html";
import type { Warning } from "../../contract/warnings.js";
import { storable } from "../../core/json.js";
import { type Arrival, type Content, here, type Query } from "../visit.js";
import { notice } from "./blocks.js";
import { inPlainWords } from "./plain-words.js";

const MAX_LENGTH = 1500;

export async function warningsQuery({ keyring }: Arrival, warnings: Warning[] = []): Promise<Query> {
  const text = storable(warnings.map(({ detail }) => inPlainWords(detail)).join("\n"), MAX_LENGTH);
  return text ? { warnings: `${await keyring.tag("session", signedText(text))}.${text}` } : {};
}

export async function warningNotices(arrival: Arrival): Promise<Content> {
  const [, tag, text] = /^([^.]+)\.(.+)$/s.exec(arrival.query.get("warnings") ?? "") ?? [];
  if (!tag || !text || !(await arrival.keyring.verify("session", signedText(text), tag))) return null;
  const dismiss = html`<a class="link" href="${here(arrival)}">Dismiss</a>`;
  return notice("warn", text, ["It was saved all the same. ", dismiss]);
}

function signedText(text: string): string {
  return JSON.stringify({ warnings: text });
}
