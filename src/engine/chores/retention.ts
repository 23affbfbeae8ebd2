import { pruneHistory } from "../../store/retention.js";
import type { Invocation, Settings } from "../invocation.js";

const MAX_PASSES = 5;

export function retentionCutoff(settings: Settings, now: number): number {
  return now - settings.retentionDays * 86_400_000;
}

export async function applyRetention({ clock, database, log, meter, settings }: Invocation): Promise<void> {
  for (let pass = 0; pass < MAX_PASSES && meter.remaining > 0; pass++) {
    const { executions, schedules, more } = await pruneHistory(database, retentionCutoff(settings, clock.now()));
    if (executions + schedules > 0) log({ level: "info", event: "retention", executions, schedules });
    if (!more) return;
  }
}
