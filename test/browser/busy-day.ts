import { answer, DAY, HOUR, SECOND } from "../support/scenario.js";

/** Ticks are spaced out, so that a day passes quickly. */
export const BUSY_DAY_ENV = {
  TICKLESS_TICK_INTERVAL_SECS: "1800",
  TICKLESS_WARM_WINDOW_SECS: "3600",
  TICKLESS_STALE_THRESHOLD_SECS: "120",
};

/** Runs a day of a small company's schedules, which leaves every status on show. Answers the pages worth a look. */
export async function runBusyDay({ world, ok, addWorkflow, create, history, until }) {
  let calls = 0;
  const taking = (ms: number, respond) => async (request) => {
    await world.sleep(ms + ((++calls * 137) % ms));
    return respond(request);
  };
  const done = ({ headers }) =>
    Response.json(
      { sent: 128, skipped: [], ok: true },
      { headers: { "tickless-run-url": `https://app.example.com/runs/${headers["webhook-id"]}` } },
    );
  const isBadHour = () => [7, 8, 19, 23].includes(new Date(world.now()).getUTCHours());
  const flaky = (request) => (isBadHour() ? answer(502, {}, '{"error":"upstream timed out"}')() : done(request));

  await addWorkflow("daily-report", { description: "Builds and mails the report." }, taking(900, done));
  await addWorkflow("sync-inventory", { max_concurrency: 4 }, taking(300, flaky));
  await addWorkflow("send-reminder", {}, taking(120, done));
  await addWorkflow("approve-refund", {}, answer(202, { "tickless-status": "suspended" }));
  await addWorkflow("rebuild-index", {}, answer(202, { "tickless-status": "running" }));
  await addWorkflow("legacy-billing", { url: "https://billing.example.com/cron" });

  await ok("PUT", "/calendars/office", { holidays: ["2027-03-26", "2027-03-29", "2027-12-24"] });

  const add = (workflow_id: string, label: string, fields: object) => create({ workflow_id, label, ...fields });
  await add("send-reminder", "Trial ends tomorrow", { run_at: "3h", user_id: "u_481" });
  await add("send-reminder", "Weekly digest", { frequency: "weekly", run_at: "09:00", paused: true });
  await add("approve-refund", "Refund 8841", { run_at: "20h" });
  await add("rebuild-index", "Rebuild search index", { cron: "55 23 * * *" });
  const billing = await add("legacy-billing", "Charge subscriptions", { cron: "0 */6 * * *", max_retries: 1 });
  await add("daily-report", "Payroll", {
    rrule: "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR;BYHOUR=6",
    start_at: "2027-03-08",
    calendar_id: "office",
    on_day_off: "previous",
  });
  await add("daily-report", "Morning report", { cron: "0 8 * * MON-FRI", timezone: "Asia/Shanghai" });
  await add("send-reminder", "Follow up on open carts", { cron: "*/20 9-17 * * *", timezone: "America/New_York" });
  await add("send-reminder", "Refresh exchange rates", { every: "45m" });
  const sync = await add("sync-inventory", "Sync inventory", {
    cron: "15 * * * *",
    timezone: "Europe/London",
    key: "inventory",
    tenant_id: "acme",
    tags: ["stock", "eu"],
    max_retries: 2,
    params: { warehouse: "north", batch: 500, full: false },
  });

  // A database that takes a varying time to answer, so that there is some lateness to chart.
  const restore = world.intercept("postgres", async (_call, proceed) => {
    await world.sleep(12 + ((++calls * 7919) % 23) + (isBadHour() ? 25 : 0));
    return proceed();
  });
  await until(DAY + HOUR / 3 + 20 * SECOND);
  restore();
  await ok("POST", "/workflows/job/pause");
  await ok("PATCH", `/schedules/${sync.id}`, { priority: 5 });
  await ok("POST", `/schedules/${sync.id}/skip`);
  const failed = (await history(sync.id)).findLast(({ status }) => status === "failed");
  const passed = (await history(sync.id)).findLast(({ status }) => status === "success");
  return {
    overview: "",
    schedules: "/schedules",
    schedule: "/schedules/inventory",
    unreachable: `/schedules/${billing.id}`,
    executions: "/executions",
    failed: `/executions/${failed.id}`,
    passed: `/executions/${passed.id}`,
    agenda: "/agenda?calendarId=office&timezone=Europe/Berlin",
    day: "/agenda?day=2027-03-03",
    calendars: "/calendars",
    editCalendar: "/calendars/office/edit",
    workflows: "/workflows",
    workflow: "/workflows/sync-inventory",
    editWorkflow: "/workflows/sync-inventory/edit",
    edit: `/schedules/${sync.id}/edit`,
  };
}
