import { describe, expect, it } from "vitest";
import { createClient } from "../../src/sdk/client.js";
import { defineWorkflow } from "../../src/sdk/serve.js";
import { commandLine } from "../cli/support.js";
import { scenario } from "../support/scenario.js";

async function tenantWithOneUser() {
  const stage = await scenario({ ticks: false });
  const { world, create } = stage;
  const { id } = await create({ every: "1h", key: "digest", tenant_id: "acme", user_id: "7" });
  const client = createClient({ url: world.env.TICKLESS_URL, apiKey: world.env.TICKLESS_API_KEY });
  return { ...stage, client, id, status: async () => (await stage.read(id)).status };
}

describe("a condition without a value", () => {
  it("is refused in every field of every bulk call", async () => {
    const { world, status } = await tenantWithOneUser();
    const shared = ["status", "workflow_id", "workspace_id", "user_id", "q", "tag"];
    for (const [path, body, names] of [
      ["/schedules/bulk", { action: "delete" }, shared],
      ["/executions/retry", {}, [...shared, "trigger", "from", "to", "schedule_id"]],
    ]) {
      for (const name of names) {
        for (const value of [null, "", " "]) {
          const answer = await world.api("POST", path, { ...body, filter: { tenant_id: "acme", [name]: value } });
          expect(answer.body).toMatchObject({
            status: 400,
            field: `filter.${name}`,
            detail: expect.stringContaining("would match any"),
          });
        }
      }
    }
    expect(await status()).toBe("pending");
  });

  it.each([undefined, null])("is refused by the SDK when it is %s", async (user_id) => {
    const { client, id, status } = await tenantWithOneUser();
    const scope = { tenant_id: "acme", user_id };
    for (const write of [
      () => client.bulkSchedules({ action: "delete", filter: scope }),
      () => client.retryExecutions({ filter: scope }),
      () => client.cancelSchedule("digest", scope),
      () => client.deleteSchedule(id, scope),
      () => client.pauseSchedule(id, scope),
      () => defineWorkflow({ id: "job", run() {} }).cancel("digest", scope),
    ]) {
      await expect(write()).rejects.toThrow(`user_id: is ${user_id}`);
    }
    expect(await status()).toBe("pending");
  });

  it("is refused when a key is made, which would otherwise see everything", async () => {
    const { world, client, ok } = await tenantWithOneUser();
    const key = { name: "k", permissions: ["schedules:read"] };
    for (const field of ["tenant_id", "workspace_id", "user_id", "workflow_ids"]) {
      for (const value of [null, ""]) {
        expect((await world.api("POST", "/keys", { ...key, [field]: value })).body).toMatchObject({
          status: 400,
          field,
        });
      }
      await expect(client.createKey({ ...key, [field]: undefined })).rejects.toThrow(`${field}: is undefined`);
    }
    expect((await ok("GET", "/keys")).total).toBe(0);
  });

  it("is refused by the command line, whether the unset variable was quoted or not", async () => {
    const { world, read, id } = await tenantWithOneUser();
    const before = await read(id);
    const cli = commandLine(world);
    for (const args of [
      ["retry", "--tenant-id", "acme", "--from", ""],
      ["retry", "--tenant-id", "acme", "--tag", "--dry-run"],
      ["skip", "digest", "--at", ""],
      ["pause", "digest", "--until", " "],
      ["create", "--workflow-id", "job", "--every", "1h", "--key", ""],
      ["calendars", "put", "office", "--holidays", ""],
    ]) {
      expect(await cli(...args), args.join(" ")).toMatchObject({
        code: 2,
        err: expect.stringMatching(/is empty|is missing/),
      });
    }
    expect(await read(id)).toEqual(before);
    expect((await cli("update", "digest", "--tenant-id", "acme", "--label", "")).code).toBe(0);
  });
});

describe("a key", () => {
  const timer = { workflow_id: "job", run_at: "1h" };
  const keyFor = async (ok, scope) => ({
    key: (await ok("POST", "/keys", { name: "k", permissions: ["schedules:read", "schedules:write"], ...scope })).key,
  });

  it.each([
    [{ user_id: "7" }, "tenant_id"],
    [{ user_id: "7" }, "workspace_id"],
    [{ workspace_id: "sales" }, "tenant_id"],
    [{ tenant_id: "acme", user_id: "7" }, "workspace_id"],
  ])("scoped to %o cannot set %s", async (scope, field) => {
    const { world, ok } = await scenario({ ticks: false });
    const as = await keyFor(ok, scope);
    const { id } = await ok("POST", "/schedules", { ...timer, key: "own" }, as);
    const wider = { [field]: "other" };
    for (const [method, path, body] of [
      ["POST", "/schedules", { ...timer, ...wider }],
      ["POST", "/schedules", { ...timer, ...wider, key: "own", if_exists: "keep" }],
      ["POST", "/schedules/batch", { schedules: [timer, { ...timer, ...wider }] }],
      ["PATCH", `/schedules/${id}`, wider],
    ]) {
      expect((await world.api(method, path, body, as)).body).toMatchObject({
        status: 403,
        field: expect.stringContaining(field),
      });
    }
    expect((await ok("GET", "/schedules")).schedules).toMatchObject([{ id, [field]: null }]);
  });

  it("may fill in narrower fields, and repeat a wider one that is stored but not change it", async () => {
    const { world, ok, id } = await tenantWithOneUser();
    await ok("POST", "/schedules", { ...timer, user_id: "8" }, await keyFor(ok, { workspace_id: "sales" }));
    const as = await keyFor(ok, { user_id: "7" });
    const upsert = { workflow_id: "job", every: "2h", key: "digest", tenant_id: "acme" };
    expect(await ok("POST", "/schedules", upsert, as)).toMatchObject({ id, every: "2h" });
    for (const edit of [{ label: "a" }, { label: "b", tenant_id: "acme", workspace_id: null }]) {
      expect(await ok("PATCH", `/schedules/${id}`, edit, as)).toMatchObject({ ...edit, tenant_id: "acme" });
    }
    for (const tenant_id of [null, "other"]) {
      expect((await world.api("PATCH", `/schedules/${id}`, { tenant_id }, as)).status).toBe(403);
    }
  });
});
