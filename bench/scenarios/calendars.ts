// Whether working out next occurrences slows a burst: crons against one-offs, and rules on a calendar against crons.
import { DateTime, IANAZone } from "luxon";
import { format, range } from "../../scripts/rig/numbers.js";
import { withWorker } from "../contenders/index.js";
import type { Tickless } from "../contenders/tickless.js";
import { type Bench, ON_LOOPBACK } from "../context.js";
import { atOnce, measure, type Work } from "../measure.js";
import { alternate, rateOf } from "../rounds.js";
import { judge, rowOf, showBursts } from "../tables.js";

const ZONES = 50;
const WEEKDAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"];
/** Hour, day, month and weekday. All must match now, in every zone. */
const TAILS = ["* * * *", "0-23 * * *", "* 1-31 * *", "* * 1-12 *", "* * * 0-6"];

/** The timing that is first due at a local time. Its variants differ, and none recurs within ten minutes. */
type Timing = (local: DateTime, variant: number) => object;

const cron: Timing = ({ second, minute }, variant) => {
  const otherMinute = (minute + 10 + (Math.floor(variant / TAILS.length) % 40)) % 60;
  return { cron: `${second} ${minute},${otherMinute} ${TAILS[variant % TAILS.length]}` };
};

const rule: Timing = (local, variant) => {
  const weekday = WEEKDAYS[local.weekday - 1]?.slice(0, 2);
  const interval = 1 + Math.floor(variant / 4);
  const frequency = [
    "DAILY",
    `WEEKLY;BYDAY=${weekday}`,
    "MONTHLY",
    `MONTHLY;BYDAY=${Math.ceil(local.day / 7)}${weekday}`,
  ];
  return {
    rrule: `FREQ=${frequency[variant % 4]};INTERVAL=${interval}`,
    start_at: local.toISO({ suppressMilliseconds: true }),
    calendar_id: "office",
    on_day_off: variant % 3 === 0 ? "skip" : "next",
    ...(variant % 2 === 0 && local.hour > 0 && local.hour < 22 && { allowed_hours: "01:00-23:00" }),
  };
};

/** From all over the world, but whole hours from UTC, so that one minute is due in all of them. */
function chooseZones(): string[] {
  const all = Intl.supportedValuesOf("timeZone").filter((zone) => IANAZone.create(zone).offset(Date.now()) % 60 === 0);
  return all.filter((_, index) => index % Math.floor(all.length / ZONES) === 0).slice(0, ZONES);
}

/** No two schedules have both the same zone and the same variant. */
function burstOf(timing: Timing, count: number): Work<Tickless> {
  const zones = chooseZones();
  return {
    offsets: atOnce(count),
    loadMs: count * 0.6,
    load(tickless: Tickless, [due = 0]: number[]): Promise<unknown> {
      const locals = zones.map((zone) => DateTime.fromMillis(due, { zone }));
      const schedules = range(count).map((index) => ({
        ...timing(locals[index % ZONES] as DateTime, Math.floor(index / ZONES)),
        timezone: zones[index % ZONES],
      }));
      return tickless.create(schedules);
    },
  };
}

/** Every day is worked, so that the burst falls on a working day, and every third of the next years' is a holiday. */
function officeCalendar(): object {
  const holidays = range(300).map((index) =>
    DateTime.utc()
      .plus({ days: 3 * (index + 1) })
      .toISODate(),
  );
  return { working_days: WEEKDAYS, holidays };
}

export async function calendarsScenario(bench: Bench): Promise<void> {
  const count = bench.size(5000);
  const title = `${format(count)} at once, in ${ZONES} zones`;
  const works = { "one-offs": { offsets: atOnce(count) }, crons: burstOf(cron, count), rules: burstOf(rule, count) };
  const results = await withWorker(bench, ON_LOOPBACK, async (contender) => {
    await contender.call("PUT", "/calendars/office", officeCalendar());
    const halves = [cron, rule].map((timing) => burstOf(timing, bench.size(500)));
    const load = (_: Tickless, dues: number[]): Promise<unknown> =>
      Promise.all(halves.map((half) => half.load?.(contender, dues)));
    await measure(bench, contender, { offsets: halves.flatMap(({ offsets }) => offsets), load, loadMs: 1500 });
    return alternate(
      bench,
      title,
      Object.entries(works).map(([name, work]) => ({ name, contender, work })),
      2,
    );
  });
  showBursts(bench, title, results);
  for (const [name, other] of Object.entries({ crons: "one-offs", rules: "crons" })) {
    const against = rowOf(results, other, rateOf);
    judge(bench, results.get(name), rateOf, {
      name: `${title}: ${name}`,
      unit: "/s",
      against,
      is: "at least",
      bound: 0.8,
    });
  }
}
