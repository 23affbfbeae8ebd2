-- Ends every write that may have freed a place. The caller holds the locks of these workflows and schedules.
-- Returns whether anything became due. P3: at ready_at, since a host with a faster clock may have parked the row.
create function tickless_v2.unpark(p_workflow_ids text[], p_schedule_ids bigint[]) returns boolean
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_released boolean := false;
  w tickless.workflows;
begin
  for w in
    select * from tickless.workflows where id = any(p_workflow_ids collate "C")
      and (select true from tickless.executions where workflow_id = workflows.id and parked is not null
        order by workflow_id, parked limit 1)
  loop
    if not w.paused then
      update tickless.executions set parked = null, due_at = ready_at where workflow_id = w.id and parked = 'held';
      v_released := v_released or found;
    end if;
    v_released := tickless_v2.unpark_for_capacity(w) or v_released;
  end loop;
  return tickless_v2.unpark_for_overlap(p_schedule_ids) or v_released;
end $$;
