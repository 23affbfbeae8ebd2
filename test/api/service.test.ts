import { describe, expect, it } from "vitest";
import { answer, DAY, isoAt, MINUTE, SECOND, scenario, verify } from "../support/scenario.js";
import { createWorld } from "../support/world.js";

describe("workflows", () => {
  it("keeps the secret and the pause through a replace, and never shows header values", async () => {
    const { ok, job, create, until } = await scenario({
      workflow: { headers: { "X-Token": "hush" }, timeout_secs: 5 },
    });
    const read = await ok("GET", "/workflows/job");
    expect(read).toMatchObject({ headers: { "X-Token": null }, timeout_secs: 5, method: "POST", paused: false });
    expect(JSON.stringify([read, await ok("GET", "/workflows")])).not.toMatch(/hush|whsec_/);

    await ok("POST", "/workflows/job/pause");
    const replaced = await ok("PUT", "/workflows/job", { ...read, timeout_secs: undefined });
    expect(replaced).toMatchObject({ secret: job.secret, timeout_secs: 30, paused: true });
    await ok("POST", "/workflows/job/resume");
    await create({ run_at: "1s" });
    await until(5 * SECOND);
    expect(job.requests[0].headers["x-token"]).toBe("hush");
  });

  it("cannot be deleted while live schedules use it", async () => {
    const { world, ok, create, until, history } = await scenario();
    const { id } = await create({ run_at: "1s" });
    expect((await world.api("DELETE", "/workflows/job")).body).toMatchObject({ status: 409, code: "workflow_in_use" });
    await until(5 * SECOND);
    expect((await world.api("DELETE", "/workflows/job")).status).toBe(204);
    await ok("POST", `/schedules/${id}/trigger`);
    await until(10 * SECOND);
    expect((await history(id))[1]).toMatchObject({ status: "failed", error: "Its workflow has been deleted." });
  });

  it("says how to mend a workflow whose master secret is lost", async () => {
    const { world, ok, job, create, until, history } = await scenario({ handler: answer(200) });
    const { id } = await create({ run_at: "4s" });
    world.redeploy({ TICKLESS_SECRET: "another-master-secret-0123456789abcdef" });
    await until(5 * SECOND);
    expect((await history(id))[0].error).toMatch(/TICKLESS_SECRET_PREVIOUS/);
    expect(await ok("POST", "/secrets/reseal")).toEqual({ count: 0, more: false, unreadable: ["job"] });
    await ok("PUT", "/workflows/job", { url: job.url, secret: job.secret });
    await until(MINUTE);
    expect(verify(job.secret, job.requests[0]).data.attempt).toBe(2);
  });
});

describe("the service", () => {
  it("is healthy while the tick beats", async () => {
    const world = await createWorld({ ticks: false });
    const health = () => world.api("GET", "/health", undefined, { key: null });
    expect((await health()).status).toBe(503);
    await world.tick();
    await world.advance(3 * MINUTE);
    expect(await health()).toMatchObject({ status: 200, body: { status: "ok", last_tick_at: isoAt(0) } });
    await world.advance(SECOND);
    expect(await health()).toMatchObject({ status: 503, body: { detail: expect.stringContaining("cron trigger") } });
  });

  it("does not trust the hints of another deployment in the same Redis", async () => {
    const world = await createWorld({ ticks: false });
    await world.tick();
    world.redeploy({ TICKLESS_URL: "https://staging.example.com" });
    expect((await world.api("GET", "/health")).body.last_tick_at).toBeNull();
  });

  it("names the command when the schema is missing, and answers 503 when Postgres is down", async () => {
    const world = await createWorld({ migrate: false, ticks: false });
    expect((await world.api("GET", "/schedules")).body).toMatchObject({
      status: 503,
      detail: expect.stringContaining("tickless migrate"),
    });
    world.down("postgres");
    expect((await world.api("GET", "/schedules")).body).toMatchObject({ status: 503, code: "database_unavailable" });
  });

  it("accepts a write while Redis and QStash hang, and fires it within a tick", async () => {
    const { world, job, create, until } = await scenario();
    world.intercept("redis", world.never);
    world.intercept("qstash", world.never);
    await create({ run_at: "20s" });
    expect(world.now()).toBeLessThan(Date.parse(isoAt(5 * SECOND)));
    await until(2 * MINUTE);
    expect(job.arrivals().map((second) => second < 65)).toEqual([true]);
  });

  it("refuses an unsigned wake and an unauthorised tick", async () => {
    const world = await createWorld({ ticks: false });
    const wake = { v: 1, slot: (world.now() + DAY) / 1000 };
    for (const headers of [{}, { "upstash-signature": "a.b.c" }]) {
      expect((await world.api("POST", "/engine/wake", wake, { headers })).status).toBe(401);
      expect((await world.api("POST", "/engine/tick", undefined, { headers })).status).toBe(401);
    }
    expect(world.calls).toEqual([]);
    expect((await world.api("GET", "/engine/tick", undefined, { key: world.env.CRON_SECRET })).status).toBe(200);
    world.redeploy({ CRON_SECRET: undefined });
    expect((await world.api("GET", "/engine/tick", undefined, { key: null })).status).toBe(401);
  });

  it("describes itself with the schemas that validate", async () => {
    const world = await createWorld({ ticks: false });
    const { body } = await world.api("GET", "/openapi.json", undefined, { key: null });
    expect(body.components.schemas.CreateSchedule).toMatchObject({
      additionalProperties: false,
      properties: { overlap: { enum: expect.arrayContaining(["skip"]) }, max_retries: { maximum: 100 } },
    });
    expect(body.components.schemas.CreateSchedule.required).toBeUndefined();
    expect(body.paths["/schedules"].get.parameters).toContainEqual(
      expect.objectContaining({ name: "limit", required: false }),
    );
    for (const [, name] of JSON.stringify(body).matchAll(/#\/components\/schemas\/(\w+)/g)) {
      expect(body.components.schemas).toHaveProperty(name);
    }
  });
});
