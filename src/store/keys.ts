import type { Quota } from "../contract/keys.js";
import type { Permission } from "../contract/vocabulary.js";
import type { Database } from "./database.js";
import { type Listed, listByAge, type Page } from "./pages.js";
import type { Scope } from "./scope.js";
import { at, raw, sql } from "./sql.js";

export interface KeyRow extends Scope {
  id: string;
  name: string;
  permissions: Permission[];
  quota: Quota | null;
  created_at: number;
}

const SELECT = raw(`select id, name, permissions, tenant_id, workspace_id, user_id, workflow_ids, quota,
  tickless.ms(created_at) as created_at from tickless.api_keys`);

export async function insertKey(database: Database, key: KeyRow, hash: string): Promise<void> {
  await database.query(sql`
    insert into tickless.api_keys
      (id, hash, name, permissions, tenant_id, workspace_id, user_id, workflow_ids, quota, created_at)
    values (${key.id}, ${hash}, ${key.name}, ${JSON.stringify(key.permissions)}, ${key.tenant_id}, ${key.workspace_id},
      ${key.user_id}, ${key.workflow_ids && JSON.stringify(key.workflow_ids)},
      ${key.quota && JSON.stringify(key.quota)}, ${at(key.created_at)})`);
}

export async function findKey(database: Database, by: "id" | "hash", value: string): Promise<KeyRow | undefined> {
  return (await database.query<KeyRow>(sql`${SELECT} where ${raw(by)} = ${value}`))[0];
}

export function listKeys(database: Database, page: Page): Promise<Listed<KeyRow>> {
  return listByAge(database, "tickless.api_keys", (condition) => sql`${SELECT} where ${condition}`, page);
}

export async function deleteKey(database: Database, id: string): Promise<boolean> {
  return (await database.query(sql`delete from tickless.api_keys where id = ${id} returning id`)).length > 0;
}
