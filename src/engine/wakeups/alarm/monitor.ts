import type { Check } from "../../../contract/doctor.js";
import { TicklessError } from "../../../contract/errors.js";
import { CLOCK_CLASS } from "../../durable-objects.js";
import type { Invocation } from "../../invocation.js";
import { describeError } from "../../log.js";
import { checkCronTick } from "../check-cron-tick.js";
import type { Monitor, Wording } from "../wakeups.js";
import type { Answer, Argument, ClockCalls } from "./protocol.js";

type Ask = <Name extends keyof ClockCalls>(name: Name, argument: Argument<Name>) => Promise<Answer<Name>>;

const WORDING: Wording = {
  keeper: "The clock object",
  keeperGauge: "clock_up",
  withoutKeeper: "Schedules fire up to a tick late, and each tick now reads Postgres.",
  ifSilent: "the cron trigger and the database",
};

export function monitorOf(invocation: Invocation, ask: Ask): Monitor {
  return {
    wording: WORDING,
    status: () => ask("read", null),
    readSnapshot: () => ask("readSnapshot", null),
    storeSnapshot: async (snapshot) => void (await ask("storeSnapshot", snapshot)),
    storeCopyCheck: async (check) => void (await ask("storeCopyCheck", check)),
    diagnose: (isDatabaseReady) => diagnose(invocation, ask, isDatabaseReady),
    // It travels as any wake does: through the clock's alarm and a runner's, to Postgres, and back to the clock.
    async sendProbe(id): Promise<void> {
      await ask("sendProbe", id).catch((error) => {
        throw new TicklessError("misconfigured", `The clock object did not answer: ${describeError(error)}`);
      });
    },
    readProbe: (id) => ask("readProbe", id),
  };
}

async function diagnose(invocation: Invocation, ask: Ask, isDatabaseReady: Promise<boolean>): Promise<Check[]> {
  const name = "clock";
  try {
    const { heartbeat } = await ask("read", null);
    const location = invocation.settings.clockObjects?.location;
    const where = location
      ? `It was asked to run in "${location}".`
      : "It runs near its first caller. If that may be far from Postgres, set TICKLESS_LOCATION.";
    return [
      { name, status: "ok", detail: `The clock object answered. ${where}` },
      checkCronTick(invocation, heartbeat, await isDatabaseReady),
    ];
  } catch (error) {
    const fix = `Check that ${CLOCK_CLASS.binding} names the class ${CLOCK_CLASS.className}, and that the account has not reached a spending limit.`;
    return [
      { name, status: "failed", detail: `The clock object failed: ${describeError(error)}`, fix },
      { name: "tick", status: "skipped", detail: "Its heartbeat is kept by the clock object." },
    ];
  }
}
