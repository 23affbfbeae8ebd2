import { describe, expect, test } from "vitest";
import { duration } from "../../src/dashboard/ui/words.js";
import { answer, HOUR, isoAt, MINUTE, SECOND } from "../support/scenario.js";
import { dashboard, errorBeside, formOf } from "./support.js";

const YEARLY = { cron: "0 0 1 1 *" };

describe("sessions", () => {
  test("the cookie is guarded, holds no key, expires, and does not open the API", async () => {
    const { world, visitor, root } = await dashboard({ ticks: false });
    const { headers } = await visitor().post("/sign-in", { key: ` Bearer ${world.env.TICKLESS_API_KEY}\n` });
    expect(headers.get("set-cookie")).toMatch(/; Max-Age=43200; Path=\/dashboard; HttpOnly; Secure; SameSite=Lax$/);
    expect(root.cookie).not.toContain(world.env.TICKLESS_API_KEY);
    expect(
      (await world.api("GET", "/schedules", undefined, { key: null, headers: { cookie: root.cookie } })).status,
    ).toBe(401);
    await world.advance(12 * HOUR - SECOND);
    expect((await root.get("")).status).toBe(200);
    await world.advance(SECOND);
    expect((await root.get("/schedules?q=a")).location).toBe("/dashboard/sign-in?next=%2Fschedules%3Fq%3Da");
  });

  test("a session ends with its key, and a root session with the root key", async () => {
    const { world, ok, root, signIn, makeKey } = await dashboard();
    const [revoked, kept] = [await makeKey(), await makeKey()];
    const sessions = [await signIn(revoked.key), await signIn(kept.key), root];
    const statuses = () => Promise.all(sessions.map(async (session) => (await session.get("")).status));
    await ok("DELETE", `/keys/${revoked.id}`);
    expect(await statuses()).toEqual([303, 200, 200]);
    world.redeploy({ TICKLESS_API_KEY: "another-root-key-0123456789abcdef0123" });
    expect(await statuses()).toEqual([303, 200, 303]);
  });

  test("an altered cookie, a wrong key and the sign-in page cost no query", async () => {
    const { visitor, signIn, makeKey, queries } = await dashboard({ ticks: false });
    const { cookie } = await signIn((await makeKey()).key);
    const before = queries();
    for (const altered of [
      cookie.replace(/key_\w+/, "root"),
      cookie.replace(".", ".9"),
      `${cookie}x`,
      "tickless_session=%",
    ]) {
      expect((await visitor(altered).get("")).status).toBe(303);
    }
    expect((await visitor(cookie).get("/sign-in")).status).toBe(200);
    expect((await visitor().post("/sign-in", { key: "wrong" })).text).toContain("wrong or has been revoked");
    expect(queries()).toBe(before);
  });

  test("a POST from another origin changes nothing, and signing in leads nowhere else", async () => {
    const { world, root, create, read, visitor } = await dashboard();
    const { id } = await create(YEARLY);
    for (const headers of [{}, { origin: "null" }, { origin: "https://other.example.com" }]) {
      for (const path of [`/schedules/${id}/pause`, "/sign-out", "/sign-in"]) {
        expect((await root.post(path, {}, headers)).status).toBe(403);
      }
    }
    expect((await read(id)).status).toBe("pending");
    for (const next of ["https://other.example.com", "/../..//other.example.com", "@other.example.com"]) {
      const { location } = await visitor().post(`/sign-in?next=${encodeURIComponent(next)}`, {
        key: world.env.TICKLESS_API_KEY,
      });
      expect(location).toBe("/dashboard");
    }
  });
});

describe("pages", () => {
  test("a scoped key sees only its own, and its form works", async () => {
    const { create, addWorkflow, until, history, signIn, makeKey, read, root } = await dashboard({
      handler: answer(410),
    });
    await addWorkflow("hidden-workflow", {}, answer(410));
    const mine = await create({ every: "1m", label: "Mine", tenant_id: "a" });
    const other = await create({ every: "1m", label: "hidden label", tenant_id: "b", workflow_id: "hidden-workflow" });
    await until(61 * SECOND);
    const tenant = await signIn((await makeKey({ tenant_id: "a" })).key);
    for (const path of ["", "/schedules", "/executions", `/schedules/${mine.id}`, `/schedules/${mine.id}/edit`]) {
      const { html } = await tenant.get(path);
      expect(html).toContain("Mine");
      expect(html).not.toMatch(/hidden[ -](label|workflow)|dashboard\/workflows/);
    }
    expect((await tenant.get("")).html).not.toContain(`Schedule ${other.id}`);
    expect((await root.get("")).text).toMatch(/Failed lately.*hidden label.*Fires next.*hidden label/);
    expect((await tenant.get(`/schedules/${other.id}`)).status).toBe(404);
    expect((await tenant.get(`/executions/${(await history(other.id))[0].id}`)).status).toBe(404);
    expect((await tenant.post(`/schedules/${other.id}/pause`)).status).toBe(404);
    expect((await tenant.get("/workflows")).status).toBe(403);
    const { location } = await tenant.post("/schedules/new", { kind: "every", every: "1h", workflow_id: "job" });
    expect(await read(/\d+/.exec(location)[0])).toMatchObject({ tenant_id: "a", every: "1h" });
  });

  test("a read-only key gets no controls, and its posts are refused", async () => {
    const { create, until, history, signIn, makeKey } = await dashboard({ handler: answer(410) });
    const { id } = await create({ every: "1m" });
    await until(61 * SECOND);
    const [schedule, execution] = [`/schedules/${id}`, `/executions/${(await history(id))[0].id}`];
    const reader = await signIn((await makeKey({ permissions: ["schedules:read"] })).key);
    for (const path of ["", "/schedules", schedule, execution, "/workflows"]) {
      const { status, html } = await reader.get(path);
      expect(status).toBe(200);
      expect(html.slice(html.indexOf("<main"))).not.toMatch(/method="post"|\/new|\/edit/);
    }
    for (const path of [`${schedule}/trigger`, `${schedule}/edit`, `${execution}/retry`, "/workflows/job/pause"]) {
      expect((await reader.post(path)).status).toBe(403);
    }
  });

  test("the overview tells a healthy deployment from a stalled one", async () => {
    const { root, create, until, outage } = await dashboard();
    await create({ run_at: "2m" });
    expect((await root.get("")).text).toContain("All is well");
    const restore = outage();
    await until(10 * MINUTE + SECOND);
    expect(await root.get("")).toMatchObject({ status: 503, text: expect.stringContaining("database did not answer") });
    restore();
    expect((await root.get("")).text).toMatch(/tick is not reporting.*1 execution overdue/);
  });

  test("pages of large schedules leave none out, and a bad filter is explained", async () => {
    const { root, createMany } = await dashboard();
    await createMany(26, (index) => ({ ...YEARLY, label: `item-${index}`, task_text: "x".repeat(150_000) }));
    expect((await root.get("/schedules")).text.match(/item-\d+/g)).toHaveLength(25);
    expect((await root.get("/schedules?page=2")).text.match(/item-\d+/g)).toEqual(["item-0"]);
    expect((await root.get("/schedules?page=3")).text).toContain("Nothing on this page");
    for (const query of ["page=0", "page=x", "status=gone", "workflowId=%00", "q=%00"]) {
      expect(await root.get(`/schedules?${query}`)).toMatchObject({
        status: 400,
        text: expect.stringContaining("cannot be used"),
      });
    }
  });

  test("a key finds its schedule, or the list if several scopes use it", async () => {
    const { root, create } = await dashboard();
    await create({ ...YEARLY, key: "a/b ü", label: "First", user_id: "1" });
    expect((await root.get("/schedules/a%2Fb%20%C3%BC")).text).toContain("First");
    await create({ ...YEARLY, key: "a/b ü", label: "Second", user_id: "2" });
    expect((await root.get("/schedules/a%2Fb%20%C3%BC")).location).toBe("/dashboard/schedules?q=a%2Fb+%C3%BC");
    expect((await root.get("/schedules/a%2Fb%20%C3%BC?userId=2")).text).toContain("Second");
  });

  test("a declared schedule says where it is edited", async () => {
    const { root, ok, job } = await dashboard();
    const workflows = [{ id: "report", schedule: YEARLY }];
    await ok("PUT", "/apps/shop", { url: job.url, secret: job.secret, deployed_at: isoAt(0), workflows });
    const { text, html } = await root.get("/schedules/wf_report");
    expect(text).toMatch(/Run now Pause Declared by the app shop/);
    expect(html).not.toMatch(/\/(edit|delete|cancel)"/);
    expect(await root.get("/schedules/wf_report/edit")).toMatchObject({
      status: 409,
      text: expect.stringContaining("app's code"),
    });
  });

  test("only a web address becomes a link to the run", async () => {
    const { world, root, create, until, history } = await dashboard({
      handler: answer(200, { "tickless-run-url": "https://app.example.com/1" }),
    });
    const { id } = await create({ run_at: "1s" });
    await until(2 * SECOND);
    const paths = [`/schedules/${id}`, `/executions/${(await history(id))[0].id}`];
    for (const path of paths) expect((await root.get(path)).html).toContain('href="https://app.example.com/1"');
    await world.sql("update tickless.executions set run_url = 'javascript:alert(1)'");
    for (const path of paths) expect((await root.get(path)).html).not.toContain("javascript:");
  });

  test("assets are cached under their hash, and pages never", async () => {
    const { root } = await dashboard();
    const { html, headers } = await root.get("");
    expect(headers.get("cache-control")).toBe("no-store");
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self';/);
    const script = await root.get(/\/assets\/\w+\.js/.exec(html)[0]);
    expect(script.headers.get("cache-control")).toContain("immutable");
    expect(script.html.length).toBeLessThan(60_000);
    expect((await root.get("/assets/older.js")).headers.get("cache-control")).toBe("no-store");
  });

  test("durations keep their two largest units", () => {
    expect([0, 999, 1240, 59_600, 3_661_000, 86_460_000].map(duration)).toEqual([
      "0 ms",
      "999 ms",
      "1.2s",
      "1m",
      "1h 1m",
      "1d",
    ]);
  });
});

describe("the form", () => {
  test("saved unchanged, it changes nothing", async () => {
    const { root, create, read, until } = await dashboard();
    const content = {
      label: " two\nlines ",
      task_text: "\na\r\nb\rc",
      params: "text",
      initial_state: false,
      target_node_id: "",
    };
    const timings = [
      { cron: "CRON_TZ=Asia/Tokyo 0 9 * * *", timezone: null },
      { run_at: "30m", timezone: null },
      { run_at: "0 9 * * MON", end_at: "90d" },
      { frequency: "once", run_at: "2h" },
      { frequency: "monthly", run_at: "2027-03-31 08:00" },
      { frequency: "hourly", overlap: "queue" },
      { frequency: "custom", custom_cron: "5 4 * * *" },
      { every: "90m", start_at: "1h", max_runs: 3 },
    ];
    const schedules = [];
    for (const timing of timings) schedules.push(await create({ ...content, ...timing }));
    await until(70 * SECOND);
    for (const schedule of schedules) {
      const path = `/schedules/${schedule.id}/edit`;
      const { html } = await root.get(path);
      expect(/id="preview".*?datetime="([^"]+)"/s.exec(html)[1]).toBe(schedule.next_run_at);
      expect((await root.post(path, formOf(html))).status).toBe(303);
      expect(await read(schedule.id)).toEqual(schedule);
    }
  });

  test("it saves what was changed, and keeps what someone else changed meanwhile", async () => {
    const { root, create, read, ok } = await dashboard();
    const { id } = await create({ ...YEARLY, end_at: "2030-01-01", label: "Old", priority: 4 });
    const form = formOf((await root.get(`/schedules/${id}/edit`)).html);
    await ok("PATCH", `/schedules/${id}`, { label: "Theirs" });
    await root.post(`/schedules/${id}/edit`, { ...form, kind: "once", run_at: "1h", priority: "", max_retries: " 7 " });
    expect(await read(id)).toMatchObject({
      label: "Theirs",
      cron: null,
      end_at: null,
      next_run_at: isoAt(HOUR),
      priority: 0,
      max_retries: 7,
    });
  });

  test("errors stand beside their fields, and nothing typed is lost", async () => {
    const { world, root, create, ok } = await dashboard();
    await create({ ...YEARLY, key: "taken" });
    const good = { kind: "cron", cron: "0 9 * * *", timezone: "UTC", workflow_id: "job", label: 'A "label"' };
    const cases = [
      [
        { cron: "61 * * * *", params: "{a", priority: "high" },
        { cron: /61/, params: /not JSON/, priority: /whole number/ },
      ],
      [
        { cron: "", workflow_id: "" },
        { cron: /required/, workflow_id: /required/ },
      ],
      [
        { params: '{"id": 12345678901234567891}', metadata: "[]" },
        { params: /round/, metadata: /JSON object/ },
      ],
      [{ timezone: "Europe/Berlinn" }, { timezone: /Europe\/Berlin/ }],
      [{ kind: "frequency", frequency: "daily", first_at: "teatime" }, { first_at: /teatime/ }],
      [{ workflow_id: "nope" }, { workflow_id: /nope/ }],
      [{ workflow_id: "http://example.com/" }, { workflow_id: /https/ }],
      [{ key: "taken" }, { key: /schedule 1 of the workflow "job"/ }],
      [{ key: "123" }, { key: /digits/ }],
    ];
    for (const [typed, errors] of cases) {
      const { html } = await root.post("/schedules/new", { ...good, ...typed });
      for (const [control, error] of Object.entries(errors)) expect(errorBeside(html, control)).toMatch(error);
      expect(formOf(html)).toMatchObject({ ...good, ...typed });
    }
    expect((await ok("GET", "/schedules")).schedules).toMatchObject([YEARLY]);
    world.down("postgres");
    const { status, html } = await root.post("/schedules/new", good);
    expect([status, formOf(html)]).toMatchObject([503, good]);
  });
});
