import { expect, test } from "vitest";
import { readSchema } from "../../src/schema/index.js";
import { connect } from "../../src/store/drivers/driver.js";
import { neonDriver } from "../../src/store/drivers/neon.js";
import { FUNCTION_SET, FUNCTION_SET_NUMBER, nameOfFunctionSet } from "../../src/store/function-set.js";
import { migrate } from "../../src/store/migrate.js";
import { MINUTE, scenario } from "../support/scenario.js";
import { createWorld } from "../support/world.js";

const SCHEMA = readSchema();
const MIGRATIONS = SCHEMA.migrations;
const RELEASED = MIGRATIONS.map(({ version }) => version);
const NEXT = RELEASED.at(-1) + 1;

/** What a later release might add. No statement of it can run twice. */
const ADDITIONS = [
  "alter table tickless.schedules add column colour text not null default 'grey'",
  // Postgres would refuse these two defaults if a function had the table's row type in a body that begins with `return`.
  "alter table tickless.executions add column note text default ''",
  "alter table tickless.workflows add column note text default ''",
  "create table tickless.added (id integer)",
  "insert into tickless.added values (1)",
];
const nextRelease = (statements = ADDITIONS) => [...MIGRATIONS, { version: NEXT, name: "test-only", statements }];

function run(world, migrations = MIGRATIONS) {
  const database = connect(neonDriver(world.env.DATABASE_URL), (work) => work(new AbortController().signal));
  return migrate(database, { ...SCHEMA, migrations });
}
const versions = async (world) =>
  (await world.sql("select version from tickless.migrations order by 1")).map(({ version }) => version);
const emptyWorld = () => createWorld({ migrate: false, ticks: false });

test("versions count up from 1 with no gap", () => {
  expect(RELEASED).toEqual(RELEASED.map((_, index) => index + 1));
});

test("each run applies only what is missing", async () => {
  const world = await emptyWorld();
  expect(await run(world)).toEqual({ applied: RELEASED, version: NEXT - 1 });
  expect(await run(world)).toEqual({ applied: [], version: NEXT - 1 });
  expect(await run(world, nextRelease())).toEqual({ applied: [NEXT], version: NEXT });
});

test("racing runs all succeed, and each migration is applied once", async () => {
  const world = await emptyWorld();
  const reports = await world.run(Promise.all(Array.from({ length: 6 }, () => run(world, nextRelease()))));
  expect(reports.flatMap(({ applied }) => applied).toSorted()).toEqual([...RELEASED, NEXT]);
  expect(reports.map(({ version }) => version)).toEqual(Array(6).fill(NEXT));
  expect(await world.sql("select id from tickless.added")).toEqual([{ id: 1 }]);
});

test.each([
  ["select 1 / 0", "division by zero"],
  ["select * from tickless.absent", "tickless.absent"],
  ["insert into tickless.migrations (version, name) values (1, 'again')", "duplicate key"],
])("a failure midway (%s) names its cause, leaves nothing, and can be run again", async (statement, cause) => {
  const world = await emptyWorld();
  const failure = await run(world, nextRelease([...ADDITIONS, statement])).catch((error) => error);
  expect(failure.message).toMatch(
    new RegExp(`^Migration ${NEXT} \\(test-only\\) failed and was rolled back: .*${cause}`),
  );
  expect(await versions(world)).toEqual(RELEASED);
  expect(await world.sql("select to_regclass('tickless.added') as added")).toEqual([{ added: null }]);
  expect(await run(world, nextRelease())).toEqual({ applied: [NEXT], version: NEXT });
});

test("a run whose answer is lost can be repeated", async () => {
  const world = await createWorld({ ticks: false });
  const restore = world.intercept("postgres", async (call, proceed) => {
    const response = await proceed();
    return call.body.includes("test-only") ? new Response("gateway timeout", { status: 504 }) : response;
  });
  await expect(run(world, nextRelease())).rejects.toMatchObject({
    code: "database_unavailable",
    message: expect.stringContaining("Run it again"),
  });
  restore();
  expect(await run(world, nextRelease())).toEqual({ applied: [], version: NEXT });
});

test("this release goes on firing, and migrating, on a newer schema", async () => {
  const { world, job, create, statuses, until } = await scenario();
  const recurring = await create({ cron: "* * * * *" });
  await until(MINUTE + 1000);

  await run(world, nextRelease());
  const oneOff = await create({ run_at: "30s" });
  await until(3 * MINUTE + 1000);

  expect(job.arrivals()).toEqual([60, 91, 120, 180]);
  expect(await statuses(recurring.id)).toEqual(["success", "success", "success"]);
  expect(await statuses(oneOff.id)).toEqual(["success"]);
  expect(await run(world)).toEqual({ applied: [], version: NEXT });
});

test("before any migration the API names the command", async () => {
  const { status, body } = await (await emptyWorld()).api("GET", "/schedules");
  expect([status, body.code]).toEqual([503, "schema_outdated"]);
  expect(body.detail).toContain("npx tickless migrate");
});

test("changed functions are installed with no migration, and only the previous release's stay", async () => {
  const world = await emptyWorld();
  await run(world);
  const [older, previous, later] = [-2, -1, 1].map((step) => nameOfFunctionSet(FUNCTION_SET_NUMBER + step));
  for (const name of [older, previous, later]) await world.sql(`create schema ${name}`);
  const added = `create function ${FUNCTION_SET}.added() returns integer language sql return 7`;
  const functions = { statements: [...SCHEMA.functions.statements, added], checksum: "changed" };
  const database = connect(neonDriver(world.env.DATABASE_URL), (work) => work(new AbortController().signal));
  expect(await migrate(database, { ...SCHEMA, functions })).toMatchObject({ installed_functions: FUNCTION_SET });
  expect(await world.sql(`select ${FUNCTION_SET}.added()`)).toEqual([{ added: 7 }]);
  const sets = await world.sql("select nspname from pg_namespace where nspname ~ '^tickless_v' order by 1");
  expect(sets.map(({ nspname }) => nspname)).toEqual([previous, FUNCTION_SET, later]);
});

test("the functions beside the tables are only those that columns, indexes, triggers, apps and every release share", async () => {
  const world = await createWorld({ ticks: false });
  const rows = await world.sql("select proname from pg_proc where pronamespace = 'tickless'::regnamespace order by 1");
  expect(rows.map(({ proname }) => proname).join(" ")).toBe(
    "at cancel due_second end_automatic_retries expect follow_pause jitter ms new_execution_id number_inbox_entry origin_of queue_of schedule signal turn_of",
  );
});

test("an index is built beside writes, and one that a failed build left invalid is built again", async () => {
  const { world, createMany } = await scenario({ ticks: false });
  await createMany(2, { run_at: "1d" });
  const failed = world.sql("create unique index concurrently added on tickless.executions (workflow_id)");
  await expect(failed).rejects.toThrow();
  const indexes = [{ name: "added", text: "create index concurrently added on tickless.executions (workflow_id);" }];
  await run(world, [...MIGRATIONS, { version: NEXT, name: "test-only", statements: [], indexes }]);
  expect(world.calls.some(({ body }) => body.includes("create index concurrently added"))).toBe(true);
  expect(
    await world.sql("select indisvalid, indisunique from pg_index where indexrelid = 'tickless.added'::regclass"),
  ).toEqual([{ indisvalid: true, indisunique: false }]);
});
