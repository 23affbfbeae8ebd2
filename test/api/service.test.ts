import { describe, expect, it } from "vitest";
import { checkExchange, checkWebhook } from "../support/openapi.js";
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
    await ok("POST", `/schedules/${id}/trigger`);
    expect((await world.api("DELETE", "/workflows/job")).status).toBe(204);
    await until(10 * SECOND);
    const [, late] = await history(id);
    expect(late).toMatchObject({ status: "failed", error: "Its workflow has been deleted." });

    // From now on, a request for a run is refused, since it could only fail.
    for (const [path, body] of [
      [`/schedules/${id}/trigger`],
      [`/schedules/${id}/snooze`, { until: "1h" }],
      [`/executions/${late.id}/retry`],
    ]) {
      const { status, detail } = (await world.api("POST", path, body)).body;
      expect([status, detail], path).toEqual([409, expect.stringContaining('workflow "job" has been deleted')]);
    }
    expect((await world.api("POST", "/executions/retry", { filter: { workflow_id: "job" } })).body.count).toBe(0);
  });

  it("reads limits back as they were sent, through a patch, a sync and an export", async () => {
    const limits = [
      { rate: 10, per: "1s" },
      { rate: 500, per: "hour", by: "user_id" },
      { concurrency: 5, by: "tenant_id" },
    ];
    const { world, ok, job } = await scenario({ ticks: false, workflow: { limits, max_concurrency: 20 } });
    const stored = async (id) =>
      (await world.sql(`select limits from tickless.workflows where id = '${id}'`))[0].limits;
    expect((await stored("job")).map(({ per_secs }) => per_secs)).toEqual([1, 3600, undefined]);
    expect((await ok("PATCH", "/workflows/job", { description: "Mail" })).limits).toEqual(limits);
    expect((await ok("GET", "/export/workflows")).workflows[0].limits).toEqual(limits);
    expect((await ok("PATCH", "/workflows/job", { limits: [] })).limits).toEqual([]);
    expect(await stored("job")).toBeNull();

    const sync = (workflow) => ok("PUT", "/apps/shop", { url: job.url, secret: job.secret, workflows: [workflow] });
    await sync({ id: "mail", limits });
    expect((await ok("GET", "/workflows/mail")).limits).toEqual(limits);
    await sync({ id: "mail" });
    expect(await stored("mail")).toBeNull();
  });

  it.each([
    ["cloudflare", { timeout_secs: 120 }, undefined],
    ["cloudflare", { timeout_secs: 121 }, ["long_timeout"]],
    ["vercel", { timeout_secs: 200, url: "https://93.184.216.34/hook" }, undefined],
  ])("warns on %s of %j: %j", async (host, fields, codes) => {
    const { ok } = await scenario({ host, ticks: false });
    const saved = await ok("PATCH", "/workflows/job", fields);
    expect(saved.warnings?.map(({ code }) => code)).toEqual(codes);
    expect((await ok("PUT", "/workflows/job", saved)).warnings).toEqual(saved.warnings);
  });

  it("warns of params that a text body cannot send as they are, and records who changed what", async () => {
    const { ok, create } = await scenario({ ticks: false });
    const codesOf = ({ warnings }) => warnings?.map(({ code }) => code);
    await create({ run_at: "1h", key: "note", params: { text: "Hello" } });
    expect(codesOf(await ok("PATCH", "/workflows/job", { body: "text" }))).toEqual(["params_not_text"]);
    expect(codesOf(await create({ run_at: "1h", key: "note" }))).toEqual(["params_not_text"]);
    expect(codesOf(await create({ run_at: "1h", key: "note", params: "Hello" }))).toBeUndefined();
    await ok("PATCH", "/workflows/job", { body: "params", timeout_secs: 30 });
    for (const _ of [1, 2]) expect(codesOf(await ok("PATCH", "/workflows/job", { body: "text" }))).toBeUndefined();
    await ok("POST", "/workflows/job/pause", { reason: "Migration" });
    const { events } = await ok("GET", "/events?workflow_id=job");
    expect(events.map(({ action, fields, reason }) => [action, ...fields, reason ?? ""].join(" ").trim())).toEqual([
      "pause Migration",
      ...Array(3).fill("update body"),
      "create",
    ]);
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

  it("describes its webhooks, and notices what does not fit the description", async () => {
    const { world, ok, job, addWorkflow, create, until } = await scenario({
      env: { TICKLESS_ALERT_WORKFLOW: "alerts" },
      handler: answer(410),
    });
    const alerts = await addWorkflow("alerts");
    await create({ run_at: "1s", metadata: { order: 7 } });
    await until(2 * MINUTE);
    for (const { requests } of [job, alerts]) checkWebhook(requests[0]);
    expect(() => checkWebhook({ ...job.requests[0], headers: {} })).toThrow(/parameters/);

    const read = await world.api("GET", "/schedules/1");
    const checkWith = (fields) => () =>
      checkExchange(["GET", "/schedules/1"], { ...read, body: { ...read.body, ...fields } });
    expect(checkWith({ metadata: [] })).toThrow(/metadata must be object/);
    expect(checkWith({ sealed: "x" })).toThrow(/sealed is not described/);
    expect(() => checkExchange(["PATCH", "/schedules/1", { priority: "high" }], read)).toThrow(/priority/);
    expect(JSON.stringify(await ok("GET", "/openapi.json"))).not.toContain('/u"');
  });
});
