-- Locks up to p_limit due executions: the highest priority first, tenants in turn within it, and each one's oldest first.
-- `is_exhausted`: nothing is due that is not passed over, locked or not.
create function tickless_v2.pick_due_executions(
  p_now timestamptz, p_limit integer, p_passed_over jsonb,
  out picked text[], inout turn integer, out is_exhausted boolean
) language plpgsql as $$
declare
  v_seconds float8[];
  v_priorities integer[];
  v_priority integer;
  v_found text[];
begin
  picked := '{}';
  select array_agg(slot), array_agg(top_priority), max(top_priority) into v_seconds, v_priorities, v_priority
    from tickless_v2.find_due_seconds(p_now, p_passed_over) where p_limit > 0;
  is_exhausted := p_limit > 0 and v_priority is null;
  while v_priority is not null loop
    select * into v_found, turn from tickless_v2.pick_in_turns(p_now,
      array(select slot from unnest(v_seconds, v_priorities) due(slot, priority) where priority = v_priority),
      v_priority, p_limit - cardinality(picked), p_passed_over, picked, turn);
    picked := picked || v_found;
    exit when cardinality(picked) >= p_limit;

    -- A priority that gave nothing is done with: what is left of it, another claim has locked.
    select array_agg(slot), array_agg(priority), max(priority) into v_seconds, v_priorities, v_priority from (
      select slot, case when due.priority < v_priority then due.priority else (
        select e.priority from tickless.executions e
        where due_at is not null and tickless.due_second(due_at) = slot
          and e.priority <= v_priority - (v_found = '{}')::integer
          and (due_at <= p_now and not p_passed_over ? workflow_id and id <> all(picked)) is true
        order by tickless.due_second(due_at), e.priority desc limit 1) end as priority
      from unnest(v_seconds, v_priorities) due(slot, priority) offset 0) lowered
    where priority is not null;
  end loop;
end $$;
