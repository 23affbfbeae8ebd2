/** How a workflow's trouble shows, on the overview, in the list of workflows and on its own page. */
import { html } from "hono/html";
import { rowsOf, type Trouble, type TroubleKind } from "../../operations/monitoring/trouble.js";
import { type Content, type Html, href, type Visit } from "../visit.js";
import { notice } from "./blocks.js";
import { workflowLink } from "./links.js";
import { plainRunError } from "./plain-words.js";
import { mark } from "./status.js";
import { relative } from "./time.js";
import { counted, number } from "./words.js";

const WORKFLOWS_NAMED = 5;
const KINDS: { kind: TroubleKind; look: "failed" | "missed"; short: string; long: string }[] = [
  { kind: "retrying", look: "failed", short: "retrying", long: "being retried" },
  { kind: "paused", look: "failed", short: "paused after failing", long: "paused after failing" },
  { kind: "failed", look: "failed", short: "failed", long: "failed" },
  { kind: "missed", look: "missed", short: "missed", long: "missed" },
  { kind: "skipped", look: "missed", short: "skipped", long: "skipped behind an unfinished one" },
];

export function troubleCount(trouble: Trouble[], kind: TroubleKind): number {
  return trouble.reduce((sum, each) => sum + each[kind], 0);
}

/** Such as "3 retrying" and "1 failed". Each is a link to a list of just that many rows. */
export function troubleLinks(visit: Visit, trouble: Trouble): Html {
  const links = KINDS.filter(({ kind }) => trouble[kind] > 0).map(({ kind, look, short }) => {
    const rows = rowsOf(trouble, kind);
    const text = `${number(rows)}${trouble.capped.includes(kind) ? "+" : ""} ${short}`;
    const runs = rows < trouble[kind] ? `, standing for ${counted(trouble[kind], "run")}` : "";
    const to = href(visit, "/executions", { workflowId: trouble.workflow_id, only: kind });
    return html`<a href="${to}">${mark(look, text + runs)}</a> `;
  });
  return html`<span class="marks">${links}</span>`;
}

export function latestFailure(visit: Visit, { failure }: Trouble): Content {
  if (!failure) return null;
  const to = href(visit, `/executions/${failure.execution_id}`);
  return html`<a class="sub clamp" href="${to}">Last tried ${relative(visit, failure.at)}: ${plainRunError(failure.error)}</a>`;
}

/** Red while an endpoint fails. Runs that went wrong before it recovered are a warning, since they are still lost. */
export function troubleNotice(visit: Visit, trouble: Trouble[]): Content {
  if (trouble.length === 0) return null;
  const failing = trouble.filter(({ failure }) => failure).length;
  const title = [
    failing > 0 && `${counted(failing, "workflow")} failing`,
    ...KINDS.map(({ kind, long }) => {
      const count = troubleCount(trouble, kind);
      return count > 0 && `${counted(count, "run", trouble[0]?.capped.includes(kind) ? count : undefined)} ${long}`;
    }),
  ].filter(Boolean);
  const lines = trouble.slice(0, WORKFLOWS_NAMED).map(
    (each) => html`<span class="troubled" data-key="${each.workflow_id}">
      <span class="marks">${workflowLink(visit, each.workflow_id)} ${troubleLinks(visit, each)}</span>${latestFailure(visit, each)}</span>`,
  );
  const more = trouble.length - lines.length;
  const tone = failing > 0 || troubleCount(trouble, "retrying") > 0 ? "bad" : "warn";
  return notice(tone, title.join(", "), [lines, more > 0 && `And ${counted(more, "more workflow")}.`]);
}
