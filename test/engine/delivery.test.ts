import { describe, expect, it } from "vitest";
import { answer, HOUR, isoAt, MINUTE, SECOND, START, scenario, verify } from "../support/scenario.js";

const gaps = (times: number[]) => times.slice(1).map((time, index) => time - times[index]);

describe("retries", () => {
  it("doubles the delay, keeps the id, signs each attempt anew, and ends as failed", async () => {
    const { job, create, until, history, read } = await scenario({ handler: answer(500, {}, "no disk") });
    const { id } = await create({ run_at: "1s", max_retries: 3 });
    await until(4 * MINUTE);
    for (const [index, gap] of gaps(job.arrivals()).entries()) {
      expect(gap).toBeGreaterThanOrEqual(10 * 2 ** index);
      expect(gap).toBeLessThanOrEqual(12 * 2 ** index);
    }
    expect(job.requests.map((request) => verify(job.secret, request).data.attempt)).toEqual([1, 2, 3, 4]);
    expect(new Set(job.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
    expect(job.requests.map(({ headers }) => headers["webhook-timestamp"] - START / 1000)).toEqual(job.arrivals());
    const [execution] = await history(id);
    expect(execution).toMatchObject({ status: "failed", publish_status: "published", error: "HTTP 500: no disk" });
    expect(execution.attempts).toHaveLength(4);
    expect(execution.attempts[0]).toMatchObject({ started_at: isoAt(SECOND), http_status: 500, response: "no disk" });
    expect(await read(id)).toMatchObject({ status: "failed" });
  });

  it("never waits more than an hour", async () => {
    const { job, create, until } = await scenario({ handler: answer(500) });
    await create({ run_at: "1s", retry_delay_secs: 3000, max_retries: 2 });
    await until(3 * HOUR);
    expect(gaps(job.arrivals())[1]).toBe(3600);
  });

  it.each([
    ["45", 45],
    [new Date(START + 91 * SECOND).toUTCString(), 90],
    ["0", 6],
    ["soon", 6],
  ])("honours Retry-After: %s", async (header, seconds) => {
    const { job, create, until } = await scenario({ handler: answer(429, { "retry-after": header }) });
    await create({ run_at: "1s", max_retries: 1, retry_delay_secs: 5 });
    await until(3 * MINUTE);
    expect(gaps(job.arrivals())).toEqual([seconds]);
  });

  it.each([
    [410, {}],
    [200, { "tickless-status": "failed" }],
    [422, { "Tickless-Status": "Failed" }],
  ])("does not retry %i %o", async (status, headers) => {
    const { job, create, until, statuses } = await scenario({ handler: answer(status, headers) });
    const { id } = await create({ run_at: "1s" });
    await until(2 * MINUTE);
    expect(job.requests).toHaveLength(1);
    expect(await statuses(id)).toEqual(["failed"]);
  });

  it("does not follow a redirect", async () => {
    const { world, job, create, until, history } = await scenario();
    const elsewhere = world.consumer();
    job.respond(answer(307, { location: elsewhere.url }));
    const { id } = await create({ run_at: "1s", max_retries: 1 });
    await until(MINUTE);
    expect([job.requests.length, elsewhere.requests.length]).toEqual([2, 0]);
    expect((await history(id))[0].error).toMatch(/HTTP 307: redirects are not followed/);
  });

  it("goes on to the next occurrence after a failure, and clears the error on success", async () => {
    const { job, create, until, history, read } = await scenario({ handler: answer(503) });
    const { id } = await create({ cron: "* * * * *", max_retries: 1 });
    await until(2 * MINUTE + 5 * SECOND);
    job.respond(answer(204));
    await until(2.5 * MINUTE);
    expect(await history(id)).toMatchObject([{ status: "failed" }, { status: "success", error: null, result: null }]);
    expect(await read(id)).toMatchObject({ status: "pending", next_run_at: isoAt(3 * MINUTE) });
  });

  it("gives up on a silent consumer at timeout_secs", async () => {
    const { world, job, create, until, history, read } = await scenario({ workflow: { timeout_secs: 5 } });
    job.respond(world.never);
    const { id } = await create({ run_at: "1s", max_retries: 0 });
    await until(3 * SECOND);
    expect(await read(id)).toMatchObject({ status: "running" });
    await until(MINUTE);
    expect(await history(id)).toMatchObject([
      { status: "failed", publish_status: "failed", duration_ms: 5000, error: expect.stringContaining("within 5 s") },
    ]);
  });
});

describe("answers", () => {
  const deep = "[".repeat(30_000) + "]".repeat(30_000);
  it.each([
    ["JSON", '{"rows": [1, 2]}', { rows: [1, 2] }],
    ["text", "done", "done"],
    ["a bare number", " -1.5", -1.5],
    ["a bare word of JSON", "true", true],
    ["broken JSON", '{"rows"', '{"rows"'],
    ["a NUL", "a\0b", "a\uFFFDb"],
    ["escaped NUL and half a pair", '{"a": "\\u0000\\ud800"}', { a: "\uFFFD\uFFFD" }],
    ["bad UTF-8", new Uint8Array([0x61, 0xff, 0x62]), "a\uFFFDb"],
    ["an emoji across the excerpt's end", `${"x".repeat(999)}😀`, `${"x".repeat(999)}😀`],
    ["endless nesting", deep, deep],
    ["a megabyte", "x".repeat(1 << 20), "x".repeat(65_536)],
  ])("records %s without harming its batch", async (_name, body, result) => {
    const { job, create, until, history } = await scenario();
    job.respond(({ json }) => new Response(json.data.label ? body : "fine"));
    const odd = await create({ run_at: "1s", label: "odd" });
    const plain = await create({ run_at: "1s" });
    await until(5 * SECOND);
    expect(await history(odd.id)).toMatchObject([{ status: "success", result }]);
    expect(await history(plain.id)).toMatchObject([{ status: "success", result: "fine" }]);
  });

  it.each([
    ["that states its length", { "content-length": "70000" }, 65_536],
    ["that is short", { "content-length": "60000" }, 60_000],
    ["that is short only while compressed", { "content-length": "100", "content-encoding": "gzip" }, 65_536],
  ])("reads at most 64 KiB of a body %s", async (_name, headers, kept) => {
    const body = "x".repeat(kept === 60_000 ? kept : 70_000);
    const { create, until, history } = await scenario({ handler: answer(200, headers, body) });
    const { id } = await create({ run_at: "1s" });
    await until(5 * SECOND);
    expect((await history(id))[0].result).toHaveLength(kept);
  });

  it("keeps what came of a 200 whose body never ends", async () => {
    const start = (controller) => controller.enqueue(new TextEncoder().encode("working"));
    const { create, until, history } = await scenario({ handler: () => new Response(new ReadableStream({ start })) });
    const { id } = await create({ run_at: "1s" });
    await until(MINUTE);
    expect(await history(id)).toMatchObject([{ status: "success", result: "working", duration_ms: 30_000 }]);
  });

  it.each([
    ["https://runs.example.com/7", "https://runs.example.com/7"],
    ["javascript:alert(1)", null],
  ])("takes Tickless-Run-Url %s as %s", async (header, run_url) => {
    const { create, until, history } = await scenario({ handler: answer(200, { "tickless-run-url": header }) });
    const { id } = await create({ run_at: "1s" });
    await until(5 * SECOND);
    expect(await history(id)).toMatchObject([{ status: "success", run_url }]);
  });
});

describe("what is kept private", () => {
  it("keeps secrets, header values, payloads and answers out of the log, and credentials out of the table", async () => {
    const { world, job, create, until } = await scenario({
      workflow: { headers: { authorization: "Bearer hush-header" } },
      handler: answer(500, {}, "hush-answer"),
    });
    await create({ run_at: "1s", params: { card: "hush-params" }, max_retries: 1 });
    await until(MINUTE);
    expect(world.logs.map(({ event }) => event)).toEqual(expect.arrayContaining(["tick", "drain", "attempt_failed"]));
    for (const exposed of [world.logs, await world.sql("select * from tickless.workflows")]) {
      expect(JSON.stringify(exposed)).not.toContain("hush");
      expect(JSON.stringify(exposed)).not.toContain(job.secret.slice(6));
    }
  });

  it("checks the destination again when it sends", async () => {
    const { world, ok, until, history } = await scenario({
      env: { TICKLESS_ALLOWED_PRIVATE_HOSTS: "worker.internal" },
    });
    const { id } = await ok("POST", "/schedules", { url: "http://worker.internal/run", run_at: "5s", max_retries: 0 });
    world.redeploy({ TICKLESS_ALLOWED_PRIVATE_HOSTS: "" });
    await until(MINUTE);
    expect(await history(id)).toMatchObject([
      { status: "failed", error: expect.stringContaining("not a public host") },
    ]);
    expect(world.calls.filter(({ url }) => url.includes("worker.internal"))).toEqual([]);
  });
});
