-- Makes up to p_count executions of a queue due: the highest priority first, tenants in turn after `turn`, and each
-- one's oldest first. P3: at ready_at and not the present, which is earlier if a host with a faster clock parked it.
create function tickless_v2.release_in_turns(
  p_workflow_id text, p_queue text, p_count integer, p_manual_only boolean, out released integer, inout turn integer
) language plpgsql as $$
declare
  v_first record;
  v_next record;
  v_rest integer;
begin
  released := 0;
  -- Each step reads past those already released, so past 200 the rest go in one statement.
  while released < least(p_count, 200) loop
    select id, priority, tickless.turn_of(tenant_id) as tenant into v_first from tickless.executions
      where workflow_id = p_workflow_id collate "C" and tickless.queue_of(parked, gate) = p_queue collate "C"
        and (not p_manual_only or trigger = 'manual') is true
      order by priority desc, tickless.turn_of(tenant_id), ready_at limit 1;
    if not found then
      return;
    end if;
    select id, priority, tickless.turn_of(tenant_id) as tenant into v_next from tickless.executions
      where workflow_id = p_workflow_id collate "C" and tickless.queue_of(parked, gate) = p_queue collate "C"
        and priority = v_first.priority and tickless.turn_of(tenant_id) > turn
        and (not p_manual_only or trigger = 'manual') is true
      order by tickless.turn_of(tenant_id), ready_at limit 1;
    turn := coalesce(v_next.tenant, v_first.tenant);
    update tickless.executions set parked = null, due_at = ready_at
      where id = (select id from tickless.executions where id = coalesce(v_next.id, v_first.id) for update skip locked);
    exit when not found;
    released := released + 1;
  end loop;

  if released < p_count and not p_manual_only then
    update tickless.executions set parked = null, due_at = ready_at where id = any(array(
      select id from tickless.executions
      where workflow_id = p_workflow_id collate "C" and tickless.queue_of(parked, gate) = p_queue collate "C"
      order by priority desc, tickless.turn_of(tenant_id), ready_at limit p_count - released for update skip locked));
    get diagnostics v_rest = row_count;
    released := released + v_rest;
  end if;
end $$;
