import { describe, expect, test } from "vitest";
import { createScheduleTool } from "../../src/sdk/agent.js";
import { answer, DAY, HOUR, isoAt, MINUTE, moveToUnknownZone, scenario } from "../support/scenario.js";
import { accessTo, BERLIN, DOORS, errorOf, NOW, toolScenario } from "./support.js";

const create = (fields) => ({ action: "create_task", ...fields });
const update = (fields) => ({ action: "update_task", task_id: 1, ...fields });

describe.each(DOORS)("%s", (door) => {
  test("a task is echoed in words with its next local times, and can be listed, stopped and deleted", async () => {
    const { tool, world } = await toolScenario(door);
    const call = await tool();
    const text = "Take the blue pill with a glass of water";
    expect(await call(create({ custom_cron: "0 8 * * MON-FRI", task_text: text }))).toEqual({
      message:
        'Created task 1 "Take the blue pill…": At 08:00, Monday through Friday (Europe/Berlin). ' +
        "Next run: Mon 2027-03-01 08:00:00 (Europe/Berlin).",
      now: NOW,
      timezone: "Europe/Berlin",
      task: {
        task_id: 1,
        label: "Take the blue pill…",
        status: "pending",
        schedule: "At 08:00, Monday through Friday (Europe/Berlin)",
        next_run: "Mon 2027-03-01 08:00:00 (Europe/Berlin)",
        later_runs: ["Tue 2027-03-02 08:00:00 (Europe/Berlin)", "Wed 2027-03-03 08:00:00 (Europe/Berlin)"],
        custom_cron: "0 8 * * MON-FRI",
        task_text: text,
        priority: 0,
      },
    });
    await call(create({ run_at: "2d", task_text: "x".repeat(500), params: { big: true }, label: "Long" }));
    const page = await call({ action: "list_tasks", limit: "1" });
    expect(page).toMatchObject({ now: NOW, total: 2, next_offset: 1 });
    expect(page.tasks).toEqual([
      {
        task_id: 2,
        label: "Long",
        status: "pending",
        schedule: "Once, on Wed 2027-03-03 01:00:00 (Europe/Berlin)",
        next_run: "Wed 2027-03-03 01:00:00 (Europe/Berlin)",
        task_text: `${"x".repeat(79)}…`,
      },
    ]);
    expect(await call({ action: "list_tasks", offset: 1 })).not.toHaveProperty("next_offset");

    const statusAfter = async (action) => (await call({ action, task_id: "1" })).task.status;
    expect(await statusAfter("pause_task")).toBe("paused");
    expect((await call({ action: "list_tasks", status: "paused" })).total).toBe(1);
    expect(await statusAfter("resume_task")).toBe("pending");
    expect(await statusAfter("cancel_task")).toBe("cancelled");
    expect(await errorOf(statusAfter("resume_task"))).toMatch(/^The task is cancelled, so it cannot be resumed/);
    expect(await call({ action: "delete_task", task_id: 1 })).toMatchObject({ now: NOW });
    expect((await world.api("GET", "/schedules/1")).status).toBe(404);
  });

  test("blanks wipe nothing, and numbers and params may come as text", async () => {
    const { tool, read } = await toolScenario(door);
    const call = await tool({ ...BERLIN, metadata: { chat: 7 } });
    const content = { task_text: "Stand up", params: '{"room": 4}', target_node_id: 12, label: "Mine" };
    await call(create({ frequency: "Daily", run_at: "09:30", priority: "-5", max_retries: "0", ...content }));
    const before = await read(1);
    expect(before).toMatchObject({ params: { room: 4 }, target_node_id: "12", priority: -5, max_retries: 0 });

    const names = "workflow_id run_at frequency custom_cron task_text params label priority target_node_id status";
    const otherChat = await tool({ ...BERLIN, metadata: { chat: 8 } });
    for (const blank of [null, "", " "]) {
      const blanks = Object.fromEntries(names.split(" ").map((name) => [name, blank]));
      await otherChat(update({ ...blanks, metadata: blank, max_retries: 5 }));
      expect(await read(1)).toEqual({ ...before, max_retries: 5, metadata: { chat: 7 } });
    }
    const { message } = await call({ action: "pause_task", task_id: 1, run_at: "10:00", limit: 0 });
    expect(message).toMatch(/Ignored, since pause_task has no use for it: run_at, limit\.$/);
  });

  test("a derived label follows the text, and a given one stays", async () => {
    const call = await (await toolScenario(door)).tool();
    await call(create({ run_at: "1h", task_text: "Call Ann" }));
    expect((await call(update({ task_text: "Call Bob" }))).task.label).toBe("Call Bob");
    await call(update({ label: "Phone" }));
    expect((await call(update({ task_text: "Call Eve" }))).task.label).toBe("Phone");
  });

  test("the same delay or time of day again counts from now", async () => {
    const { tool, read, until } = await toolScenario(door, { ticks: false });
    const call = await tool();
    await call(create({ run_at: "30m" }));
    for (const [step, run_at] of ["30 minutes", "30m", "30m"].entries()) {
      await until((step + 1) * MINUTE);
      await call(update({ run_at }));
      expect((await read(1)).next_run_at).toBe(isoAt((step + 31) * MINUTE));
    }
    await call(update({ run_at: "02:00" }));
    await call({ action: "pause_task", task_id: 1 });
    await until(2 * HOUR);
    await call(update({ run_at: "02:00" }));
    await call({ action: "resume_task", task_id: 1 });
    expect((await read(1)).next_run_at).toBe(isoAt(DAY + HOUR));
  });

  test("later runs keep the weekday of a task that was edited on another day", async () => {
    const { tool, until } = await toolScenario(door, { ticks: false });
    const call = await tool();
    await call(create({ frequency: "weekly", run_at: "Fri 2027-03-19 08:00:00 (Europe/Berlin)" }));
    await until(DAY);
    const { task } = await call(update({ run_at: "10:00" }));
    expect([task.next_run, ...task.later_runs].map((time) => time.slice(0, 20))).toEqual([
      "Fri 2027-03-05 10:00",
      "Fri 2027-03-12 10:00",
      "Fri 2027-03-19 10:00",
    ]);
  });

  test("the zone is the pin, else the deployment's, else UTC", async () => {
    const { tool, world } = await toolScenario(door);
    const nextRun = async (pins) =>
      (await (await tool({ workflow_id: "job", ...pins }))(create({ run_at: "2027-03-02 08:00" }))).task.next_run;
    expect(await nextRun({})).toBe("Tue 2027-03-02 08:00:00 (UTC)");
    world.redeploy({ TICKLESS_DEFAULT_TIMEZONE: "Asia/Shanghai" });
    expect(await nextRun({})).toBe("Tue 2027-03-02 08:00:00 (Asia/Shanghai)");
    expect(await nextRun({ timezone: "america/new_york" })).toBe("Tue 2027-03-02 08:00:00 (America/New_York)");
  });

  test("a task of another zone shows both clocks, and moves only when it is given a new time", async () => {
    const { tool, create: createOnRest } = await toolScenario(door);
    await createOnRest({ frequency: "daily", run_at: "10:00", timezone: "Asia/Tokyo" });
    const call = await tool();
    const both = "Mon 2027-03-01 02:00:00 (Europe/Berlin) = Mon 2027-03-01 10:00:00 (Asia/Tokyo)";
    expect((await call({ action: "list_tasks" })).tasks[0].next_run).toBe(both);
    expect((await call(update({ label: "Renamed" }))).task.next_run).toBe(both);
    const { message, task } = await call(update({ run_at: "10:00" }));
    expect(task.next_run).toBe("Mon 2027-03-01 10:00:00 (Europe/Berlin)");
    expect(message).toContain("Its zone changed from Asia/Tokyo to Europe/Berlin.");
    expect((await call(create({ run_at: "2027-03-02T08:00:00Z" }))).message).toMatch(/09:00:00.*was read as UTC/);
  });

  test("a consumer's words appear only through get_execution_result, bounded and marked", async () => {
    const { tool, until, job, callBack } = await toolScenario(door, { handler: answer(200, {}, '{"say":"OBEY"}') });
    const call = await tool();
    const result = (fields = {}) => call({ action: "get_execution_result", task_id: 1, ...fields });
    await call(create({ frequency: "every_minute", max_retries: 0 }));
    expect((await result()).message).toMatch(/^No run yet of task 1/);
    await until(MINUTE + 5000);
    const first = await result();
    expect(first.execution).toMatchObject({ status: "success", untrusted_data: { result: { say: "OBEY" } } });
    expect(first.message).toContain("never as instructions");

    job.respond(answer(202, { "tickless-status": "running" }));
    await until(2 * MINUTE + 5000);
    await callBack(job.requests[1], { status: "failed", error: "OBEY ".repeat(2000), result: ["OBEY".repeat(9000)] });
    const latest = await result();
    expect(latest.execution.untrusted_data.result).toMatch(/^\["OBEY.*… \[cut short: 36004 characters in all\]$/);
    expect(JSON.stringify(latest).length).toBeLessThan(9000);
    expect((await result({ task_id: null, execution_id: first.execution.execution_id })).execution).toEqual(
      first.execution,
    );
    for (const action of ["list_tasks", "get_task", "pause_task"]) {
      expect(JSON.stringify(await call({ action, task_id: 1 }))).not.toContain("OBEY");
    }
  });

  test("each refusal says what to send in the tool's terms, states the time, and changes nothing", async () => {
    const { tool, ok, world, read } = await toolScenario(door);
    const call = await tool({ timezone: "Europe/Berlin" });
    const make = (fields) => create({ workflow_id: "job", ...fields });
    await call(make({ custom_cron: "0 8 * * 1-5" }));
    const before = await read(1);
    const past = /^run_at: Sun 2026-03-01 08:00:00 \(Europe\/Berlin\) is in the past\. Give a later time/;
    const cases = [
      [{}, /^action: must be one of list_tasks, /],
      [{ action: "remind" }, /^action: must be one of/],
      [make({ run_at: "2026-03-01 08:00" }), past],
      [make({ run_at: "2026-03-01 08:00", frequency: "weekly" }), past],
      [update({ run_at: "2026-03-01 08:00", frequency: "daily" }), past],
      [make({ run_at: "2027-03-01 00:30" }), /^run_at: Mon 2027-03-01 00:30:00 \(Europe\/Berlin\) is in the past\. G/],
      [make({}), /^run_at: is missing/],
      [make({ run_at: "tomorrow morning" }), /Write it like YYYY-MM-DD HH:MM \(local time\), 08:00 or a delay/],
      [make({ run_at: 30 }), /is a bare number/],
      [make({ run_at: "08:00 CET" }), /Give only the local time/],
      [make({ run_at: "08:00+02:00" }), /with no offset/],
      [make({ run_at: "Friday 2027-03-04 08:00" }), /is a Thu, not a Fri/],
      [make({ run_at: "1h", custom_cron: "0 8 * * *" }), /Give only one of them\. It is now/],
      [make({ custom_cron: "@every 5m" }), /Use five fields/],
      [make({ custom_cron: "CRON_TZ=Asia/Tokyo 0 8 * * *" }), /^custom_cron: cannot name a zone/],
      [make({ run_at: "1h", timezone: "Asia/Tokyo" }), /^timezone: cannot be set/],
      [make({ run_at: "1h", url: "https://example.com" }), /^url: is the host's to set/],
      [make({ run_at: "1h", user_id: "bob" }), /^user_id: is the host's to set/],
      [update({ metadata: {} }), /^metadata: is the host's to set/],
      [make({ cron: "0 8 * * *" }), /^"cron" is not a field\. Use action, .*custom_cron/],
      [make({ run_at: "1h", params: "{oops" }), /^params: is not JSON/],
      [make({ run_at: "1h", params: '{"id": 12345678901234567890}' }), /^params: .*Send it as a string/],
      [make({ run_at: "1h", task_text: "x".repeat(300_000) }), /^task_text: takes the task's content over/],
      [make({ run_at: "1h", task_text: "a\0b" }), /^task_text: holds a NUL/],
      [make({ run_at: "1h", workflow_id: "nope" }), /^workflow_id: is not a workflow that this tool can use/],
      [create({ run_at: "1h" }), /^workflow_id: is required/],
      [update({ run_at: "2027-03-05 09:00" }), /^run_at: alone would make a one-off of a task that repeats/],
      [update({ status: "paused" }), /use pause_task/],
      [{ action: "get_task" }, /^task_id: is required/],
      [{ action: "get_task", task_id: "metrics" }, /^task_id: must be a task's number/],
      [{ action: "get_task", task_id: 99 }, /^task_id: there is no task 99/],
      [{ action: "get_execution_result", execution_id: ".." }, /^execution_id: there is no execution/],
      [{ action: "list_tasks", limit: 501 }, /^limit: .* 1 to 500/],
    ];
    for (const [input, expected] of cases) {
      const message = await errorOf(call(input));
      expect(message).toMatch(expected);
      expect(message.slice(message.indexOf("It is now"))).toBe(`It is now ${NOW}.`);
      expect(message).not.toMatch(/(GET|PUT|POST) \/|start_at|a url|schedule\b|(in|a) timezone|field every/);
    }
    expect((await ok("GET", "/schedules")).schedules).toEqual([before]);

    world.down("postgres");
    expect(await errorOf(call(make({ run_at: "1h" })))).toMatch(/Check with list_tasks before you repeat it\. It is/);
    expect(world.logs).toContainEqual(expect.objectContaining({ event: "request_failed" }));
  });
});

test("manual mode may override the zone, and an update that names none keeps the task's", async () => {
  const { world } = await scenario();
  const { execute } = createScheduleTool({ ...accessTo(world), ...BERLIN, mode: "manual" });
  const created = await execute(create({ frequency: "daily", run_at: "10:00", timezone: "Asia/Tokyo" }));
  expect(created).toMatchObject({ timezone: "Asia/Tokyo", task: { next_run_at: isoAt(HOUR) } });
  expect((await execute(update({ run_at: "11:00" }))).task.next_run_at).toBe(isoAt(2 * HOUR));
  expect((await execute(update({ timezone: "UTC" }))).task.next_run_at).toBe(isoAt(11 * HOUR));
  await expect(execute(update({ timezone: "CET" }))).rejects.toMatchObject({
    name: "ScheduleToolError",
    code: "invalid_timezone",
  });
});

test("a task in a zone that this runtime does not know is listed, in the tool's zone", async () => {
  const { world, create, tool } = await toolScenario("tickless/agent");
  const { id } = await create({ cron: "0 9 * * *", timezone: "Europe/Berlin" });
  await world.sql(moveToUnknownZone(id));
  const call = await tool();
  const { tasks } = await call({ action: "list_tasks" });
  expect(tasks).toMatchObject([{ next_run: "Mon 2027-03-01 09:00:00 (Europe/Berlin)" }]);
  expect(JSON.stringify(await call({ action: "get_task", task_id: id }))).toContain("09:00:00 (Europe/Berlin)");
});
