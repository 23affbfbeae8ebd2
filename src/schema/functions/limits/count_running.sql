-- A workflow's running executions, under 'capacity' and under the gate of each scoped concurrency.
-- The caller locked the workflow in an earlier statement, so this one sees what the previous holder claimed.
create function tickless_v2.count_running(w tickless.workflows) returns jsonb language plpgsql as $$
begin
  return (
    select coalesce(jsonb_object_agg(gate, running), '{}') from (
      select 'capacity', count(*) from tickless.executions
      where workflow_id = w.id and status = 'running' and tickless_v2.cap_of(w) is not null
      union all
      select gate, running from tickless_v2.gated_limits(w.limits) l, lateral (
        select tickless_v2.gate_of(l.name, l.scope_field, e), count(*) from tickless.executions e
        where workflow_id = w.id and status = 'running' and l.concurrency is not null group by 1) g(gate, running)
    ) counted(gate, running));
end $$;
