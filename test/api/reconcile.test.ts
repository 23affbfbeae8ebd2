import { expect, it } from "vitest";
import { scenario } from "../support/scenario.js";

const SET = "/workflows/job/reconcile";
const row = (key, fields?) => ({ key, cron: "@daily", timezone: "UTC", ...fields });

it("reconciles over REST without digests, and refuses only the bad rows", async () => {
  const { ok, create, read } = await scenario({ ticks: false });
  const [same, changed, bad, gone] = await Promise.all(["same", "changed", "bad", "gone"].map((k) => create(row(k))));
  const { members, since, next } = await ok("GET", SET);
  expect([members.length, next]).toEqual([4, null]);
  const rows = [
    row("same"),
    row("changed", { priority: 1 }),
    row("bad", { label: "\0" }),
    row("fresh"),
    row("fresh"),
    7,
  ];
  const { results } = await ok("POST", SET, JSON.stringify({ since, rows }), { raw: true });
  expect(results).toEqual([
    { outcome: "unchanged", id: same.id },
    { outcome: "updated", id: changed.id },
    { outcome: "refused", id: bad.id, detail: expect.stringContaining("label: holds a NUL") },
    { outcome: "created", id: null },
    { outcome: "refused", id: null, detail: expect.stringContaining("an earlier row") },
    { outcome: "refused", id: null, detail: expect.stringContaining("must be a JSON object") },
  ]);
  expect(await ok("POST", `${SET}/cancel`, { since, ids: [gone.id, gone.id] })).toEqual({ count: 1, left: [] });
  expect(await read(gone.id)).toMatchObject({ status: "cancelled" });
});

it("keeps a scoped key within its scope and its quota", async () => {
  const { ok, create, world } = await scenario({ ticks: false });
  const theirs = await create(row("a", { tenant_id: "theirs" }));
  const permissions = ["schedules:read", "schedules:write"];
  const { key } = await ok("POST", "/keys", { name: "k", permissions, tenant_id: "mine", quota: { max_schedules: 1 } });
  const { members, since, defaults } = await ok("GET", SET, undefined, { key });
  expect([members, defaults.tenant_id]).toEqual([[], "mine"]);
  const rows = [row("a", { tenant_id: "theirs" }), row("a"), row("b")];
  expect((await ok("POST", SET, { since, rows }, { key })).results).toMatchObject([
    { outcome: "refused", id: null, detail: expect.stringContaining("tenant_id") },
    { outcome: "created" },
    { outcome: "refused", detail: expect.stringContaining("max_schedules") },
  ]);
  expect(await ok("POST", `${SET}/cancel`, { since, ids: [theirs.id] }, { key })).toMatchObject({ count: 0 });
  expect((await world.api("GET", `${SET}?tenant_id=theirs`, undefined, { key })).status).toBe(403);
});

it.each([
  ["an edit", "", (id) => ({ rows: [row("a", { label: "older", schedule_id: id })] })],
  ["a cancel", "/cancel", (id) => ({ ids: [id] })],
])("gives up %s if another write comes between its read and its write", async (_, step, bodyOf) => {
  const { ok, create, read, world } = await scenario({ ticks: false });
  const { id } = await create(row("a"));
  const { since } = await ok("GET", SET);
  let hasRaced = false;
  world.intercept("postgres", async (call, proceed) => {
    if (!hasRaced && call.body.includes(".write_schedules(")) {
      hasRaced = true;
      await ok("PATCH", `/schedules/${id}`, { label: "newer" });
    }
    return proceed();
  });
  await ok("POST", SET + step, { since, ...bodyOf(id) });
  expect([hasRaced, await read(id)]).toMatchObject([true, { label: "newer", status: "pending" }]);
});

it("ends a page early when its schedules are large, and lists each once", async () => {
  const { ok, createMany, world } = await scenario({ ticks: false });
  await createMany(70, (n) => row(`k${n}`, { paused: n % 3 === 0 }));
  await world.sql("update tickless.schedules set content = json_build_object('params', repeat('x', 256000))::text");
  const first = await ok("GET", SET);
  const second = await ok("GET", `${SET}?after=${first.next}`);
  expect([first.members.length, second.members.length, second.next]).toEqual([66, 4, null]);
  expect(new Set([...first.members, ...second.members].map(({ name }) => name)).size).toBe(70);
});
