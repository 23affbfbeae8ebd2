import { describe, expect, it, onTestFinished } from "vitest";
import { FUNCTION_SET } from "../../src/store/function-set.js";
import { openPglite } from "../../stack/stand-ins/sql-backends.js";
import { commandLine } from "../cli/support.js";
import { MINUTE, scenario } from "../support/scenario.js";
import { inboxScenario } from "./support.js";

const CALL = `select tickless.schedule('{"workflow_id": "job", "run_at": "2020-01-01T00:00:00Z", "key": "k"}')`;
const cliOf = (world, env = {}) => commandLine(world, { env: { DATABASE_URL: world.env.DATABASE_URL, ...env } });

describe("migrate --transactional", () => {
  it("turns the functions on, says what that costs, and makes an idle deployment look at every tick", async () => {
    const { world, job, until } = await scenario({ wakeups: "qstash" });
    await expect(world.sql(CALL)).rejects.toThrow("npx tickless migrate --transactional");
    await until(5 * MINUTE);
    expect((await world.tick()).path).toBe("idle");

    const { out } = await cliOf(world)("migrate", "--transactional");
    expect(out).toContain("keeps the database awake");
    expect(out).not.toContain("idle sweep");
    await cliOf(world)("migrate");
    await until(10.5 * MINUTE);
    await world.sql(CALL);
    await until(12 * MINUTE);
    expect(job.arrivals()).toEqual([660]);

    await cliOf(world)("migrate", "--no-transactional");
    await expect(world.sql(CALL)).rejects.toThrow("--transactional");
    await until(16 * MINUTE);
    expect((await world.tick()).path).toBe("idle");
  });

  it("says so if it cannot tell the deployment, and changes nothing if a grant is wrong", async () => {
    const { world } = await scenario({ ticks: false });
    const cli = cliOf(world, { TICKLESS_URL: undefined });
    expect((await cli("migrate", "--grant", "app")).err).toContain("Add --transactional");
    expect((await cli("migrate", "--transactional", "--grant", "public")).err).toContain("every role");
    expect((await cli("migrate", "--transactional", "--grant", 'no"; body')).err).toContain(
      'role "no"; body" does not exist',
    );
    await expect(world.sql(CALL)).rejects.toThrow("--transactional");
    expect((await cli("migrate", "--transactional")).out).toContain("idle sweep");
  });
});

describe("migrate --grant", () => {
  // A database of its own, because roles belong to the whole server and making one needs a superuser.
  it("lets a role call the three functions and reach nothing else, also after the functions are replaced", async () => {
    const database = await openPglite();
    onTestFinished(() => database.close());
    const { world, read } = await scenario({ database, ticks: false });
    for (const role of ['"My App"', "stranger"]) await world.sql(`create role ${role}`);
    await world.sql("grant usage on schema tickless to stranger");
    expect(await cliOf(world).json("migrate", "--transactional", "--grant", "My App")).toMatchObject({
      transactional: true,
      granted: ["My App"],
    });
    await world.sql(`comment on schema ${FUNCTION_SET} is 'outdated'`);
    expect((await cliOf(world).json("migrate")).installed_functions).toBe(FUNCTION_SET);

    const reachOf = async (role: string) =>
      (
        await world.sql(
          `select relname::text as name from pg_class where relnamespace = 'tickless'::regnamespace and case relkind
            when 'S' then has_sequence_privilege($1, oid, 'usage, select, update')
            else has_table_privilege($1, oid, 'select, insert, update, delete, truncate, references, trigger') end
          union all select nspname from pg_namespace where nspname = $2 and has_schema_privilege($1, oid, 'usage')
          union all select proname || ' ' || proconfig[1] from pg_proc
          where prosecdef and pronamespace = 'tickless'::regnamespace and has_function_privilege($1, oid, 'execute')
          order by 1`,
          [role, FUNCTION_SET],
        )
      ).map(({ name }) => name);
    expect(await reachOf("stranger")).toEqual([]);
    expect(await reachOf("My App")).toEqual(
      ["cancel", "schedule", "signal"].map((name) => `${name} search_path=pg_catalog, pg_temp`),
    );

    await world.sql('set role "My App"');
    await world.sql(CALL);
    await expect(world.sql("select from tickless.inbox")).rejects.toThrow("permission denied");
    await world.sql("reset role");
    expect((await read("k")).workflow_id).toBe("job");
  });
});

it("the doctor reports the inbox, and warns of entries that stay unread", async () => {
  const { ok, append, until } = await inboxScenario({ ticks: false, wakeups: "qstash" });
  const check = async () => (await ok("GET", "/doctor")).checks.find(({ name }) => name === "inbox");
  await append("schedule", { run_at: "1h" });
  expect(await check()).toMatchObject({ status: "ok", detail: expect.stringContaining("Unread writes: 1") });
  await until(10 * MINUTE);
  expect(await check()).toMatchObject({ status: "warning", fix: expect.stringContaining("tick") });
});
