import { describe, expect, it } from "vitest";
import { answer, isoAt, SECOND, scenario } from "../support/scenario.js";

const WRITER = ["schedules:read", "schedules:write"];
const OPEN = ["callBack", "reportStep", "listSteps", "getHealth"];
/** Not GET, yet they change nothing. */
const HARMLESS = ["nudgeInbox", "previewSchedule"];
/** A key may call these, but must reach only its own. */
const ACT_ON_OWN = ["createSchedule", "createSchedules", "bulkSchedules", "retryExecutions"];
/** These name a workflow, which a scoped key may use, and must reach only the key's own schedules too. */
const RECONCILE = ["listReconcileSet", "reconcileRows", "cancelUnlisted"];

const secret = `whsec_${"A".repeat(44)}`;
const theirs = { workflow_id: "job", key: "theirs", run_at: "1h" };
/** A valid body for each route that takes one, aimed at the other tenant where it can be. */
const BODIES = {
  createSchedule: theirs,
  createSchedules: { schedules: [theirs] },
  bulkSchedules: { action: "delete", filter: { tenant_id: "victim" } },
  previewSchedule: { every: "1h" },
  updateSchedule: { label: "taken" },
  backfillSchedule: { from: isoAt(-60 * SECOND), to: isoAt(0) },
  retryExecutions: { filter: { workflow_id: "job" } },
  putWorkflow: { url: "https://example.com/" },
  updateWorkflow: { description: "taken" },
  sendSignal: { name: "paid" },
  restoreSequence: {
    id: "exe_1",
    trigger: "manual",
    scheduled_for: isoAt(0),
    attempt: 1,
    next_attempt_at: isoAt(0),
    content_json: "{}",
    steps: [],
  },
  snoozeSchedule: { until: "1h" },
  reconcileRows: { since: 99, rows: [{ key: "theirs", every: "1h", tenant_id: "victim" }] },
  cancelUnlisted: { since: 99, ids: [1] },
  erase: { tenant_id: "victim" },
  putCalendar: { holidays: [] },
  createKey: { name: "wider", permissions: WRITER },
  syncApp: { url: "https://example.com/", secret, deployed_at: isoAt(0), workflows: [] },
};

async function twoTenants() {
  const stage = await scenario({ handler: answer(410, {}, "classified answer"), ticks: false });
  const { world, ok, create, until, history } = stage;
  const schedule = await create({ cron: "*/5 * * * * *", key: "theirs", label: "classified", tenant_id: "victim" });
  await until(6 * SECOND);
  const newKey = (fields: object) => ok("POST", "/keys", { name: "k", permissions: WRITER, ...fields });
  const ids = { schedules: schedule.id, executions: (await history(schedule.id))[0].id, workflows: "job" };

  const { paths } = await ok("GET", "/openapi.json");
  const routes = Object.entries(paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
    )
    .filter(({ operationId }) => !OPEN.includes(operationId));
  expect(routes.length).toBeGreaterThan(30);

  async function* walk(key: string | null) {
    for (const { path, method, operationId: name, requestBody } of routes) {
      if (requestBody?.required) expect(BODIES, `give ${name} a body in this test`).toHaveProperty(name);
      const concrete = path.replace(/\{\w+\}/, ids[path.split("/")[1]] ?? "any");
      const response = await world.api(method.toUpperCase(), concrete, BODIES[name], { key });
      yield { name, method, hasId: path.includes("{"), ...response };
    }
  }
  const snapshot = () =>
    world.sql(`select (select json_agg(s) from tickless.schedules s where tenant_id = 'victim')::text as schedules,
      (select json_agg(e order by id) from tickless.executions e where tenant_id = 'victim')::text as executions,
      (select json_agg(w) from tickless.workflows w)::text as workflows, (select count(*) from tickless.api_keys) as keys`);
  return { ...stage, newKey, walk, snapshot };
}

describe("every route in the OpenAPI document", () => {
  it("refuses no key, a forged key and a revoked key", async () => {
    const { ok, newKey, walk } = await twoTenants();
    const revoked = await newKey({ permissions: [...WRITER, "workflows:write", "admin"] });
    await ok("DELETE", `/keys/${revoked.id}`);
    for (const key of [null, `tk_${"0".repeat(48)}_${"A".repeat(44)}`, revoked.key]) {
      for await (const { name, status } of walk(key)) expect(status, name).toBe(401);
    }
  });

  it("lets a read-only key change nothing, and see no secret", async () => {
    const { newKey, walk, snapshot } = await twoTenants();
    const { key } = await newKey({ permissions: ["schedules:read"] });
    const before = await snapshot();
    for await (const { name, method, status, body } of walk(key)) {
      if (method !== "get" && !HARMLESS.includes(name)) expect(status, name).toBe(403);
      expect(JSON.stringify(body), name).not.toMatch(/whsec_|key_\w{20}/);
    }
    expect(await snapshot()).toEqual(before);
  });

  it.each([{ tenant_id: "other" }, { workspace_id: "other" }, { user_id: "other" }, { workflow_ids: ["a", "b"] }])(
    "shows a key scoped to %o nothing of another's",
    async (scope) => {
      const { newKey, walk, snapshot } = await twoTenants();
      const { key } = await newKey(scope);
      const before = await snapshot();
      for await (const { name, method, hasId, status, body } of walk(key)) {
        expect(JSON.stringify(body), name).not.toMatch(/classified|victim|consumer-1/);
        const isRefused = hasId || (method !== "get" && ![...HARMLESS, ...ACT_ON_OWN].includes(name));
        if (isRefused && !RECONCILE.includes(name)) {
          expect([403, 404], name).toContain(status);
        }
        expect(body.count ?? body.members?.length ?? 0, name).toBe(0);
      }
      expect(await snapshot()).toEqual(before);
    },
  );
});

describe("a scoped key", () => {
  it("counts only its own in totals and metrics", async () => {
    const { ok, newKey } = await twoTenants();
    const as = async (tenant_id: string) => {
      const options = { key: (await newKey({ tenant_id })).key };
      const [schedules, executions, metrics] = await Promise.all(
        ["/schedules?tenant_id=victim", "/executions", "/schedules/metrics"].map((path) =>
          ok("GET", path, undefined, options),
        ),
      );
      return [schedules.total, executions.total, metrics.total, metrics.outcomes.failed, metrics.lateness_ms.max];
    };
    expect(await as("victim")).toEqual([1, 1, 1, 1, 0]);
    expect(await as("other")).toEqual([0, 0, 0, 0, null]);
  });

  it("makes schedules in its scope, and cannot leave it", async () => {
    const { world, ok, addWorkflow, newKey } = await twoTenants();
    await addWorkflow("other");
    const options = { key: (await newKey({ tenant_id: "mine", workflow_ids: ["job"] })).key };
    const own = await ok("POST", "/schedules", { ...theirs, user_id: "u" }, options);
    expect(own).toMatchObject({ id: 2, tenant_id: "mine", user_id: "u" });
    for (const fields of [
      { tenant_id: "victim" },
      { workflow_id: "other" },
      { workflow_id: null, url: "https://example.com" },
    ]) {
      expect((await world.api("POST", "/schedules", { ...theirs, ...fields }, options)).status).toBe(403);
      expect((await world.api("PATCH", "/schedules/theirs", fields, options)).status).toBe(403);
    }
    expect((await ok("PATCH", "/schedules/theirs", { tenant_id: null }, options)).tenant_id).toBe("mine");
  });

  it("cannot take over a schedule of another workflow through its key", async () => {
    const { world, addWorkflow, newKey } = await twoTenants();
    await addWorkflow("other");
    const { key } = await newKey({ workflow_ids: ["other"] });
    const body = { ...theirs, workflow_id: "other", tenant_id: "victim" };
    expect((await world.api("POST", "/schedules", body, { key })).status).toBe(409);
  });

  it("cannot retry its way into another workflow", async () => {
    const { world, ok, addWorkflow, newKey, history } = await twoTenants();
    await addWorkflow("other");
    await ok("PATCH", "/schedules/theirs", { workflow_id: "other" });
    const options = { key: (await newKey({ workflow_ids: ["job"] })).key };
    const [failed] = await history("theirs");
    expect((await world.api("POST", `/executions/${failed.id}/retry`, undefined, options)).status).toBe(403);
    expect((await ok("POST", "/executions/retry", { filter: { workflow_id: "job" } }, options)).count).toBe(0);
  });

  it("sees the history of a schedule that was moved into its scope", async () => {
    const { ok, newKey } = await twoTenants();
    await ok("PATCH", "/schedules/theirs", { tenant_id: "heir" });
    const totalFor = async (tenant_id: string) =>
      (await ok("GET", "/executions", undefined, { key: (await newKey({ tenant_id })).key })).total;
    expect([await totalFor("heir"), await totalFor("victim")]).toEqual([1, 0]);
  });
});

describe("keys", () => {
  it("are stored only as a hash, and cannot make a wider one", async () => {
    const { world, ok, newKey } = await twoTenants();
    const { key } = await newKey({ permissions: ["admin", "schedules:read"] });
    const everywhere = [await world.sql("select * from tickless.api_keys"), await ok("GET", "/keys")];
    expect(JSON.stringify(everywhere)).not.toContain(key.slice(3, 30));
    const grant = async (permissions: string[]) =>
      (await world.api("POST", "/keys", { name: "k", permissions }, { key })).status;
    expect([await grant(["schedules:read"]), await grant(WRITER)]).toEqual([201, 403]);
  });

  it.each(["TICKLESS_SECRET", "TICKLESS_API_KEY"])("outlive a change of %s", async (variable) => {
    const { world, newKey } = await twoTenants();
    const { key } = await newKey({});
    world.redeploy({ [variable]: "a-wholly-new-value-0123456789abcdef012" });
    expect((await world.api("GET", "/schedules", undefined, { key })).status).toBe(200);
  });
});

describe("access", () => {
  it("is checked before the body is read", async () => {
    const { world, ok } = await scenario({ ticks: false });
    const { key } = await ok("POST", "/keys", { name: "k", permissions: ["schedules:read"] });
    const send = async (method, path) => (await world.api(method, path, "{not json", { key, raw: true })).status;
    const writes = ["POST /schedules/batch", "PATCH /schedules/1", "PUT /apps/a", "PUT /workflows/w", "POST /keys"];
    for (const write of writes) expect(await send(...write.split(" ")), write).toBe(403);
    expect(await send("POST", "/schedules/preview")).toBe(400);
  });

  it("keeps the alert workflow from scoped keys, and its address from those that only read", async () => {
    const { world, ok, addWorkflow, job } = await scenario({ ticks: false, env: { TICKLESS_ALERT_WORKFLOW: "chat" } });
    const { url } = await addWorkflow("chat");
    const as = async (fields) => ({
      key: (await ok("POST", "/keys", { name: "k", permissions: WRITER, ...fields })).key,
    });
    const tenant = await as({ tenant_id: "t" });
    const toChat = { workflow_id: "chat", run_at: "1h" };
    const { id } = await ok("POST", "/schedules", { ...toChat, workflow_id: "job" }, tenant);
    for (const request of [
      ["POST", "/schedules", toChat],
      ["POST", "/schedules/batch", { schedules: [toChat] }],
      ["PATCH", `/schedules/${id}`, toChat],
    ]) {
      expect((await world.api(...request, tenant)).body).toMatchObject({
        status: 403,
        detail: expect.stringContaining("alerts"),
      });
    }
    await ok("POST", "/schedules", toChat, await as({ workflow_ids: ["chat"] }));

    const reader = await as({ permissions: ["schedules:read"] });
    const { workflows } = await ok("GET", "/workflows", undefined, reader);
    expect(workflows.map((each) => each.url)).toEqual([job.url, url.replace("hook", "…")]);
    expect((await ok("GET", "/workflows/chat", undefined, reader)).url).not.toContain("hook");
    expect((await ok("GET", "/workflows/chat")).url).toBe(url);
  });

  it("finds a key in exactly the caller's scope first", async () => {
    const { world, ok } = await scenario({ ticks: false });
    const tenant = await ok("POST", "/keys", { name: "t", permissions: WRITER, tenant_id: "acme" });
    const user = await ok("POST", "/keys", { name: "u", permissions: WRITER, tenant_id: "acme", user_id: "mallory" });
    const report = { workflow_id: "job", run_at: "1h", key: "report", tenant_id: "acme" };
    const { id } = await ok("POST", "/schedules", report, { key: tenant.key });
    await ok("POST", "/schedules", report, { key: user.key });
    expect((await ok("GET", "/schedules/report", undefined, { key: tenant.key })).id).toBe(id);
    expect((await ok("GET", "/schedules/report?tenant_id=acme")).id).toBe(id);
    expect((await world.api("GET", "/schedules/report")).body.code).toBe("ambiguous_key");
  });

  it("stores a quota, and lets a key grant none looser than its own", async () => {
    const { world, ok } = await scenario({ ticks: false });
    const quota = { max_schedules: 10, min_interval_secs: 60 };
    const { key } = await ok("POST", "/keys", { name: "k", permissions: ["admin"], quota });
    expect((await ok("GET", "/keys")).keys[0].quota).toEqual(quota);
    const grant = async (quota) =>
      (await world.api("POST", "/keys", { name: "k", permissions: ["admin"], quota }, { key })).body;
    expect((await grant({ max_schedules: 5 })).quota).toEqual({ ...quota, max_schedules: 5 });
    expect(await grant({ min_interval_secs: 59 })).toMatchObject({ status: 403, field: "quota.min_interval_secs" });
  });
});
