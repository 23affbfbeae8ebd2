-- Releases the head of each schedule's queue if nothing is in its way, or the whole queue if overlap is now allowed.
create function tickless_v2.unpark_for_overlap(p_schedule_ids bigint[]) returns boolean language plpgsql as $$
declare
  v_ids text[] := '{}';
  v_head tickless.executions;
  s record;
begin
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
      if not tickless_v2.is_overlapping(v_head, s.overlap, coalesce(s.held, false)) then
        v_ids := v_ids || v_head.id;
      end if;
    end if;
  end loop;
  update tickless.executions set parked = null, due_at = ready_at where id = any(v_ids);
  return found;
end $$;
