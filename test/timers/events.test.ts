import { describe, expect, it } from "vitest";
import { EventPage } from "../../src/contract/events.js";
import { DAY, isoAt, SECOND, scenario } from "../support/scenario.js";

const briefly = ({ events }) => events.map(({ action, fields }) => [action, ...fields].join(" ")).reverse();

describe("events", () => {
  it("say who changed what in a schedule, and leave out what changed nothing", async () => {
    const { world, ok, create, until } = await scenario({ ticks: false });
    const { id: key_id, key } = await ok("POST", "/keys", { name: "on call", permissions: ["schedules:write"] });
    const body = { key: "k", every: "1h", params: { a: 1, b: 2 } };
    await create(body);
    await create({ ...body, params: { b: 2, a: 1 } });
    await until(SECOND);
    await create({ ...body, if_exists: "restart" });
    await ok("PATCH", "/schedules/k", { every: "2h", label: "x", metadata: {}, priority: 0 });
    for (const _ of [1, 2]) await ok("POST", "/schedules/k/pause", { reason: "<b>Incident</b> 12" }, { key });
    await world.api("PATCH", "/schedules/k", { paused: false, every: "never" });
    await ok("POST", "/schedules/bulk", { action: "resume", filter: { q: "k" }, all: true, reason: "Over" });
    await ok("POST", "/schedules/k/trigger");
    await ok("DELETE", "/schedules/k");
    await ok("DELETE", "/schedules/k/hard");

    const page = EventPage.parse(await ok("GET", "/events?schedule_id=1"));
    expect(briefly(page)).toEqual([
      "create",
      "update next_run_at",
      "update every metadata label",
      "pause",
      "resume",
      "trigger",
      "cancel",
      "delete",
    ]);
    expect(page.events.slice(3, 5)).toMatchObject([
      { actor: { key_id: "root" }, reason: "Over" },
      { at: isoAt(SECOND), actor: { key_id, name: "on call" }, door: "api", reason: "<b>Incident</b> 12" },
    ]);
  });

  it("cover workflows, through the API and through a sync", async () => {
    const { ok, job } = await scenario({ ticks: false });
    await ok("PATCH", "/workflows/job", { timeout_secs: 5, headers: { a: "hidden" } });
    await ok("PATCH", "/workflows/job", { timeout_secs: 5 });
    for (const path of ["pause", "resume", "secret/rotate"]) await ok("POST", `/workflows/job/${path}`);
    await ok("DELETE", "/workflows/job");
    expect(briefly(await ok("GET", "/events?workflow_id=job"))).toEqual([
      "create",
      "update headers timeout_secs",
      "pause",
      "resume",
      "update secret",
      "delete",
    ]);

    const sync = (...workflows) => ok("PUT", "/apps/shop", { url: job.url, secret: job.secret, workflows });
    await sync({ id: "w", schedule: { every: "1h" } });
    await sync({ id: "w", max_concurrency: 2, schedule: { every: "1h", tags: ["a"] } });
    await sync();
    expect(briefly(await ok("GET", "/events?workflow_id=w"))).toEqual(["create", "update max_concurrency", "delete"]);
    expect(briefly(await ok("GET", "/events?schedule_id=1"))).toEqual(["create", "update tags", "cancel"]);
  });

  it("are scoped like schedules, move with one, and come in pages", async () => {
    const { ok, createMany } = await scenario({ ticks: false });
    await createMany(3, (index) => ({ every: "1h", tenant_id: index < 2 ? "acme" : "other" }));
    const seenBy = async (scope: object) => {
      const { key } = await ok("POST", "/keys", { name: "k", permissions: ["schedules:read"], ...scope });
      return (await ok("GET", "/events", undefined, { key })).events.map(({ schedule_id }) => schedule_id);
    };
    await ok("PATCH", "/schedules/2", { tenant_id: "other" });
    expect(await seenBy({ tenant_id: "acme" })).toEqual([1]);
    expect(await seenBy({ workflow_ids: ["job"] })).toEqual([2, 3, 2, 1]);
    const first = await ok("GET", "/events?limit=3");
    expect(await ok("GET", `/events?cursor=${first.next_cursor}`)).toMatchObject({
      events: [{ schedule_id: 1 }, { schedule_id: null, workflow_id: "job" }],
      total: 5,
      next_cursor: null,
    });
  });

  it("are kept as long as history", async () => {
    const { world, ok, create } = await scenario({ ticks: false });
    await create({ every: "1h" });
    await world.sql("update tickless.events set at = $1 where schedule_id is null", [isoAt(-400 * DAY)]);
    await world.tick();
    expect((await ok("GET", "/events")).events).toMatchObject([{ schedule_id: 1 }]);
  });
});
