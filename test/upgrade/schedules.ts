const CONTENT = {
  params: { text: "naïve 🕰️ <b>", list: [1.5, null, { deep: true }] },
  task_text: "Say hello",
  target_node_id: "greet",
  initial_state: [1],
  request_context: { locale: "de" },
  metadata: { from: "an old release" },
};
export const MINUTELY = { cron: "* * * * *" };

/** Every kind of schedule that release 1 has, by key. */
const OF_RELEASE_1 = {
  minutely: { ...MINUTELY, ...CONTENT, label: "With content", priority: 5 },
  seconds: { cron: "*/40 * * * * *" },
  years: { cron: "10 2 1 28 3 * 2027" },
  "clock-change": { cron: "2 2 * * *", timezone: "Europe/Berlin" },
  "last-sunday": { cron: "3 1 * * 0L" },
  frequency: { frequency: "every_minute" },
  hourly: { frequency: "hourly" },
  "custom-cron": { frequency: "custom", custom_cron: "*/2 * * * *" },
  "cron-in-run-at": { run_at: "*/3 * * * *" },
  interval: { every: "70s" },
  bounded: { every: "50s", start_at: "2027-03-28T00:56:00Z", end_at: "2027-03-28T01:02:00Z" },
  counted: { ...MINUTELY, max_runs: 4 },
  "used-up": { ...MINUTELY, max_runs: 1 },
  jittered: { ...MINUTELY, jitter_secs: 20 },
  "catch-up": { ...MINUTELY, catch_up: "all", expires_after_secs: 30 },
  delay: { run_at: "170s" },
  instant: { run_at: "2027-03-28T02:01:30+01:00" },
  "wall-time": { run_at: "2027-03-28 03:03", timezone: "Europe/Berlin" },
  finished: { run_at: "10s" },
  paused: { ...MINUTELY, paused: true },
  scoped: { ...MINUTELY, tenant_id: "acme", workspace_id: "sales", user_id: "ada" },
  headers: { ...MINUTELY, workflow_id: "headers" },
  get: { ...MINUTELY, workflow_id: "get" },
  params: { ...MINUTELY, ...CONTENT, workflow_id: "params" },
  held: { run_at: "20s", workflow_id: "held" },
  retrying: { run_at: "100s", workflow_id: "flaky", retry_delay_secs: 70 },
  exhausted: { run_at: "100s", workflow_id: "broken", retry_delay_secs: 70, max_retries: 1 },
  "overlap-skip": { ...MINUTELY, workflow_id: "slow", overlap: "skip" },
  "overlap-queue": { every: "30s", workflow_id: "slow", overlap: "queue", max_runs: 4 },
  "capped-1": { run_at: "130s", workflow_id: "capped" },
  "capped-2": { run_at: "131s", workflow_id: "capped" },
  "capped-3": { run_at: "132s", workflow_id: "capped" },
  running: { run_at: "30s", workflow_id: "running" },
  suspended: { run_at: "30s", workflow_id: "suspended" },
};

/** Every kind that release 2 added. The deployment starts on a Sunday, which is a working day in the calendar `shop`. */
const OF_RELEASE_2 = {
  rule: { rrule: "FREQ=DAILY;BYHOUR=0,1;BYMINUTE=1,56;BYSECOND=0;COUNT=9" },
  "before-month-end": { cron: "1 1 L-3 * *" },
  "last-weekday-of-kind": { cron: "2 1 * * SUN#L" },
  "working-day": { ...MINUTELY, calendar_id: "shop" },
  "moved-from-holiday": { cron: "3 1 29 3 *", calendar_id: "shop", on_day_off: "previous" },
  "allowed-hours": { run_at: "100s", allowed_hours: "01:00-20:00" },
  skipping: { ...MINUTELY },
  snoozed: { ...MINUTELY },
  "paused-for-a-while": { ...MINUTELY },
  tagged: { ...MINUTELY, tags: ["billing", "visit:7"] },
  text: { ...MINUTELY, workflow_id: "text", params: "plain text" },
  "put-off": { run_at: "40s", workflow_id: "putting-off", max_retries: 0 },
  "edited-while-running": { run_at: "40s", workflow_id: "running", params: { version: 1 } },
  ...threeOf("rate", { run_at: "100s" }),
  ...threeOf("rate-by-user", { run_at: "100s", user_id: "bob" }),
  ...threeOf("concurrency", { run_at: "130s" }),
  ...threeOf("concurrency-by-tenant", { run_at: "130s", tenant_id: "globex" }),
};

/** One starts, and two wait behind the workflow's limit. Their priorities fix the order. */
function threeOf(workflow_id: string, fields: object) {
  return Object.fromEntries(
    [1, 2, 3].map((nth) => [`${workflow_id}-${nth}`, { ...fields, workflow_id, priority: -nth }]),
  );
}

export const schedulesOf = ({ number }) => (number === 1 ? OF_RELEASE_1 : { ...OF_RELEASE_1, ...OF_RELEASE_2 });
