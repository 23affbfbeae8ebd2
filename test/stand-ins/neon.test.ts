import { neon } from "@neondatabase/serverless";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createNeonStandIn } from "../../stack/stand-ins/neon.js";
import { borrowDatabase, closeDatabases, hasRealPostgres } from "../support/databases.js";
import { routeFetchTo } from "./route.js";

afterAll(closeDatabases);

async function connect(password = "p@ss") {
  const backend = await borrowDatabase();
  onTestFinished(backend.close);
  for (const query of ["create schema tickless", "create table tickless.t (id int primary key)"]) {
    await backend.query({ query, params: [] });
  }
  routeFetchTo(createNeonStandIn({ backend, password: "p@ss" }));
  return neon(`postgresql://user:${encodeURIComponent(password)}@db.neon.example.com/db`);
}

test("values make the round trip as they do on Neon", async () => {
  const sql = await connect();
  const at = new Date("2027-03-01T01:02:03.456Z");
  const rows = await sql`
    select ${at}::timestamptz as at, ${at}::timestamptz::text as text, ${'{"a":["é😀"]}'}::jsonb as json,
      ${["a,b", '"', null]}::text[] as list, ${false}::bool as flag, ${null}::int as nothing, 7::int8 as big`;
  expect(rows).toEqual([
    {
      at,
      text: "2027-03-01 01:02:03.456+00",
      json: { a: ["é😀"] },
      list: ["a,b", '"', null],
      flag: false,
      nothing: null,
      big: "7",
    },
  ]);
});

test("a megabyte goes in and out", async () => {
  const sql = await connect();
  const text = "é".repeat(1_000_000);
  expect((await sql`select ${text}::text as text`)[0]?.text === text).toBe(true);
});

test("the command and its row count are reported", async () => {
  const sql = await connect();
  const result = await sql.query("insert into tickless.t values (1), (2)", [], { fullResults: true });
  expect(result).toMatchObject({ command: "INSERT", rowCount: 2, rows: [] });
});

test("a failed transaction names its error and leaves nothing behind", async () => {
  const sql = await connect();
  const insert = () => sql`insert into tickless.t values (1)`;
  await expect(sql.transaction([insert(), insert()])).rejects.toMatchObject({ code: "23505", constraint: "t_pkey" });
  expect(await sql.transaction([insert(), sql`select id from tickless.t`])).toEqual([[], [{ id: 1 }]]);
});

test("a query beside a failing transaction is not rolled back with it", async () => {
  const sql = await connect();
  await Promise.allSettled([
    sql.transaction([sql`insert into tickless.t values (1)`, sql`select 1`, sql`select 1 / 0`]),
    sql`insert into tickless.t values (2)`,
  ]);
  expect(await sql`select id from tickless.t`).toEqual([{ id: 2 }]);
});

test("a transaction takes its isolation level and read-only mode", async () => {
  const sql = await connect();
  const levels = await sql.transaction([sql`show transaction_isolation`], { isolationLevel: "Serializable" });
  expect(levels).toEqual([[{ transaction_isolation: "serializable" }]]);
  const write = sql.transaction([sql`insert into tickless.t values (1)`], { readOnly: true });
  await expect(write).rejects.toMatchObject({ code: "25006" });
});

test("two statements in one query are refused", async () => {
  const sql = await connect();
  await expect(sql`select 1; select 2`).rejects.toMatchObject({ code: "42601" });
});

test("a wrong password is refused", async () => {
  const sql = await connect("guess");
  await expect(sql`select 1`).rejects.toMatchObject({ code: "28P01" });
});

test.runIf(hasRealPostgres)("a connection that the server ends fails its own query only", async () => {
  const sql = await connect();
  await expect(sql`select pg_terminate_backend(pg_backend_pid())`).rejects.toMatchObject({ code: "57P01" });
  expect(await sql`select 1 as one`).toEqual([{ one: 1 }]);
});
