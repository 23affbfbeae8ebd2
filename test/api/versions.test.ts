import { describe, expect, it, onTestFinished } from "vitest";
import { createClient } from "../../src/sdk/client.js";
import { connectTo } from "../races/connections.js";
import { SECOND, scenario } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";

const URL = "https://example.com/hook";

/** Each write, with the path of what it writes to. */
const WRITES = [
  ["PATCH", "/schedules/1", "", { label: "mine" }],
  ["PATCH", "/schedules/1", "", { paused: true, label: "mine" }],
  ["POST", "/schedules/1", "/pause"],
  ["POST", "/schedules/1", "/skip"],
  ["POST", "/schedules/1", "/snooze", { until: "2h" }],
  ["POST", "/schedules/1", "/trigger"],
  ["DELETE", "/schedules/1", ""],
  ["DELETE", "/schedules/1", "/hard"],
  ["PUT", "/workflows/spare", "", { url: URL, timeout_secs: 20 }],
  ["PATCH", "/workflows/spare", "", { description: "mine" }],
  ["POST", "/workflows/spare", "/pause"],
  ["DELETE", "/workflows/spare", ""],
  ["PUT", "/calendars/office", "", { holidays: ["2030-01-02"] }],
  ["DELETE", "/calendars/office", ""],
].map(([method, path, action, body]) => ({ method, path, action, body }));

/** The text must be new each time, because an edit that changes nothing would leave the tag as it is. */
const RIVALS = {
  "/schedules/1": (text) => ["PATCH", { label: text }],
  "/workflows/spare": (text) => ["PATCH", { description: text }],
  "/calendars/office": () => ["PUT", { holidays: ["2030-01-01"] }],
};

async function stage() {
  const base = await scenario({ ticks: false });
  const { world, ok, create } = base;
  await create({ every: "1h" });
  await ok("PUT", "/workflows/spare", { url: URL });
  await ok("PUT", "/calendars/office", {});
  return {
    ...base,
    etagOf: async (path) => (await world.api("GET", path)).headers.get("etag"),
    send: ({ method, path, action = "", body }, etag, headers = {}) =>
      world.api(method, path + action, body, { headers: { "if-match": etag, ...headers } }),
  };
}

describe("If-Match", () => {
  it("refuses each write after someone else's edit, and takes it with the new ETag", async () => {
    const { world, ok, etagOf, send } = await stage();
    for (const write of WRITES.filter(({ method }) => method !== "DELETE")) {
      const { path } = write;
      await world.api("POST", `${path}/resume`);
      const stale = await etagOf(path);
      const [method, body] = RIVALS[path](stale);
      await ok(method, path, body);
      const theirs = await ok("GET", path);
      expect((await send(write, stale)).body).toMatchObject({ status: 412, code: "precondition_failed" });
      expect(await ok("GET", path)).toEqual(theirs);
      const written = await send(write, `"other", W/${await etagOf(path)}`);
      expect(written.status, JSON.stringify(written.body)).toBeLessThan(300);
      if (write.action !== "/trigger") expect(written.headers.get("etag")).toBe(await etagOf(path));
    }
    for (const write of WRITES.filter(({ method }) => method === "DELETE")) {
      expect((await send(write, '"0-0"')).status).toBe(412);
      expect((await send(write, await etagOf(write.path))).status).toBeLessThan(300);
    }
  });

  it("still matches after the schedule has fired, but not a schedule that took over its key", async () => {
    const { create, ok, until, job, etagOf, send } = await stage();
    await create({ every: "2s", key: "k" });
    const etag = await etagOf("/schedules/k");
    await until(5 * SECOND);
    expect([job.requests.length, await etagOf("/schedules/k")]).toEqual([2, etag]);
    await ok("DELETE", "/schedules/k/hard");
    await create({ every: "2s", key: "k" });
    expect((await send({ method: "DELETE", path: "/schedules/k" }, etag)).status).toBe(412);
  });

  it("lets a repeat under an Idempotency-Key pass, creates nothing, and is never ignored", async () => {
    const { etagOf, send } = await stage();
    for (const path of ["/schedules/1", "/workflows/spare"]) {
      const args = [{ method: "POST", path, action: "/pause" }, await etagOf(path), { "idempotency-key": path }];
      expect([(await send(...args)).status, (await send(...args)).status]).toEqual([200, 200]);
    }
    expect((await send({ method: "PUT", path: "/workflows/new", body: { url: URL } }, "*")).status).toBe(412);
    expect((await send({ method: "PUT", path: "/calendars/new", body: {} }, "*")).status).toBe(412);
    const upsert = { method: "POST", path: "/schedules", body: { workflow_id: "job", every: "1h" } };
    for (const [write, etag] of [
      [upsert, '"1-0"'],
      [WRITES[0], "1-0"],
      [WRITES[0], ""],
    ]) {
      expect((await send(write, etag)).body).toMatchObject({ status: 400, field: "If-Match" });
    }
  });

  it("is in the OpenAPI document and the client", async () => {
    const { world, ok } = await stage();
    const { paths } = await ok("GET", "/openapi.json");
    expect(paths["/calendars/{id}"].put.parameters.map(({ name }) => name)).toContain("If-Match");
    expect(paths["/schedules/{id}"].get.responses[200].headers).toHaveProperty("ETag");

    const client = createClient({
      url: world.env.TICKLESS_URL,
      apiKey: world.env.TICKLESS_API_KEY,
      fetch: world.fetch,
    });
    const read = await client.getSchedule(1);
    const saved = await client.updateSchedule(1, { ...read, label: "first" }, { ifMatch: read.etag });
    const late = client.updateSchedule(1, { label: "second" }, { ifMatch: read.etag });
    await expect(late).rejects.toMatchObject({ status: 412, code: "precondition_failed" });
    await expect(client.cancelSchedule(1, { ifMatch: undefined })).rejects.toThrow("would guard nothing");
    expect((await client.cancelSchedule(1, { ifMatch: saved.etag })).label).toBe("first");
  });

  it.runIf(hasRealPostgres)("is checked again under the write's lock", async () => {
    const { world, etagOf, send } = await stage();
    const [rival, watcher] = [await connectTo(world), await connectTo(world)];
    for (const connection of [rival, watcher]) onTestFinished(connection.close);
    for (const write of WRITES) {
      const [, table, id] = write.path.split("/");
      const etag = await etagOf(write.path);
      await rival.begin();
      await rival.query(`update tickless.${table} set revision = revision + 1 where id = '${id}'`);
      const sent = send(write, etag);
      await watcher.untilSomeoneWaits();
      await rival.commit();
      expect((await sent).status, `${write.method} ${write.path}${write.action}`).toBe(412);
    }
  });
});
