/**
 * `ticklessScheduler` keeps a Mastra app going with schedules of its own: an alarm for each fire, and one repair. The id
 * of their workflow starts with this, and so do the alarms' keys. Apps in the field rely on it, so it cannot change.
 */
export const ALARM_PREFIX = "mastra:";

export function alarmWorkflowOf(app: string): string {
  return ALARM_PREFIX + app;
}

/** `IS_ALARM` in store/schedules/filter.ts is the same rule in SQL. */
export function isAlarm({ workflow_id, key }: { workflow_id: string; key: string | null }): boolean {
  return workflow_id.startsWith(ALARM_PREFIX) && (key === `wf_${workflow_id}` || !!key?.startsWith(ALARM_PREFIX));
}
