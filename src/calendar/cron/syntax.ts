// Checks the text of a cron expression. It imports no library, so the SDK can use it at no cost.
import { quote, TicklessError } from "../../contract/errors.js";
import { eventBridgeHint, fromEventBridge, readRate } from "./eventbridge.js";
import { CRON_FIELDS, type CronField, readTerm, type Term } from "./terms.js";

const MAX_LENGTH = 256;

const MACROS: Record<string, string> = {
  "@YEARLY": "0 0 1 1 *",
  "@ANNUALLY": "0 0 1 1 *",
  "@MONTHLY": "0 0 1 * *",
  "@WEEKLY": "0 0 * * 0",
  "@DAILY": "0 0 * * *",
  "@MIDNIGHT": "0 0 * * *",
  "@HOURLY": "0 * * * *",
};

export interface CronSyntax {
  /** The fields in upper case, one space apart, with a macro expanded. */
  expression: string;
  /** The text of a `CRON_TZ=` or `TZ=` prefix. */
  zone: string | undefined;
  /** Each field's list items, or null where the field is `*` or `?`. */
  terms: Record<CronField["key"], Term[] | null>;
}

export function readCron(text: string, field: string): CronSyntax {
  const refuse = (reason: string): never => {
    throw new TicklessError("invalid_cron", `${quote(text)} ${reason}`, field);
  };
  if (text.length > MAX_LENGTH) refuse(`is longer than ${MAX_LENGTH} characters. Shorten its lists with ranges.`);

  const { zone, rest } = splitZonePrefix(text);
  let body = rest.trim().toUpperCase().replace(/\s+/g, " ").replace(/ ?, ?/g, ",");
  const wrapped = /^CRON ?\( ?(.*?) ?\)$/.exec(body)?.[1];
  if (wrapped !== undefined) body = fromEventBridge(wrapped, refuse);
  if (body.startsWith("@")) {
    const remedy = body.startsWith("@EVERY") ? "For a fixed interval, use the field every, such as 90m." : undefined;
    body =
      MACROS[body] ?? refuse(`is not a macro. ${remedy ?? `Use ${Object.keys(MACROS).join(", ").toLowerCase()}.`}`);
  }

  const given = body === "" ? [] : body.split(" ");
  if (given.length < 5 || given.length > 7) {
    refuse(
      `has ${given.length} field${given.length === 1 ? "" : "s"}. Give 5 (minute, hour, day of month, month, weekday), ` +
        `such as "0 9 * * MON-FRI"; 6 put seconds first, and 7 add the year last.`,
    );
  }
  const texts = given.length === 5 ? ["0", ...given] : given;
  const entries = CRON_FIELDS.map((cronField, index) => {
    const list = texts[index] ?? "*";
    if (list === "*" || list === "?") return [cronField.key, null];
    const refuseItem = (reason: string): never =>
      refuse(`has a bad ${cronField.label} field: ${reason}${eventBridgeHint(body) ?? ""}`);
    return [cronField.key, list.split(",").map((item) => readTerm(item, cronField, refuseItem))];
  });
  return { expression: body, zone, terms: Object.fromEntries(entries) };
}

/** Takes a `CRON_TZ=` or `TZ=` prefix off an expression. */
export function splitZonePrefix(text: string): { zone: string | undefined; rest: string } {
  const prefix = /^\s*(?:CRON_)?TZ\s*=\s*(\S+)/i.exec(text);
  return { zone: prefix?.[1], rest: text.slice(prefix?.[0].length) };
}

/** Refuses a malformed expression. Whether it ever fires, and in which zone, is not looked at. */
export function checkCron(text: string, field: string): void {
  if (readRate(text) === undefined) readCron(text, field);
}

/** Tells a cron expression, even a faulty one, from a time or a delay. */
export function looksLikeCron(text: string): boolean {
  const { zone, rest } = splitZonePrefix(text.slice(0, MAX_LENGTH));
  return zone !== undefined || /^\s*(@|cron\s*\(|[\d*?,/H-]+\s+[\d*?,/H-]+(\s+\S+){3})|\*/i.test(rest);
}
