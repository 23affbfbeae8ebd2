-- Makes due the gates at which these executions held a place, or are now parked. The caller holds their workflows'
-- locks. Returns whether there were any.
create function tickless_v2.recheck_gates_of(p_now timestamptz, p_execution_ids text[]) returns boolean
language plpgsql as $$
begin
  insert into tickless.gates (workflow_id, name, due_at)
  select workflow_id, name, p_now from (
    select distinct w.id as workflow_id, g.name
    from tickless.executions e join tickless.workflows w on w.id = e.workflow_id, lateral (
      select e.gate where e.parked in ('rate', 'scope')
      union all select tickless_v2.gate_of(l.name, l.scope_field, e) from tickless_v2.gated_limits(w.limits) l
      where l.concurrency is not null and e.parked is null) g(name)
    where e.id = any(p_execution_ids collate "C") offset 0) touched
  where tickless_v2.is_anyone_waiting(workflow_id, name) order by workflow_id, name
  -- A rate's gate that has a time knows when it opens.
  on conflict (workflow_id, name) do update set due_at = p_now
    where gates.due_at is null or gates.last_start is null and gates.due_at > p_now;
  return found;
end $$;
