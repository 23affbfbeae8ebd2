/** The four jobs of docs/recipes.md, step by step. */
import { expect, it } from "vitest";
import { answer, DAY, HOUR, isoAt, MINUTE, SECOND, START, scenario, verify } from "../support/scenario.js";

it("a monthly billing job that takes 20 minutes never overlaps, and is never skipped in silence", async () => {
  const { ok, job, addWorkflow, create, callBack, until, history } = await scenario({
    start: isoAt(-MINUTE),
    env: { TICKLESS_ALERT_WORKFLOW: "alerts" },
    workflow: { execution_timeout_secs: 300 },
    handler: answer(202, { "tickless-status": "running", "tickless-run-url": "https://billing.example.com/runs/1" }),
  });
  const alerts = await addWorkflow("alerts");
  const { id } = await create({
    key: "billing",
    cron: "0 0 1 * *",
    overlap: "skip",
    catch_up: "all",
    label: "<!channel>",
  });

  for (const minute of [4, 8, 12, 16]) {
    await until(minute * MINUTE);
    await callBack(job.requests[0], { status: "running" });
    if (minute === 8) await ok("POST", "/schedules/billing/trigger");
  }
  await until(20 * MINUTE);
  await callBack(job.requests[0], { status: "success", result: { invoices: 912 } });

  expect(job.arrivals()).toEqual([0]);
  expect(await history(id)).toMatchObject([
    {
      status: "success",
      duration_ms: 20 * MINUTE,
      result: { invoices: 912 },
      run_url: "https://billing.example.com/runs/1",
    },
    { status: "skipped", trigger: "manual" },
  ]);
  expect(alerts.requests.map(({ json }) => json)).toMatchObject([
    {
      type: "executions.alert",
      text: expect.stringContaining(`Tickless: 1 skipped.\njob: 1 skipped (schedule ${id})`),
      data: { workflows: [{ workflow_id: "job", schedules: [{ schedule_id: id, label: "<!channel>", skipped: 1 }] }] },
    },
  ]);
  expect((await ok("GET", "/schedules")).schedules).toMatchObject([{ next_run_at: "2027-04-01T00:00:00.000Z" }]);
});

it("users get a reminder at their own local time, change zones, and delete their accounts", async () => {
  const { world, ok, job, createMany, until } = await scenario({ workflow: { max_concurrency: 20 } });
  const remind = (user_id: string, timezone: string) => ({
    workflow_id: "job",
    key: "reminder",
    frequency: "daily",
    run_at: "10:00",
    timezone,
    user_id,
  });
  const { key } = await ok("POST", "/keys", {
    name: "app",
    permissions: ["schedules:read", "schedules:write"],
    tenant_id: "saas",
    workflow_ids: ["job"],
  });
  const asApp = (path: string, body: object) => ok("POST", path, body, { key });
  await asApp("/schedules/batch", { schedules: [remind("aiko", "Asia/Tokyo"), remind("bo", "Asia/Shanghai")] });

  await until(1.5 * HOUR);
  await asApp("/schedules", remind("aiko", "Asia/Bangkok"));
  await until(4 * HOUR);
  expect(job.requests.map(({ at, json }) => [json.data.user_id, (at - START) / HOUR])).toEqual([
    ["aiko", 1],
    ["bo", 2],
  ]);
  expect((await ok("GET", "/schedules/reminder?user_id=aiko")).next_run_at).toBe(isoAt(DAY + 3 * HOUR));

  await createMany(510, { cron: "@yearly", tenant_id: "saas", user_id: "bo" });
  const deleteAccount = () => asApp("/schedules/bulk", { action: "delete", filter: { user_id: "bo" } });
  expect([await deleteAccount(), await deleteAccount()]).toEqual([
    { count: 500, more: true },
    { count: 11, more: false },
  ]);
  expect(await world.sql("select distinct user_id from tickless.executions")).toEqual([{ user_id: "aiko" }]);
  for (const [action, count] of [
    ["pause", 1],
    ["pause", 0],
    ["resume", 1],
    ["cancel", 1],
    ["resume", 0],
  ]) {
    expect(await asApp("/schedules/bulk", { action, filter: { workflow_id: "job" } })).toMatchObject({
      count,
      more: false,
    });
  }
});

it("an hour of 500s is found, held, tried once, released and retried", async () => {
  const { ok, job, addWorkflow, create, until, statuses } = await scenario({
    env: { TICKLESS_ALERT_WORKFLOW: "alerts" },
    handler: answer(500, {}, "database is full"),
  });
  const alerts = await addWorkflow("alerts", {}, answer(410));
  const { id } = await create({ cron: "*/10 * * * *", overlap: "queue", max_retries: 3 });
  await until(HOUR + 5 * MINUTE);

  const failed = await ok("GET", "/executions?status=failed&workflow_id=job");
  expect([failed.total, failed.executions[0].error]).toEqual([6, "HTTP 500: database is full"]);
  expect(alerts.requests.map(({ json }) => json.data.failed)).toEqual([1, 1, 1, 1, 1, 1]);

  await ok("POST", "/workflows/job/pause");
  job.requests.length = 0;
  await until(HOUR + 35 * MINUTE);
  expect(await ok("GET", "/schedules/metrics")).toMatchObject({ waiting: 3, overdue: 0 });
  job.respond(answer(200));
  await ok("POST", `/schedules/${id}/trigger`);
  await until(HOUR + 36 * MINUTE);
  expect(job.requests.map(({ json }) => json.data.trigger)).toEqual(["manual"]);

  await ok("POST", "/workflows/job/resume");
  expect(await ok("POST", "/executions/retry", { filter: { workflow_id: "job", from: isoAt(0) } })).toEqual({
    count: 6,
    more: false,
  });
  await until(HOUR + 37 * MINUTE);
  expect(await statuses(id)).toEqual(Array(10).fill("success"));
  const sent = job.requests.map(({ headers }) => headers["webhook-id"]);
  expect(sent).toEqual(expect.arrayContaining(failed.executions.map((execution) => execution.id)));
});

it("existing cron endpoints stay as they are, through a cut-over and both rotations", async () => {
  const headers = { Authorization: "Bearer old-cron-secret" };
  const { world, ok, job, addWorkflow, create, until } = await scenario({ workflow: { method: "get", headers } });
  const poster = await addWorkflow("poster", { body: "params" });
  await create({ key: "cleanup", cron: "* * * * *", paused: true });
  await create({ workflow_id: "poster", cron: "* * * * *", params: { full: true } });
  await until(1.5 * MINUTE);
  await ok("POST", "/schedules/cleanup/resume");

  const { secret } = await ok("POST", "/workflows/poster/secret/rotate");
  const master = world.env.TICKLESS_SECRET;
  world.redeploy({ TICKLESS_SECRET: "the-next-master-secret-0123456789abcdef", TICKLESS_SECRET_PREVIOUS: master });
  await until(2.5 * MINUTE);
  expect(await ok("POST", "/secrets/reseal")).toMatchObject({ more: false, unreadable: [] });
  world.redeploy({ TICKLESS_SECRET_PREVIOUS: undefined });
  await until(3 * MINUTE + SECOND);

  expect(job.arrivals()).toEqual([120, 180]);
  expect(job.requests[1]).toMatchObject({ method: "GET", text: "", headers: { authorization: headers.Authorization } });
  expect(poster.arrivals()).toEqual([60, 120, 180]);
  for (const each of [poster.secret, secret]) expect(verify(each, poster.requests[2])).toEqual({ full: true });

  await ok("POST", "/schedules/bulk", { action: "pause", filter: { status: "pending" } });
  await until(DAY + 2 * MINUTE);
  await ok("POST", "/schedules/2/trigger");
  await until(DAY + 3 * MINUTE);
  expect(verify(secret, poster.requests[3])).toEqual({ full: true });
  expect(() => verify(poster.secret, poster.requests[3])).toThrow();
});
