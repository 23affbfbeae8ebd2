// Rearranges a time as languages, mail and HTTP print it into "2031-03-01 08:00:00 +0100", which moment.ts reads.
import { MONTHS, WEEKDAYS } from "../units.js";

export interface PlainTime {
  plain: string;
  /** The weekday that the text claims, from 0 = Sunday. */
  weekday?: number;
  /** The IANA name that the text ends in. */
  zone?: string;
}

const ZONE_NAME = / ?\[!?([^\]=]+)\](?:\[u-ca=(?:iso8601|gregory)\])?$| \(?([a-z]+\/[a-z][\w/+-]*)\)?$/;
/** What JavaScript and Go print after an offset: a zone's long or short name, and a monotonic clock's reading. */
const AFTER_OFFSET = /([+-]\d\d:?\d\d) (?:\([^)]*\)|[a-z]{3,5}|[+-]\d{2,4})(?: m=[+-][\d.]+)?$/;
/** Java and `date` put the zone before the year, and Ruby after. */
const TIME_BEFORE_YEAR = /^([a-z]+ \d\d?) (\d\d?:\d\d.*?) (\d{4})$/;
const DAY_FIRST = /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?<month>[a-z]{3,})\.?,?[ -](?<year>\d{4})\b/;
const MONTH_FIRST = /^(?<month>[a-z]{3,})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})\b/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)?/;

/** `words` is in lower case, with single spaces. Text in none of these forms comes back as it is. */
export function toPlainTime(words: string): PlainTime {
  const [suffix = "", bracketed, bare] = ZONE_NAME.exec(words) ?? [];
  const [prefix = "", name = ""] = /^([a-z]{3,})\.?,? /.exec(words) ?? [];
  const weekday = indexOfName(WEEKDAYS, name);
  const plain = words
    .slice(weekday < 0 ? 0 : prefix.length, words.length - suffix.length)
    .replace(AFTER_OFFSET, "$1")
    .replace(TIME_BEFORE_YEAR, "$1 $3 $2")
    .replace(COMPACT, (_, year, month, day, hour, minute, second = "00") => {
      return `${year}-${month}-${day} ${hour}:${minute}:${second}`;
    });
  return { plain: withMonthInDigits(plain), weekday: weekday < 0 ? undefined : weekday, zone: bracketed ?? bare };
}

function withMonthInDigits(text: string): string {
  const match = DAY_FIRST.exec(text) ?? MONTH_FIRST.exec(text);
  const { year, month = "", day } = match?.groups ?? {};
  const index = indexOfName(MONTHS, month);
  return match && index >= 0 ? `${year}-${index + 1}-${day}${text.slice(match[0].length)}` : text;
}

function indexOfName(names: string[], start: string): number {
  return start === "" ? -1 : names.findIndex((name) => name.toLowerCase().startsWith(start));
}
