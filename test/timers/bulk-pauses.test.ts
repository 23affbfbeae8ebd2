import { expect, it } from "vitest";
import { HOUR, isoAt, MINUTE, moveToUnknownZone, scenario } from "../support/scenario.js";

async function tenant() {
  const made = await scenario();
  const request = (action, more = {}) => ({ action, filter: { tenant_id: "acme" }, ...more });
  return {
    ...made,
    request,
    add: async (more = {}) => (await made.create({ cron: "* * * * *", tenant_id: "acme", ...more })).id,
    bulk: (action, more?, options?) => made.ok("POST", "/schedules/bulk", request(action, more), options),
    states: (ids) => Promise.all(ids.map(async (id) => (await made.read(id)).status)),
  };
}

it("a bulk resume leaves a schedule's own pause, whichever came first, unless it is to take all", async () => {
  const { ok, add, bulk, read, states } = await tenant();
  const ids = [await add(), await add(), await add(), await add(), await add({ paused: true })];
  await ok("POST", `/schedules/${ids[1]}/pause`, { reason: "Too many mails" });
  expect(await bulk("pause", { reason: "Unpaid" })).toEqual({ count: 3, more: false });
  await ok("POST", `/schedules/${ids[2]}/pause`);
  await ok("PATCH", `/schedules/${ids[3]}`, { paused: true, label: "Digest" });
  expect(await read(ids[0])).toMatchObject({ paused_in_bulk: true, pause_reason: "Unpaid" });
  expect(await read(ids[1])).toMatchObject({ paused_in_bulk: false, pause_reason: "Too many mails" });

  const answer = { count: 1, more: false, left_paused: 4 };
  const once = { headers: { "idempotency-key": "one" } };
  expect(await bulk("resume", { dry_run: true }, once)).toEqual(answer);
  expect([await bulk("resume", {}, once), await bulk("resume", {}, once)]).toEqual([answer, answer]);
  expect(await states(ids)).toEqual(["pending", "paused", "paused", "paused", "paused"]);
  expect(await bulk("resume", { all: true })).toEqual({ count: 4, more: false, left_paused: 0 });
});

it("a resume forgets whose the pause was", async () => {
  const { ok, add, bulk } = await tenant();
  const id = await add({ paused: true });
  await ok("POST", `/schedules/${id}/resume`);
  await bulk("pause");
  expect(await bulk("resume")).toMatchObject({ count: 1, left_paused: 0 });
});

it("a bulk pause leaves a pause that has an end, and says so", async () => {
  const { ok, add, bulk, read } = await tenant();
  const id = await add();
  await ok("POST", `/schedules/${id}/pause`, { until: "1h" });
  expect(await bulk("pause")).toMatchObject({ count: 0, warnings: [{ code: "pause_ends" }] });
  expect(await read(id)).toMatchObject({ paused_until: isoAt(HOUR), paused_in_bulk: false });
});

it("`more` ignores over a page of own pauses", async () => {
  const { createMany, add, bulk } = await tenant();
  await createMany(501, { run_at: "1h", tenant_id: "acme", paused: true });
  await add();
  await bulk("pause");
  expect(await bulk("resume")).toEqual({ count: 1, more: false, left_paused: 501 });
});

it("a pause by the engine is the schedule's own", async () => {
  const { world, ok, add, bulk, until, states } = await tenant();
  const ids = [await add(), await add()];
  await ok("POST", `/schedules/${ids[1]}/pause`, { until: "30s", in_bulk: true });
  for (const id of ids) await world.sql(moveToUnknownZone(id));
  await until(2 * MINUTE);
  for (const id of ids) await ok("PATCH", `/schedules/${id}`, { timezone: "UTC" });
  expect(await bulk("resume")).toEqual({ count: 0, more: false, left_paused: 2 });
  expect(await states(ids)).toEqual(["paused", "paused"]);
});

it("refuses `all` with any other action", async () => {
  const { world, request } = await tenant();
  const { status, body } = await world.api("POST", "/schedules/bulk", request("delete", { all: true }));
  expect([status, body.field]).toEqual([400, "all"]);
});
