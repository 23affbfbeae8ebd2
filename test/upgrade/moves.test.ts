// The skips that release 2 stored, and release 2 beside today's skips and moves. It is Monday 1 March, midnight.
import { expect, test } from "vitest";
import { isoAt, MINUTE, START } from "../support/scenario.js";
import { clientOf, release2, rollBack, upgrade, worldOf } from "./releases.js";

const minute = (count) => isoAt(count * MINUTE);

async function underRelease2(fields) {
  const world = await worldOf(release2);
  const client = clientOf(release2, world);
  const { url, requests } = world.consumer();
  await client.putCalendar("office", {});
  await client.createSchedule({ key: "k", url, timezone: "UTC", ...fields });
  const api = async (method, verb, body?) => (await world.api(method, `/schedules/k${verb}`, body)).body;
  return { world, client, api, sent: () => requests.map(({ at }) => (at - START) / MINUTE) };
}

test("a skip of release 2 on a rolled day opens, follows a new holiday, and can be undone", async () => {
  const payroll = { cron: "0 9 7 * *", calendar_id: "office", on_day_off: "previous" };
  const { world, client, api } = await underRelease2(payroll);
  expect((await client.skipSchedule("k")).skips).toEqual(["2027-03-05"]);
  await upgrade(world);
  expect((await api("GET", "")).skips).toEqual(["2027-03-05"]);
  await client.putCalendar("office", { holidays: ["2027-03-05"] });
  expect(await api("GET", "")).toMatchObject({ skips: ["2027-03-04"], next_run_at: "2027-04-07T09:00:00.000Z" });
  expect(await api("DELETE", "/skip")).toMatchObject({ skips: [], next_run_at: "2027-03-04T09:00:00.000Z" });
});

test("each release keeps the other's skips, and release 2 sends no moved run twice", async () => {
  const { world, client, api, sent } = await underRelease2({ cron: "*/10 * * * *" });
  await client.skipSchedule("k", { at: minute(20) });
  await upgrade(world);
  await api("POST", "/skip", { at: minute(30) });
  await api("POST", "/move", { to: minute(5) });

  rollBack(world);
  await client.skipSchedule("k", { at: minute(50) });
  await world.advanceTo(START + 41 * MINUTE);
  expect(sent()).toEqual([5, 40]);
  await upgrade(world);
  expect((await api("GET", "")).skips).toEqual([minute(50)]);
});

test("a run that release 2 plans at its usual time still fires at the time to which it was put off", async () => {
  const { world, api, sent } = await underRelease2({ cron: "*/10 * * * *" });
  await upgrade(world);
  await api("POST", "/move", { at: minute(20), by: "5m" });
  rollBack(world);
  await world.advanceTo(START + 11 * MINUTE);
  await upgrade(world);
  await world.advanceTo(START + 31 * MINUTE);
  expect(sent()).toEqual([10, 25, 30]);
});
