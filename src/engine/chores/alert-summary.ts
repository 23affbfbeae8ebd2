import type { Alert, AlertCounts } from "../../contract/webhook.js";
import type { Incident } from "../../store/monitoring/alerts.js";

const MAX_SCHEDULES_LISTED = 100;
const MAX_SCHEDULES_IN_TEXT = 5;
const MAX_CAUSE_LENGTH = 120;
/** With its first and last lines, the text must fit in Discord's 2,000 characters, the lowest limit of common chats. */
const MAX_TEXT_LENGTH = 1850;
const KINDS = ["failed", "missed", "skipped", "retrying"] as const;
/** These signs could end a code span, mention someone or make a link in a chat, so harmless lookalikes replace them. */
const LOOKALIKES: Record<string, string> = { "`": "'", "<": "‹", ">": "›", "@": "＠", "&": "＆", "://": "：//" };

/** `incidents` are oldest first, and `url` is the deployment's. */
export function summarise(incidents: Incident[], url: string): Alert {
  const linkTo = ({ id }: Incident): string => `${url}/dashboard/executions/${id}`;
  const byWorkflow = groupBy(incidents, "workflow_id");
  let schedulesLeft = MAX_SCHEDULES_LISTED;
  const workflows = byWorkflow.map(([workflow_id, ofWorkflow]) => {
    const listed = groupBy(ofWorkflow, "schedule_id").slice(0, schedulesLeft);
    schedulesLeft -= listed.length;
    const schedules = listed.map(([schedule_id, ofSchedule]) => {
      const last = ofSchedule.at(-1) as Incident;
      const ofLast = { last_execution_id: last.id, last_execution_url: linkTo(last), last_error: last.error };
      return { schedule_id, label: last.label, ...countsOf(ofSchedule), ...ofLast };
    });
    return { workflow_id, ...countsOf(ofWorkflow), schedules };
  });

  let length = 0;
  const paragraphs = byWorkflow
    .map(([, ofWorkflow]) => paragraph(ofWorkflow, linkTo))
    .filter((text) => {
      length += text.length + 1;
      return length <= MAX_TEXT_LENGTH;
    });
  const left = byWorkflow.length - paragraphs.length;
  const lines = [`Tickless: ${inWords(countsOf(incidents))}.`, ...paragraphs];
  if (left > 0) lines.push(`And ${left} more ${left === 1 ? "workflow" : "workflows"}.`);
  return { text: lines.join("\n"), ...countsOf(incidents), workflows };
}

/** Gives a workflow's counts, then the cause and the link of its latest failure, or else of its latest incident. */
function paragraph(incidents: Incident[], linkTo: (incident: Incident) => string): string {
  const last =
    incidents.findLast(({ status }) => status === "failed" || status === "retrying") ?? (incidents.at(-1) as Incident);
  const ids = groupBy(incidents, "schedule_id").map(([id]) => id);
  const listed = [...ids.slice(0, MAX_SCHEDULES_IN_TEXT), ...(ids.length > MAX_SCHEDULES_IN_TEXT ? ["…"] : [])];
  const counts = `${last.workflow_id}: ${inWords(countsOf(incidents))} (schedule ${listed.join(", ")})`;
  return [counts, last.error && asChatText(last.error), linkTo(last)].filter(Boolean).join("\n");
}

/** The error is a consumer's text. It becomes one line of code, so that no chat can turn it into links or mentions. */
function asChatText(error: string): string {
  const plain = error.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").replace(/[`<>@&]|:\/\//g, (sign) => LOOKALIKES[sign] ?? "");
  const characters = Array.from(plain.trim());
  return `\`${characters.slice(0, MAX_CAUSE_LENGTH).join("")}${characters.length > MAX_CAUSE_LENGTH ? "…" : ""}\``;
}

function groupBy<Key extends keyof Incident>(incidents: Incident[], key: Key): [Incident[Key], Incident[]][] {
  const groups = new Map<Incident[Key], Incident[]>();
  for (const incident of incidents) {
    const group = groups.get(incident[key]) ?? [];
    groups.set(incident[key], group);
    group.push(incident);
  }
  return [...groups];
}

function countsOf(incidents: Incident[]): AlertCounts {
  const counts = { failed: 0, missed: 0, skipped: 0, retrying: 0 };
  for (const { status, occurrences } of incidents) counts[status] += occurrences;
  return counts;
}

function inWords(counts: AlertCounts): string {
  return KINDS.filter((kind) => counts[kind] > 0)
    .map((kind) => `${counts[kind]} ${kind === "retrying" ? "failing for 5 minutes and still retried" : kind}`)
    .join(", ");
}
