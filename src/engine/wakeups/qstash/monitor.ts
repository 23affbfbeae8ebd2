import { TicklessError } from "../../../contract/errors.js";
import { describeError } from "../../log.js";
import type { Monitor, Wording } from "../wakeups.js";
import { diagnose, type Services } from "./checks.js";

const WORDING: Wording = {
  keeper: "Redis",
  keeperGauge: "redis_up",
  withoutKeeper: "Schedules still fire, but each tick now reads Postgres.",
  ifSilent: "the cron trigger and the database",
};

export function monitorOf(services: Services): Monitor {
  const { warmWindow } = services;
  return {
    wording: WORDING,
    status: () => warmWindow.allowDistance().read(),
    readSnapshot: () => warmWindow.allowDistance().readSnapshot(),
    storeSnapshot: (snapshot) => warmWindow.writeSnapshot(snapshot),
    storeCopyCheck: (check) => warmWindow.writeCopyCheck(check),
    diagnose: (isDatabaseReady) => diagnose(services, isDatabaseReady),
    sendProbe: (id) => sendProbe(services, id),
    readProbe: (id) => warmWindow.readProbed(id),
  };
}

/** It travels as any wake does: through QStash, to the public address, past the signature check, into Redis. */
async function sendProbe({ clock, hotWheel }: Services, probe: string): Promise<void> {
  const wake = { v: 1, slot: Math.floor(clock.now() / 1000), probe } as const;
  const accepted = await hotWheel.publish([wake], clock.now()).catch((error) => {
    throw new TicklessError("misconfigured", `QStash refused the message: ${describeError(error)}`);
  });
  if (accepted.length === 0) throw new TicklessError("misconfigured", "QStash refused the message.");
}
