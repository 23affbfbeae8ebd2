import type { Permission } from "../contract/vocabulary.js";
import type { Database } from "./database.js";
import type { Scope } from "./scope.js";
import { at, type Page, raw, sql } from "./sql.js";

export interface KeyRow extends Scope {
  id: string;
  name: string;
  permissions: Permission[];
  created_at: number;
}

const SELECT = raw(`select id, name, permissions, tenant_id, workspace_id, user_id, workflow_ids,
  tickless.ms(created_at) as created_at from tickless.api_keys k`);

export async function insertKey(database: Database, key: KeyRow, hash: string): Promise<void> {
  await database.query(sql`
    insert into tickless.api_keys (id, hash, name, permissions, tenant_id, workspace_id, user_id, workflow_ids, created_at)
    values (${key.id}, ${hash}, ${key.name}, ${JSON.stringify(key.permissions)}, ${key.tenant_id}, ${key.workspace_id},
      ${key.user_id}, ${key.workflow_ids && JSON.stringify(key.workflow_ids)}, ${at(key.created_at)})`);
}

export async function findKey(database: Database, by: "id" | "hash", value: string): Promise<KeyRow | undefined> {
  return (await database.query<KeyRow>(sql`${SELECT} where ${raw(by)} = ${value}`))[0];
}

export async function listKeys(database: Database, page: Page): Promise<{ rows: KeyRow[]; total: number }> {
  const [rows, [counted]] = await database.batch<[KeyRow[], { total: number }[]]>([
    sql`${SELECT} order by k.created_at desc, id desc limit ${page.limit} offset ${page.offset}`,
    sql`select count(*)::float8 as total from tickless.api_keys`,
  ]);
  return { rows, total: counted?.total ?? 0 };
}

export async function deleteKey(database: Database, id: string): Promise<boolean> {
  return (await database.query(sql`delete from tickless.api_keys where id = ${id} returning id`)).length > 0;
}
