import { readSchema } from "../schema/index.js";
import type { Database } from "../store/database.js";
import { FUNCTION_SET } from "../store/function-set.js";
import { migrate } from "../store/migrate.js";
import { raw, sql } from "../store/sql.js";

/** Changes with any change to the schema, since that rewrites a row of the catalog. Built-in objects are below 16384. */
const READ_FINGERPRINT = sql`select md5(string_agg(part, ',' order by part)) as fingerprint from (
  select xmin::text from pg_namespace union all
  select xmin::text from pg_proc where oid >= 16384 union all
  select xmin::text from pg_trigger union all
  select xmin::text from pg_constraint where oid >= 16384 union all
  select xmin::text from pg_attribute where attrelid >= 16384 union all
  select xmin::text from pg_description where objoid >= 16384 union all
  select concat(oid, relname, reloptions) from pg_class where oid >= 16384 union all
  select concat(indexrelid, indisvalid) from pg_index where indexrelid >= 16384 union all
  select xmin::text from tickless.migrations) as parts(part)`;

const EMPTY_TABLES = sql`do $$ declare used text; begin
  select string_agg(oid::regclass::text, ', ') into used from pg_class
  where relnamespace = 'tickless'::regnamespace and relkind = 'r' and relname <> 'migrations' and pg_relation_size(oid) > 0;
  if used is not null then execute 'truncate ' || used || ' cascade'; end if;
  perform setval(seqrelid, seqstart, false) from pg_sequence;
end $$`;

/** Lends databases out and takes them back, since starting one costs seconds, and migrating it more than most tests. */
export class DatabasePool<Backend extends { close(): Promise<void> }> {
  readonly #opened = new Set<Backend>();
  readonly #idle: Backend[] = [];
  readonly #fingerprints = new WeakMap<Backend, string>();

  constructor(
    private readonly open: () => Promise<Backend>,
    private readonly databaseOver: (backend: Backend) => Database,
  ) {}

  /** A database with no rows, and the schema or none. Closing it makes it free for the next borrower. */
  async borrow({ migrated }: { migrated: boolean }): Promise<Backend> {
    const backend = this.#idle.pop() ?? (await this.open());
    this.#opened.add(backend);
    const database = this.databaseOver(backend);
    const known = migrated && this.#fingerprints.get(backend);
    if (known && known === (await readFingerprint(database).catch(() => undefined))) {
      await database.query(EMPTY_TABLES);
    } else {
      await database.query(raw(`drop schema if exists tickless, ${FUNCTION_SET} cascade`));
      if (migrated) {
        await migrate(database, readSchema());
        this.#fingerprints.set(backend, await readFingerprint(database));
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

async function readFingerprint(database: Database): Promise<string> {
  return (await database.one<{ fingerprint: string }>(READ_FINGERPRINT)).fingerprint;
}
