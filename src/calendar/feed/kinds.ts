// Tells a feed's days off from its other events, by the marks that the well-known publishers use.
import { quote } from "../../contract/errors.js";
import { lastsAllDay } from "./dates.js";
import type { FeedEvent } from "./parse.js";

export type Kind = "holiday" | "working day" | "observance" | "part of a day";

const MAX_LABEL_LENGTH = 40;
const LABELS_NAMED = 10;

/** Some countries work on a weekend in exchange for a holiday. "Non-working day" and its like must not match. */
const WORKING_DAY = [
  /^((compensat\w+|make-?up|substitute|special|extra) )?work(ing )?day\b/i,
  /^(перенес\S+ )?(рабочий день|рабочая суббота|рабочее воскресенье|робочий день)/i,
  /^[* ]*(сокращ|предпраздничн)\S+ (рабочий )?день/i,
  /^(áthelyezett munkanap|ngày làm (việc )?bù)/i,
  /补班|補班|[(（]班[)）]|^(?!.*(放假|不上班|不用上班|停止上班)).*上班/,
];

/** `marksDaysOff` says that the feed has Apple's mark on its days off, so that an event without it is none. */
export function kindOf(event: FeedEvent, marksDaysOff: boolean): Kind {
  const { summary, description, specialDay } = event;
  const label = labelOf(event);
  const isWorked = WORKING_DAY.some((words) => words.test(summary) || words.test(label));
  if (specialDay === "ALTERNATE-WORKDAY" || isWorked) return "working day";
  if (marksDaysOff && specialDay !== "WORK-HOLIDAY") return "observance";
  // In any language, the second line of Google's description says how to hide observances.
  const [, hint = ""] = description.split("\n", 2);
  if (hint.includes("Google") && hint.includes(">")) return "observance";
  if (/^(\S+ ){0,2}observances?$/i.test(label) && !/holiday/i.test(label)) return "observance";
  return /\b(half|part)[ -]day\b/i.test(label) || !lastsAllDay(event) ? "part of a day" : "holiday";
}

/**
 * What the publisher calls this kind of event, or "". Google has it on the description's first line, Thunderbird before a
 * dash there, and others in the categories.
 */
export function labelOf({ description, categories }: FeedEvent): string {
  const [lead = ""] = description.slice(0, 2 * MAX_LABEL_LENGTH).split(/\n| - /, 1);
  return (lead.length <= MAX_LABEL_LENGTH && lead.trim()) || categories.join(", ").slice(0, 2 * MAX_LABEL_LENGTH);
}

/** Names the commonest kinds of event, for someone who must choose among them. */
export function kindsInWords(events: FeedEvent[]): string {
  const labels = commonest(events.map(labelOf));
  const names = commonest(events.map(({ summary }) => summary));
  const kinds = labels.length > 0 ? `Its kinds of event are ${labels.join(", ")}. ` : "";
  return labels.length > 1 || names.length === 0
    ? kinds
    : `${kinds}Its events have names such as ${names.join(", ")}. `;
}

function commonest(texts: string[]): string[] {
  const counts = new Map<string, number>();
  for (const text of texts.filter(Boolean)) counts.set(text, (counts.get(text) ?? 0) + 1);
  const ranked = [...counts].sort(([, a], [, b]) => b - a).slice(0, LABELS_NAMED);
  return ranked.map(([text, count]) => `${quote(text)} (${count})`);
}
