import { createNeonStandIn } from "../local/stand-ins/neon.js";
import type { SqlBackend } from "../local/stand-ins/sql-backends.js";
import { readSchema } from "../schema/index.js";
import type { Database } from "../store/database.js";
import { connect } from "../store/drivers/driver.js";
import { neonDriver } from "../store/drivers/neon.js";
import { FUNCTION_SET } from "../store/function-set.js";
import { migrate } from "../store/migrate.js";
import { DATABASE_PASSWORD, SERVICE_ENV } from "./services.js";
import { TextResponse } from "./text-response.js";

/** Changes with any change to the schema, since that rewrites a row of the catalog. Built-in objects are below 16384. */
const READ_FINGERPRINT = `select md5(string_agg(part, ',' order by part)) from (
  select xmin::text from pg_namespace union all
  select xmin::text from pg_proc where oid >= 16384 union all
  select xmin::text from pg_trigger union all
  select xmin::text from pg_constraint where oid >= 16384 union all
  select xmin::text from pg_attribute where attrelid >= 16384 union all
  select xmin::text from pg_description where objoid >= 16384 union all
  select concat(oid, relname, reloptions) from pg_class where oid >= 16384 union all
  select concat(indexrelid, indisvalid) from pg_index where indexrelid >= 16384 union all
  select xmin::text from tickless.migrations) as parts(part)`;

const EMPTY_TABLES = `do $$ declare used text; begin
  select string_agg(oid::regclass::text, ', ') into used from pg_class
  where relnamespace = 'tickless'::regnamespace and relkind = 'r' and relname <> 'migrations' and pg_relation_size(oid) > 0;
  if used is not null then execute 'truncate ' || used || ' cascade'; end if;
  perform setval(seqrelid, seqstart, false) from pg_sequence;
end $$`;

/** Lends databases out and takes them back, since starting one costs seconds, and migrating it more than most tests. */
export class DatabasePool {
  readonly #opened = new Set<SqlBackend>();
  readonly #idle: SqlBackend[] = [];
  readonly #fingerprints = new WeakMap<SqlBackend, string>();

  constructor(private readonly open: () => Promise<SqlBackend>) {}

  /** A database with no rows, and the schema or none. Closing it makes it free for the next borrower. */
  async borrow({ migrated }: { migrated: boolean }): Promise<SqlBackend> {
    const backend = this.#idle.pop() ?? (await this.open());
    this.#opened.add(backend);
    const known = migrated && this.#fingerprints.get(backend);
    if (known && known === (await readFingerprint(backend).catch(() => undefined))) {
      await backend.query({ query: EMPTY_TABLES, params: [] });
    } else {
      await backend.query({ query: `drop schema if exists tickless, ${FUNCTION_SET} cascade`, params: [] });
      if (migrated) {
        await migrate(databaseOver(backend), readSchema());
        this.#fingerprints.set(backend, await readFingerprint(backend));
      }
    }
    let isBack = false;
    const close = async (): Promise<void> => {
      if (!isBack && this.#opened.has(backend)) this.#idle.push(backend);
      isBack = true;
    };
    return { ...backend, close };
  }

  /** Really closes every database, lent out or not. */
  async close(): Promise<void> {
    const opened = [...this.#opened];
    this.#opened.clear();
    this.#idle.length = 0;
    await Promise.all(opened.map((backend) => backend.close()));
  }
}

async function readFingerprint(backend: SqlBackend): Promise<string> {
  return String((await backend.query({ query: READ_FINGERPRINT, params: [] })).rows[0]?.[0]);
}

/** The store's view of a backend, with no network in between. */
export function databaseOver(backend: SqlBackend): Database {
  const neon = createNeonStandIn({ backend, password: DATABASE_PASSWORD, Answer: TextResponse });
  const send: typeof fetch = (url, { headers, body } = {}) =>
    neon.fetch({ url: String(url), method: "POST", headers: new Headers(headers), text: async () => String(body) });
  return connect(neonDriver(SERVICE_ENV.DATABASE_URL, send), (work) => work(new AbortController().signal));
}
