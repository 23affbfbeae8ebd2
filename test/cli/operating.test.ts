import { expect, it } from "vitest";
import { answer, MINUTE, SECOND, scenario } from "../support/scenario.js";
import { commandLine } from "./support.js";

it("answers what failed last night, and sends it again", async () => {
  const { world, job, create, until } = await scenario({ handler: answer(500, {}, "disk full") });
  const cli = commandLine(world);
  for (const run_at of ["1s", "9m", "9m"]) await create({ run_at, max_retries: 0 });
  await create({ run_at: "9m", retry_delay_secs: 3600 });
  await until(10 * MINUTE);

  const status = await cli("status");
  expect(status.out).toMatch(/Held up +1 awaiting a retry\nLast 24 hours +3 failed\n.*Latest failures:.*500/s);
  expect(status.code).toBe(0);
  const { executions } = await cli.json("executions", "--status", "failed", "--since", "5m ago");
  expect(executions).toHaveLength(2);
  expect((await cli("executions", executions[0].id)).out).toMatch(/^1 +\S+ +500 .*disk full/m);

  job.respond(answer(200));
  expect((await cli("retry", "--since", "5m", "--dry-run")).out).toContain("would retry 2 executions");
  await cli("retry", executions[0].id);
  expect((await cli("retry", "--since", "5m")).out).toBe("Retrying 1 execution.\n");
  await until(10 * MINUTE + 5 * SECOND);
  expect((await cli.json("executions", "--status", "success")).total).toBe(2);
  expect(await cli.json("retry", "--all")).toEqual({ count: 1, more: false });
});

it("retries more than one call takes, and ends though they fail again", async () => {
  let calls = 0;
  const fetch = async (_url, { method }) =>
    Response.json(method === "GET" ? { executions: [], total: 700 } : { count: 500, more: ++calls > 0 });
  const env = { TICKLESS_URL: "https://t.example.com", TICKLESS_API_KEY: "k" };
  expect((await commandLine(undefined, { env, fetch })("retry", "--all")).out).toMatch(
    /1,500 executions.*run this again/,
  );
  expect(calls).toBe(3);
});

it("status fails when the tick has stopped", async () => {
  const { world } = await scenario({ ticks: false });
  expect(await commandLine(world)("status")).toMatchObject({
    code: 1,
    out: expect.stringMatching(/failing.*\nLast tick +never/),
  });
});

it("manages workflows, and an update keeps the headers that it does not name", async () => {
  const { world, create, until } = await scenario();
  const cli = commandLine(world);
  const target = world.consumer();
  const limits = '[{"rate": 10, "per": "1s", "by": "tenant_id"}]';
  await cli("workflows", "put", "crm", "--to", target.url, "--limits", limits, "--header", "A: 1", "--header", "B: 2");
  await cli("workflows", "update", "crm", "--header", "b: x: y", "--max-concurrency", "3");
  await cli("workflows", "pause", "crm", "--reason", "Their outage");
  expect((await cli("events", "--workflow-id", "crm")).out).toMatch(/ pause +workflow crm .* Their outage$/m);
  expect((await cli("workflows")).out).toMatch(/^crm +paused +- +3 at once, 10 per 1s by tenant_id +POST http/m);
  await cli("workflows", "resume", "crm");
  await create({ workflow_id: "crm", run_at: "1s" });
  await until(5 * SECOND);
  expect(target.requests).toMatchObject([{ headers: { a: "1", b: "x: y" } }]);

  await cli("workflows", "update", "crm", "--clear", "limits,max-concurrency", "--defaults", '{"max_retries": 8}');
  const defaults = { max_retries: 8 };
  expect(await cli.json("workflows", "get", "crm")).toMatchObject({ limits: [], max_concurrency: null, defaults });
  const secret = (await cli("workflows", "secret", "crm")).out;
  expect(secret).toMatch(/^whsec_\S+\n$/);
  expect((await cli("workflows", "secret", "crm", "--rotate")).out).not.toBe(secret);
  await cli("workflows", "delete", "crm");
  expect((await cli("workflows", "get", "crm")).code).toBe(4);
  expect((await cli("workflows", "delte", "job")).code).toBe(2);
});

it("makes a key with a quota, prints only the key as its result, and revokes it", async () => {
  const { world } = await scenario();
  const cli = commandLine(world);
  const flags = ["--permissions", "schedules:read, schedules:write", "--user-id", "7", "--max-schedules", "1"];
  const { out, err } = await cli("keys", "create", "Ana's", "--workflow-id", "job", ...flags);
  expect(err).toContain("shown only this once");
  const create = () => cli("create", "--workflow-id", "job", "--run-at", "1h", "--api-key", out.trim());
  expect([(await create()).code, (await create()).err]).toEqual([0, expect.stringContaining("max_schedules")]);
  expect((await cli("keys")).out).toMatch(/user_id=7 workflow_ids=job max_schedules=1 +Ana's/);
  await cli("keys", "revoke", (await cli.json("keys")).keys[0].id);
  expect((await cli("keys")).out).toBe("No keys.\n");
});

it("makes calendars from lists and from a feed, which schedules then keep to", async () => {
  const { world } = await scenario();
  const event = "BEGIN:VEVENT\r\nUID:1\r\nDTSTART;VALUE=DATE:20270302\r\nSUMMARY:Off\r\nEND:VEVENT";
  const cli = commandLine(world, {
    files: { "de.ics": `\ufeffBEGIN:VCALENDAR\r\nVERSION:2.0\r\n${event}\r\nEND:VCALENDAR\r\n` },
  });
  expect((await cli("calendars", "put", "de", "--ics", "de.ics")).out).toContain("MON,TUE,WED,THU,FRI, with 1 holiday");
  await cli(
    "calendars",
    "put",
    "il",
    "--working-days",
    "sun, mon",
    "--holidays",
    "2027-03-01",
    "--holidays",
    "2027-03-08",
  );
  expect((await cli("calendars")).out).toMatch(/^il +\S*SUN\S* +2 +2027-03-08$/m);

  const timing = [
    "--rrule",
    "FREQ=WEEKLY;BYDAY=TU;BYHOUR=9",
    "--timezone",
    "UTC",
    "--calendar-id",
    "de",
    "--on-day-off",
    "next",
  ];
  expect((await cli("create", "--workflow-id", "job", ...timing)).out).toContain("Next run: 2027-03-03T09:00:00Z");
  expect([(await cli("calendars", "delete", "de")).code, (await cli("calendars", "delete", "il")).code]).toEqual([
    1, 0,
  ]);
});
