-- The gate of a limit that an execution must pass. Null is one value; hashing keeps long values inside an index row.
create function tickless_v2.gate_of(p_limit text, p_scope_field text, e tickless.executions) returns text
language sql immutable
  return p_limit || '/' || coalesce(md5(case p_scope_field
    when 'tenant_id' then e.tenant_id when 'workspace_id' then e.workspace_id when 'user_id' then e.user_id end), '');
