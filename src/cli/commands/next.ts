import * as calendars from "../../calendar/index.js";
import { LIMITS } from "../../contract/limits.js";
import { withWarnings } from "../../contract/warnings.js";
import { iso } from "../../core/time.js";
import { type Action, CommandError, variable } from "../context.js";
import { shortTime, table } from "../output.js";

/** Prints what POST /schedules/preview would answer. */
export const runNext: Action = async (context, { timezone, count = 5, after }, [rule = "", ...rest]) => {
  if (rest.length > 0) {
    throw new CommandError('Put the expression in quotes, or the shell turns each * into file names: "0 9 * * *"');
  }
  if (count < 1 || count > LIMITS.previewCount)
    throw new CommandError(`--count must be from 1 to ${LIMITS.previewCount}.`);
  const pattern = /\bFREQ\s*=/i.test(rule) ? { rrule: rule } : { cron: rule };
  const given = calendars.readChoice({ ...pattern, timezone }).timezone;
  const zone = given ?? calendars.resolveZone(variable(context, "TICKLESS_DEFAULT_TIMEZONE") ?? "UTC", "timezone");
  const now = context.clock.now();
  const from = after === undefined ? now : calendars.parseInstant(after, "after", { now, timezone: zone });
  const timing = { ...pattern, timezone: zone };
  const calendar = calendars.resolveCalendar(timing, { now: from });
  calendars.refuseAmbiguous(timing);
  calendars.refuseClashes(timing, calendar, from);
  const times: number[] = [];
  while (times.length < count) {
    const time = calendars.nextUnskipped({ calendar, skips: null, snoozed_until: null }, times.at(-1) ?? from);
    if (time === null) break;
    times.push(time);
  }

  const description = calendars.describeCalendar(calendar);
  const rows = times.map((time) => [calendars.formatInZone(time, zone), shortTime(iso(time))]);
  const next = times.map((time) => iso(time));
  const answer = withWarnings({ next, description, timezone: zone }, calendars.timingWarnings(timing, calendar, from));
  context.output.result(answer, [description, ...table(rows)]);
};
