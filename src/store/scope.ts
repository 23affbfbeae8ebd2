import { SCOPE_FIELDS, type ScopeFields } from "../contract/vocabulary.js";
import { allOf, raw, type Sql, sql } from "./sql.js";

/** What a caller may see. Null means no restriction. */
export interface Scope extends ScopeFields {
  workflow_ids: string[] | null;
}

export const EVERYTHING: Scope = { tenant_id: null, workspace_id: null, user_id: null, workflow_ids: null };

export type OwnerFilter = Partial<ScopeFields> & { workflow_id?: string | null; workflow_ids?: string[] };

/**
 * Turns a scope into a condition on schedules (`s`) or executions (`e`). No other code does so, which keeps the rule
 * the same for every query. A filter can only narrow the scope.
 */
export function visible(table: "s" | "e", scope: Scope, filter: OwnerFilter = {}): Sql {
  const equals = (column: string, value: string | null | undefined): Sql | false =>
    typeof value === "string" && sql`${raw(`${table}.${column}`)} = ${value}`;
  return allOf(
    ...SCOPE_FIELDS.flatMap((field) => [equals(field, scope[field]), equals(field, filter[field])]),
    equals("workflow_id", filter.workflow_id),
    filter.workflow_ids && sql`${raw(table)}.workflow_id = any(${filter.workflow_ids})`,
    scope.workflow_ids?.length === 1
      ? equals("workflow_id", scope.workflow_ids[0])
      : scope.workflow_ids && sql`${raw(table)}.workflow_id = any(${scope.workflow_ids})`,
  );
}
