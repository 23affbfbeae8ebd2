import { IANAZone } from "luxon";
import { format } from "../../scripts/rig/numbers.js";
import { startTickless, type Tickless } from "../contenders/tickless.js";
import type { Bench } from "../context.js";
import { atOnce, type Load, measure } from "../measure.js";
import { profiled } from "../observe.js";
import { bursts, rateOf, showBursts, withWarm } from "../rounds.js";
import { baselineBursts } from "./compare.js";

const ZONES = 50;
const EXPRESSIONS = 200;
/** Hour, day, month and weekday. All must match now, in every zone. */
const TAILS = ["* * * *", "0-23 * * *", "* 1-31 * *", "* * 1-12 *", "* * * 0-6"];

/** From all over the world, but whole hours from UTC, so that one minute is due in all of them. */
function chooseZones(): string[] {
  const all = Intl.supportedValuesOf("timeZone").filter((zone) => IANAZone.create(zone).offset(Date.now()) % 60 === 0);
  return all.filter((_, index) => index % Math.floor(all.length / ZONES) === 0).slice(0, ZONES);
}

/** At full size no two schedules have both the same zone and the same expression. None recurs within ten minutes. */
function crons(tickless: Tickless): Load {
  const zones = chooseZones();
  return async (dues) => {
    const schedules = dues.map((due, index) => {
      const [second, minute] = [new Date(due).getUTCSeconds(), new Date(due).getUTCMinutes()];
      const expression = Math.floor(index / ZONES) % EXPRESSIONS;
      const otherMinute = (minute + 10 + Math.floor(expression / TAILS.length)) % 60;
      const cron = `${second} ${minute},${otherMinute} ${TAILS[expression % TAILS.length]}`;
      return { cron, timezone: zones[index % ZONES] };
    });
    await tickless.create(schedules);
  };
}

export async function cronScenario(bench: Bench): Promise<void> {
  const against = { name: "one-offs", value: rateOf(await baselineBursts(bench)) };
  const count = bench.size(10_000);
  const rounds = await withWarm(bench, startTickless(bench), async (tickless) => {
    const load = crons(tickless);
    await measure(bench, tickless, atOnce(bench.size(1000)), load);
    return profiled(bench, tickless, "cron", () => bursts(bench, tickless, count, load));
  });
  const name = `${format(count)} crons`;
  showBursts(bench, `${name} due at once`, [["tickless", rounds]]);
  bench.report.target({
    name: `${name}: rate`,
    measured: rateOf(rounds),
    unit: "/s",
    against,
    is: "at least",
    bound: 0.8,
  });
}
