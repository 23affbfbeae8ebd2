-- Makes due the gates at which these executions held a place, or are now parked. p_workflow_ids says where each ran, if
-- it may have moved since. The caller holds the workflows' locks. Returns whether there were any.
create function tickless_v2.recheck_gates_of(p_now timestamptz, p_execution_ids text[], p_workflow_ids text[] default '{}')
returns boolean language plpgsql as $$
begin
  insert into tickless.gates (workflow_id, name, due_at)
  select workflow_id, name, p_now from (
    select distinct w.id as workflow_id, g.name
    from unnest(p_execution_ids, p_workflow_ids) given(id, workflow_id)
    join tickless.executions e on e.id = given.id collate "C"
    join tickless.workflows w on w.id = coalesce(given.workflow_id collate "C", e.workflow_id), lateral (
      select e.gate where e.parked in ('rate', 'scope')
      union all select tickless_v2.gate_of(l.name, l.scope_field, e) from tickless_v2.gated_limits(w.limits) l
      where e.parked is null and (l.concurrency is not null or l.name = 'rate:all' and tickless_v2.cap_of(w) is not null)
    ) g(name) offset 0) touched
  where tickless_v2.is_anyone_waiting(workflow_id, name) order by workflow_id, name
  on conflict (workflow_id, name) do update set due_at = least(gates.due_at, p_now);
  return found;
end $$;
