import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HOUR, MINUTE, scenario } from "../support/scenario.js";
import { oldClient, rollBack } from "./releases.js";

const [, query] = /```sql\n(.*?)```/s.exec(readFileSync("docs/upgrading.md", "utf8"));

test("the upgrade page's query finds each new feature in use, and once it finds none release 1 carries on", async () => {
  const { world, ok, create, createMany, addWorkflow, job } = await scenario();
  const found = async () =>
    (await world.sql(query.replace("now()", "tickless.at($1)"), [world.now()])).map(({ kind, id }) =>
      kind === "execution" ? kind : `${kind} ${id}`,
    );
  const daily = { cron: "0 1 * * *" };
  await ok("PUT", "/calendars/office", { holidays: ["2027-12-25"] });
  const rules = [{ rrule: "FREQ=DAILY" }, { cron: "0 1 15W * *" }, { cron: "0 1 L-3 * *" }, { cron: "0 1 * * FRI#L" }];
  const restricted = [{ calendar_id: "office" }, { allowed_hours: "00:30-20:00" }];
  for (const timing of [...rules, ...restricted.map((each) => ({ ...daily, ...each }))]) await create(timing);
  for (const [action, body] of [
    ["skip", {}],
    ["snooze", { until: "10m" }],
    ["pause", { until: "1d" }],
  ]) {
    await ok("POST", `/schedules/${(await create({ cron: "*/20 * * * *" })).id}/${action}`, body);
  }
  const mail = await addWorkflow("mail", { limits: [{ rate: 1, per: "1d" }] });
  await createMany(3, { workflow_id: "mail", run_at: "5s" });
  await addWorkflow("text", { body: "text" });
  const key = await ok("POST", "/keys", { name: "k", permissions: ["schedules:read"], quota: { max_schedules: 5 } });
  // These need no undoing.
  await create({ ...daily, tags: ["kept"], key: "tagged", if_exists: "keep" });
  await create({ cron: "0 1 L * WED,5L" });
  await world.advance(MINUTE);

  const schedules = Array.from({ length: 9 }, (_, index) => `schedule ${index + 1}`);
  expect((await found()).sort()).toEqual(
    ["execution", "execution", `key ${key.id}`, ...schedules, "workflow mail", "workflow text"].sort(),
  );

  await ok("DELETE", "/schedules/1/hard");
  for (const id of [2, 3, 4, 5, 6])
    await ok("PATCH", `/schedules/${id}`, { ...daily, calendar_id: null, allowed_hours: null });
  await ok("POST", "/schedules/9/resume");
  await ok("PATCH", "/workflows/mail", { limits: null });
  await ok("PATCH", "/workflows/text", { body: "envelope" });
  await ok("DELETE", `/keys/${key.id}`);
  await world.advance(24 * MINUTE);
  expect(await found()).toEqual([]);

  rollBack(world);
  job.requests.length = 0;
  await world.advance(HOUR - 24 * MINUTE);
  const dueAtOne = job.requests.filter(({ json }) => json.data.scheduled_for.includes("T01:00"));
  const { schedules: all } = await oldClient(world).listSchedules();
  const tagged = all.find(({ key }) => key === "tagged").id;
  expect(dueAtOne.map(({ json }) => json.data.schedule_id).sort((a, b) => a - b)).toEqual([
    2,
    3,
    4,
    5,
    6,
    7,
    8,
    9,
    tagged,
  ]);
  expect(mail.requests).toHaveLength(3);
  expect(world.logs.filter(({ level }) => level === "error")).toEqual([]);
});

test("a run that a consumer has snoozed comes back under release 1", async () => {
  const snoozed = new Response(null, { headers: { "tickless-status": "snoozed", "retry-after": "300" } });
  const { world, create, job, read } = await scenario({
    handler: () => (job.requests.length > 1 ? new Response() : snoozed),
  });
  const { id } = await create({ run_at: "10s", max_retries: 0 });
  await world.advance(MINUTE);
  rollBack(world);
  await world.advance(10 * MINUTE);
  expect([job.arrivals(), (await read(id)).status]).toEqual([[10, 310], "completed"]);
});
