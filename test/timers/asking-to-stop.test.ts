import { describe, expect, it } from "vitest";
import { isoAt, SECOND, scenario } from "../support/scenario.js";

describe("paused in an upsert", () => {
  it("pauses and resumes along with the edit, and leaving it out keeps the pause", async () => {
    const { job, create, createMany, until } = await scenario({ ticks: false });
    await create({ key: "k", every: "5s" });
    expect(await create({ key: "k", every: "3s", paused: true })).toMatchObject({ status: "paused", every: "3s" });
    for (const paused of [true, undefined, null]) {
      expect((await create({ key: "k", every: "2s", paused })).status).toBe("paused");
    }
    await until(10 * SECOND);
    const batch = await createMany(2, (index) => ({ key: ["other", "k"][index], every: "4s", paused: index === 0 }));
    expect(batch).toMatchObject([{ status: "paused" }, { id: 1, next_run_at: isoAt(14 * SECOND) }]);
    await until(15 * SECOND);
    expect((await create({ key: "k", every: "4s", paused: true })).status).toBe("paused");
    await until(30 * SECOND);
    expect(job.arrivals()).toEqual([14]);
  });

  it("outlasts a bulk resume", async () => {
    const { ok, create, read } = await scenario({ ticks: false });
    const body = { key: "k", every: "1h" };
    const bulk = (action) => ok("POST", "/schedules/bulk", { action, filter: { workflow_id: "job" } });
    await create(body);
    await bulk("pause");
    await create({ ...body, paused: true });
    await bulk("resume");
    expect((await read("k")).status).toBe("paused");
  });

  it("is only for a new schedule under keep, like every other field", async () => {
    const { create } = await scenario({ ticks: false });
    for (const paused of [true, false]) {
      const body = { key: `k-${paused}`, every: "1h", if_exists: "keep" };
      const made = await create({ ...body, paused });
      expect(made.status).toBe(paused ? "paused" : "pending");
      expect(await create({ ...body, paused: !paused })).toEqual(made);
    }
  });
});

describe("a read-only field", () => {
  it("is refused where it asks for a change", async () => {
    const { world, ok, create } = await scenario({ ticks: false });
    await create({ key: "going", every: "1h" });
    await create({ key: "held", every: "1h", paused: true });
    const before = await ok("GET", "/schedules");
    for (const [key, status, remedy] of [
      ["going", "paused", '"paused": true'],
      ["going", "Canceled", "DELETE /schedules"],
      ["going", 7, "/pause"],
      ["held", "cancelled", "DELETE /schedules"],
      ["held", "active", '"paused": false'],
    ]) {
      const body = { workflow_id: "job", every: "2h", status };
      for (const write of [
        ["PATCH", `/schedules/${key}`, { status }],
        ["PATCH", `/schedules/${key}`, { status, label: "x" }],
        ["POST", "/schedules", { ...body, key }],
        ...(status === "active" ? [] : [["POST", "/schedules", body]]),
      ]) {
        expect((await world.api(...write)).body).toMatchObject({
          status: 400,
          field: "status",
          detail: expect.stringContaining(remedy),
        });
      }
    }
    for (const fields of [{ status: "running" }, { next_run_at: isoAt(SECOND) }, { paused_until: "2d" }]) {
      const { body } = await world.api("PATCH", "/schedules/going", fields);
      expect(body).toMatchObject({ status: 400, field: Object.keys(fields)[0] });
    }
    expect(await ok("GET", "/schedules")).toEqual(before);
  });

  it("can be sent back as it was read, also beside paused", async () => {
    const { ok, create } = await scenario({ ticks: false });
    const going = await create({ key: "k", every: "1h" });
    const patch = (fields) => ok("PATCH", "/schedules/k", fields);
    expect(await patch({ status: "pending" })).toEqual(going);
    expect(await patch({ ...going, status: "running" })).toEqual(going);
    const held = await patch({ ...going, paused: true });
    expect(await create(held)).toMatchObject({ id: 1, status: "paused" });
    expect(await create({ ...held, key: "copy", paused: true })).toMatchObject({ id: 2, status: "paused" });
    expect((await patch({ ...held, paused: false })).status).toBe("pending");
  });
});
