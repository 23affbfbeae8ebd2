-- Ends the schedules that have no occurrence ahead and none still open. The caller holds their locks.
create function tickless_v2.finish_schedules(p_now timestamptz, p_schedule_ids bigint[]) returns void
language plpgsql as $$
begin
  update tickless.schedules s set
    state = ended.state, finished_at = p_now, updated_at = p_now, revision = s.revision + 1
  from (
    select c.id, case
      when c.state = 'active' and coalesce(only_run.status, 'success') <> 'success' then 'failed'
      when c.state = 'active' or only_run.status = 'success' then 'completed' end as state
    from tickless.schedules c
    left join lateral (
      -- A one-off's run, or the snooze that stood in for it. To skip it is no failure.
      select case when intended and c.state = 'active' then 'success' else status end as status from (
        select status, intended, scheduled_for from tickless.executions
        where schedule_id = c.id and scheduled_for = c.once_at and trigger <> 'manual'
        union all select status, intended, scheduled_for + interval '1 ms' from tickless.executions
        where id = c.snooze_execution_id and scheduled_for >= c.once_at and (status <> 'cancelled' or attempt > 0)) runs
      order by scheduled_for desc limit 1) only_run on true
    where c.id = any(p_schedule_ids)
      and (c.next_execution_id is null and c.state in ('active', 'paused', 'failed')) is true
      and (select true from tickless.executions
        where schedule_id = c.id and finished_at is null and (trigger <> 'manual' or id = c.snooze_execution_id)
        limit 1) is null
    offset 0) ended
  where s.id = ended.id and ended.state is not null;
end $$;
