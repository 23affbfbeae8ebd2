-- The commonest end, in one update of the schedule where advance_schedules and finish_schedules would take two: a
-- one-off has succeeded, and nothing else of it is open. Returns the schedules that it completed.
create function tickless_v2.complete_one_offs(p_now timestamptz, p_advances tickless_v2.advance[], p_succeeded text[])
returns bigint[] language plpgsql as $$
declare
  v_ids bigint[];
begin
  with completed as (
    update tickless.schedules s set
      next_execution_id = null, next_run_at = null, run_count = s.run_count + 1,
      state = 'completed', finished_at = p_now, updated_at = p_now, revision = s.revision + 1
    from (
      select schedule_id, execution_id from unnest(p_advances)
      where next is null and pauses is not true and execution_id in (select unnest(p_succeeded)) is true offset 0) a
    where s.id = a.schedule_id and (s.next_execution_id = a.execution_id and s.once_at is not null) is true
      and (select true from tickless.executions where schedule_id = s.id and finished_at is null limit 1) is null
    returning s.id)
  select coalesce(array_agg(id), '{}') into v_ids from completed;
  return v_ids;
end $$;
