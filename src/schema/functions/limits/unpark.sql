-- The caller holds the locks of these workflows and schedules. Returns whether anything became due.
create function tickless_v2.unpark(p_workflow_ids text[], p_schedule_ids bigint[]) returns boolean
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_ids text[] := '{}';
  v_head tickless.executions;
  w record;
  s record;
begin
  for w in select id, paused, max_concurrency from tickless.workflows where id = any(p_workflow_ids) loop
    if not w.paused then
      v_ids := v_ids || array(select id from tickless.executions where workflow_id = w.id and parked = 'held');
    end if;
    v_ids := v_ids || array(
      select id from tickless.executions where workflow_id = w.id and parked = 'capacity'
      order by priority desc, ready_at
      limit case when w.max_concurrency is not null
        then greatest(tickless_v2.free_places(w.id, w.max_concurrency), 0) end);
  end loop;

  for s in
    select id, overlap, (select paused from tickless.workflows where id = workflow_id) as held
    from tickless.schedules
    where id = any(array(
      select schedule_id from tickless.executions where parked = 'overlap' and schedule_id = any(p_schedule_ids)))
  loop
    if s.overlap = 'allow' then
      v_ids := v_ids || array(select id from tickless.executions where parked = 'overlap' and schedule_id = s.id);
    else
      select * into v_head from tickless.executions where parked = 'overlap' and schedule_id = s.id
        order by attempt > earlier_attempts desc, scheduled_for, id limit 1;
      if tickless_v2.overlap_blocker(v_head, s.overlap, coalesce(s.held, false)) is null then
        v_ids := v_ids || v_head.id;
      end if;
    end if;
  end loop;

  if v_ids = '{}' then
    return false;
  end if;
  -- P3: not the present, which is earlier if a host with a faster clock parked the row.
  update tickless.executions set parked = null, due_at = ready_at where id = any(v_ids);
  return true;
end $$;
