import { describe, expect, it } from "vitest";
import { answer, SECOND, scenario } from "../support/scenario.js";

/** The ids on each page. */
async function walk(ok, list: string, query: string, between = async () => {}) {
  const pages = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await ok("GET", `/${list}?${query}&cursor=${cursor}`);
    pages.push(page[list].map(({ id }) => id));
    cursor = page.next_cursor;
    if (cursor) await between(pages.at(-1));
  }
  return pages;
}

describe("a walk by cursor", () => {
  it("sees each schedule and execution once, while rows before it go and new ones come", async () => {
    const { world, ok, createMany, until } = await scenario({ handler: answer(410) });
    await createMany(6, (index) => ({ run_at: `${1 + (index % 2)}s` }));
    await until(5 * SECOND);
    const failed = (await ok("GET", "/executions")).executions.map(({ id }) => id);
    const retryAll = async (ids) => {
      for (const id of ids) await ok("POST", `/executions/${id}/retry`);
    };
    world.intercept("wake", async () => new Response());
    expect((await walk(ok, "executions", "status=failed&limit=4", retryAll)).flat()).toEqual(failed);

    const replace = async (ids) => {
      for (const id of ids) await ok("DELETE", `/schedules/${id}/hard`);
      await createMany(1, { run_at: "1h" });
    };
    expect((await walk(ok, "schedules", "limit=2", replace)).join(" ")).toBe("6,5 4,3 2,1");
  });

  it("goes through workflows and keys made in one instant, and counts the whole list on each page", async () => {
    const { ok, addWorkflow } = await scenario({ ticks: false });
    for (const id of ["a b", "Zürich", "b"]) await addWorkflow(id);
    const removeAll = async (ids) => {
      for (const id of ids) await ok("DELETE", `/workflows/${id}`);
    };
    expect((await walk(ok, "workflows", "limit=1", removeAll)).flat()).toEqual(["job", "b", "a b", "Zürich"]);
    const ids = [];
    for (const name of "abc") ids.push((await ok("POST", "/keys", { name, permissions: ["admin"] })).id);
    expect((await walk(ok, "keys", "limit=2")).flat().sort()).toEqual(ids.sort());
    const { next_cursor } = await ok("GET", "/keys?limit=2");
    expect(await ok("GET", `/keys?cursor=${next_cursor}`)).toMatchObject({ total: 3, next_cursor: null });
  });

  it("goes on after a page that ended early, for its bytes or its number of values", async () => {
    const { ok, createMany } = await scenario({ ticks: false });
    await createMany(14, { run_at: "1h", label: "long", task_text: "x".repeat(260_000) });
    await createMany(3, { run_at: "1h", label: "dense", params: Array(80_000).fill({}) });
    const sizes = async (q) => (await walk(ok, "schedules", `q=${q}`)).map((page) => page.length);
    expect([await sizes("long"), await sizes("dense")]).toEqual([
      [13, 1],
      [2, 1],
    ]);
  });
});

describe("filters", () => {
  it("find a run and its schedule by webhook-id, within the key's scope", async () => {
    const { ok, job, createMany, until } = await scenario();
    await createMany(2, (index) => ({ run_at: `${index + 1}s`, tenant_id: `t${index}` }));
    await until(5 * SECOND);
    const id = job.requests[0].headers["webhook-id"];
    expect((await ok("GET", `/executions?q=%20${id}`)).executions).toMatchObject([{ id }]);
    expect((await ok("GET", `/schedules?q=${id}`)).schedules).toMatchObject([{ tenant_id: "t0" }]);
    const { key } = await ok("POST", "/keys", { name: "k", permissions: ["schedules:read"], tenant_id: "t1" });
    for (const list of ["executions", "schedules"]) {
      expect((await ok("GET", `/${list}?q=${id}`, undefined, { key })).total).toBe(0);
    }
  });

  it("take an exact tag, and a dry run of a retry only counts", async () => {
    const { world, ok, job, createMany, until } = await scenario({ handler: answer(410) });
    await createMany(3, { run_at: "1s" });
    await world.sql(
      `update tickless.schedules set tags = case id when 3 then '{Order:7}' else '{vip,order:7}' end::text[]`,
    );
    await until(5 * SECOND);
    for (const list of ["executions", "schedules"]) {
      expect([(await ok("GET", `/${list}?tag=order:7`)).total, (await ok("GET", `/${list}?tag=order`)).total]).toEqual([
        2, 0,
      ]);
    }
    for (const [dry_run, requests] of [
      [true, 3],
      [false, 5],
    ]) {
      expect(await ok("POST", "/executions/retry", { filter: { tag: "vip" }, dry_run })).toEqual({
        count: 2,
        more: false,
      });
      await world.advance(5 * SECOND);
      expect(job.requests).toHaveLength(requests);
    }
  });
});
