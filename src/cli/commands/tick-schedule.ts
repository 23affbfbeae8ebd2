import { Client } from "@upstash/qstash";
import { parseDelay } from "../../calendar/index.js";
import { withTimeout } from "../../engine/clock.js";
import { sha256 } from "../../engine/keyring.js";
import { describeError } from "../../engine/log.js";
import { TICK_PATH } from "../../engine/wakeups/paths.js";
import { readBypassHeaders } from "../../settings.js";
import { readAddress } from "../connection.js";
import { type Action, CommandError, type Context, EXIT, requireVariable, variable } from "../context.js";

const FREE_MESSAGES_A_DAY = 1000;
const TIMEOUT_MS = 15_000;

export const runTickSchedule: Action = async (context, { every, overFreeQuota, remove }) => {
  const url = readAddress(requireVariable(context, "TICKLESS_URL", "the deployment's public address"), "TICKLESS_URL");
  const destination = url + TICK_PATH;
  // QStash overwrites a schedule that has the same id.
  const scheduleId = `tickless-tick-${(await sha256(url)).slice(0, 12)}`;
  if (remove) {
    const removed = await askQstash(context, async ({ schedules }) => {
      const exists = (await schedules.list()).some((schedule) => schedule.scheduleId === scheduleId);
      if (exists) await schedules.delete(scheduleId);
      return exists;
    });
    const line = removed ? `QStash no longer calls ${destination}` : `QStash has no tick for ${destination}`;
    context.output.result({ schedule_id: scheduleId, destination, removed }, [line]);
    return;
  }

  const minutes = readMinutes(every ?? `${variable(context, "TICKLESS_TICK_INTERVAL_SECS") ?? 300}s`);
  const messages = 1440 / minutes;
  if (messages > FREE_MESSAGES_A_DAY && !overFreeQuota) {
    throw new CommandError(
      `A tick every minute is ${messages} messages a day, and QStash's free plan has ${FREE_MESSAGES_A_DAY}, wakes ` +
        "included. Use --every 5m, or on a paid plan add --over-free-quota.",
    );
  }
  const cron = minutes === 60 ? "0 * * * *" : `*/${minutes} * * * *`;
  const headers = readBypassHeaders(context.env);
  // A retry would spend quota on what the next tick does anyway.
  await askQstash(context, ({ schedules }) => schedules.create({ scheduleId, destination, cron, headers, retries: 0 }));

  const settings = matchingSettings(context, minutes * 60);
  const left = FREE_MESSAGES_A_DAY - messages;
  context.output.result({ schedule_id: scheduleId, destination, cron, messages_a_day: messages, settings }, [
    `QStash calls ${destination} every ${minutes} min, as the schedule ${scheduleId}.`,
    `That is ${messages} messages a day${left > 0 ? `, which leaves ${left} of the free plan's for wakes` : ""}.`,
    `If a wake is lost, its executions come up to ${minutes} min late.`,
    "",
    "The deployment must have these settings. If it has not, set them and deploy again:",
    ...Object.entries(settings).map(([name, value]) => `  ${name}=${value}`),
  ]);
};

function readMinutes(every: string): number {
  const minutes = parseDelay(every, "every") / 60_000;
  if (Number.isInteger(minutes) && 60 % minutes === 0) return minutes;
  throw new CommandError("--every must be whole minutes that divide an hour evenly, such as 2m, 5m, 15m or 1h.");
}

/** The windows follow the tick by default. One that has been set too short would keep the deployment from starting. */
function matchingSettings(context: Context, intervalSecs: number): Record<string, number> {
  const given = (name: string): number => Number(variable(context, name));
  const horizon = intervalSecs + (given("TICKLESS_HOT_WINDOW_SECS") || 60);
  const tooShort = ["TICKLESS_WARM_WINDOW_SECS", "TICKLESS_IDLE_SWEEP_SECS"].filter((name) => given(name) < horizon);
  return { TICKLESS_TICK_INTERVAL_SECS: intervalSecs, ...Object.fromEntries(tooShort.map((name) => [name, horizon])) };
}

async function askQstash<T>(context: Context, work: (client: Client) => Promise<T>): Promise<T> {
  const baseUrl = readAddress(
    requireVariable(context, "QSTASH_URL", "the address of your QStash region"),
    "QSTASH_URL",
  );
  const token = requireVariable(context, "QSTASH_TOKEN", "QStash's token");
  try {
    const client = new Client({ baseUrl, token, retry: false, devMode: false, enableTelemetry: false });
    return await withTimeout(context.clock, TIMEOUT_MS, () => work(client));
  } catch (error) {
    const { status } = error as { status?: number };
    const hint =
      status === 401 || status === 404 ? "\nTokens are per region: copy QSTASH_URL and QSTASH_TOKEN together." : "";
    const detail = `QStash at ${baseUrl} failed: ${describeError(error).replaceAll(token, "…")}${hint}`;
    throw new CommandError(detail, "qstash_failed", status ? EXIT.failed : EXIT.unavailable);
  }
}
