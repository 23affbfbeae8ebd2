// Reads the days off of an .ics feed.
import { quote, TicklessError } from "../../contract/errors.js";
import type { Warning } from "../../contract/warnings.js";
import { OverBudgetError, STEP_LIMITS, spend, withinSteps } from "../steps.js";
import { DAY } from "../units.js";
import { type FeedDays, MAX_DATES } from "../working-time/day-lists.js";
import { isWorkingDay, MONDAY_TO_FRIDAY } from "../working-time/working-days.js";
import { datesOf, replacedDates } from "./dates.js";
import { type Kind, kindOf, kindsInWords, labelOf } from "./kinds.js";
import { type FeedEvent, parseFeed, refuseFeed } from "./parse.js";

/** Few countries have more. A feed that does usually lists every region's holidays, or days that are only observed. */
const MAX_WEEKDAYS_OFF = 35;
const MAX_REPEATING_EVENTS = 300;
const STEPS_PER_PASS_OVER_EVENT = 100;
/** Bounds memory. It is above `MAX_DATES`, so that a feed with too many days off is first told which kinds it has. */
const MAX_DATES_READ = 3 * MAX_DATES;

export interface Feed extends FeedDays {
  warnings: Warning[];
}

/** Words to look for in an event's summary, description and categories. */
export interface Selection {
  include?: string[] | null;
  exclude?: string[] | null;
}

interface SortedEvent {
  event: FeedEvent;
  kind: Kind;
}

export function readFeed(text: string, now: number, selection: Selection = {}): Feed {
  return withinSteps(STEP_LIMITS.request, () => readEvents(parseFeed(text), now, selection));
}

function readEvents(all: FeedEvent[], now: number, selection: Selection): Feed {
  const events = all.filter(({ isCancelled }) => !isCancelled);
  const include = (selection.include ?? []).map(plain);
  const exclude = (selection.exclude ?? []).map(plain);
  const sorted = sortEvents(events, include, exclude);
  const ofKind = (wanted: Kind): FeedEvent[] => sorted.filter(({ kind }) => kind === wanted).map(({ event }) => event);
  const replaced = replacedDatesByUid(all);
  const names = namesByDate(ofKind("holiday"), replaced, now);
  const extra = [...namesByDate(ofKind("working day"), replaced, now).keys()];
  if (names.size + extra.length === 0 || (names.size === 0 && include.length > 0)) {
    const change = include.length > 0 ? "check the words in include and exclude" : "name them in include";
    const remedy = events.length > 0 ? `To take events as days off, ${change}.` : "Download it again.";
    refuseFeed(`holds no holiday: no event was taken as a whole day off. ${kindsInWords(events)}${remedy}`);
  }

  const holidays = [...names.keys()];
  const texts = include.length + exclude.length > 0 ? events.map(searchedText) : [];
  const unfound = [...include, ...exclude].filter((word) => !texts.some((text) => text.includes(word)));
  const hasChosen = unfound.length < include.length + exclude.length;
  const warnings = [
    ...checkWeekdaysOff(holidays, ofKind("holiday"), hasChosen, now),
    ...unfound.map((word) => ({ code: "word_not_found", detail: `No event of the feed mentions ${quote(word)}.` })),
    ...leftOut("observances", ofKind("observance")),
    ...leftOut("shorter than a day", ofKind("part of a day")),
  ];
  return { holidays, extra, names, warnings };
}

/** Gives each event its kind, and drops those that the caller does not want. */
function sortEvents(events: FeedEvent[], include: string[], exclude: string[]): SortedEvent[] {
  const marksDaysOff = events.some(({ specialDay }) => specialDay === "WORK-HOLIDAY");
  return events.flatMap((event): SortedEvent[] => {
    const text = include.length + exclude.length > 0 ? searchedText(event) : "";
    if (exclude.some((word) => text.includes(word))) return [];
    const kind = inEvent(event, () => kindOf(event, marksDaysOff));
    if (include.length === 0 || kind === "working day") return [{ event, kind }];
    if (!include.some((word) => text.includes(word))) return [];
    // Only its own name or label makes an observance a day off, because descriptions of all kinds mention "holiday".
    const title = plain(`${event.summary} ${labelOf(event)}`);
    return [{ event, kind: include.some((word) => title.includes(word)) ? "holiday" : kind }];
  });
}

function searchedText({ summary, description, categories }: FeedEvent): string {
  return [summary, description, ...categories].map(plain).join("\n");
}

function plain(text: string): string {
  return text.normalize("NFKC").toLowerCase().replaceAll("’", "'").replace(/\s+/g, " ").trim();
}

/** An event with a RECURRENCE-ID takes the place of one date of the event that has the same UID. */
function replacedDatesByUid(events: FeedEvent[]): Map<string, Set<number>> {
  const replaced = new Map<string, Set<number>>();
  for (const event of events) {
    for (const date of inEvent(event, () => replacedDates(event))) {
      replaced.set(event.uid, (replaced.get(event.uid) ?? new Set<number>()).add(date));
    }
  }
  return replaced;
}

/** A date that several events cover has the name of the first. */
function namesByDate(events: FeedEvent[], replaced: Map<string, Set<number>>, now: number): Map<number, string> {
  if (events.filter(({ rules }) => rules.length > 0).length > MAX_REPEATING_EVENTS) {
    refuseFeed(`has over ${MAX_REPEATING_EVENTS} repeating events. Give a feed of holidays alone, or use include.`);
  }
  const names = new Map<number, string>();
  for (const event of events) {
    inEvent(event, () => {
      for (const date of datesOf(event, replaced.get(event.uid), now)) {
        // The API takes no date before 1970, so a calendar that had one could not be sent back.
        if (date >= 0 && !names.get(date)) names.set(date, event.summary);
        if (names.size > MAX_DATES_READ) return;
      }
    });
    if (names.size > MAX_DATES_READ) break;
  }
  return names;
}

/** No list of words knows every publisher, so a feed with too many days off is refused until the caller has chosen. */
function checkWeekdaysOff(holidays: number[], events: FeedEvent[], hasChosen: boolean, now: number): Warning[] {
  const yearOf = (time: number): number => new Date(time).getUTCFullYear();
  const counts = new Map<number, number>();
  for (const date of holidays.filter((date) => isWorkingDay(MONDAY_TO_FRIDAY, date))) {
    counts.set(yearOf(date * DAY), (counts.get(yearOf(date * DAY)) ?? 0) + 1);
  }
  // A lockdown of years ago is no fault of the feed. One that has run out is judged by its last two years.
  const firstYear = Math.min(yearOf(now), Math.max(...counts.keys()) - 1);
  const [year, count] = [...counts].find(([year, count]) => year >= firstYear && count > MAX_WEEKDAYS_OFF) ?? [];
  if (count === undefined) return [];
  const finding = `gives ${count} weekdays off in ${year}, and over ${MAX_WEEKDAYS_OFF} is rarely meant. ${kindsInWords(events)}`;
  if (hasChosen) return [{ code: "many_days_off", detail: `The feed still ${finding.trim()}` }];
  return refuseFeed(`${finding}Say which are days off with include, or which are not with exclude.`);
}

function leftOut(cause: string, events: FeedEvent[]): Warning[] {
  const [example] = events;
  if (!example) return [];
  const detail =
    `Left out, as ${cause}: ${events.length} of the feed's events, such as ${quote(example.summary)}. ` +
    "If one is a day off, add its date to holidays.";
  return [{ code: "events_left_out", detail }];
}

/** Names the event in any refusal. */
function inEvent<Result>(event: FeedEvent, read: () => Result): Result {
  const name = quote(event.summary);
  try {
    spend(STEPS_PER_PASS_OVER_EVENT);
    return read();
  } catch (error) {
    if (error instanceof OverBudgetError) {
      refuseFeed(
        `takes too much work to read, at the event ${name}. Leave out events that repeat rarely, and past years.`,
      );
    }
    const cause = error instanceof TicklessError ? error.reason : `${quote((error as Error).message)}.`;
    return refuseFeed(`the event ${name} cannot be read: ${cause} Mend it, or name it in exclude.`);
  }
}
