-- Returns the new due times.
create function tickless_v2.change_schedule(p_now timestamptz, c tickless_v2.schedule_change) returns float8[]
language plpgsql as $$
declare
  s tickless.schedules;
  v_state text;
  v_due float8[] := '{}';
begin
  select * into s from tickless.schedules where id = c.id;
  -- Stops carry no revision: they hold whatever else has happened.
  perform tickless.expect(c.revision is null or c.revision = s.revision, 'the schedule');
  if c.action = 'delete' then
    delete from tickless.schedules where id = c.id;
    return v_due;
  elsif s.id is null or c.action in ('pause', 'cancel') and s.finished_at is not null then
    return v_due;
  end if;

  if c.replan then
    perform tickless_v2.leave_next_execution(p_now, s, c);
  end if;
  if c.settings is not null and tickless_v2.edit_schedule(p_now, s, c.settings) then
    v_due := v_due || tickless.ms(p_now);
  end if;
  v_state := case when c.action = 'pause' then 'paused' when c.action = 'cancel' then 'cancelled'
    when c.action = 'resume' or c.next is not null and s.finished_at is not null then 'active' else s.state end;
  update tickless.schedules set
    state = v_state, revision = revision + 1,
    updated_at = case when v_state = state and c.settings is null then updated_at else p_now end,
    finished_at = case when v_state not in ('active', 'paused') then coalesce(finished_at, p_now) end
  where id = c.id returning * into s;

  if c.action in ('pause', 'cancel') then
    perform tickless_v2.stop_executions(p_now, s.id, v_state);
  elsif c.action = 'resume' then
    update tickless.executions set stopped = false where schedule_id = s.id and finished_at is null and stopped;
  end if;

  if v_state = 'active' and c.next is not null then
    -- P2: an advance or a claim may have come between the caller's read and this lock.
    perform tickless.expect(not exists (select from tickless.executions
      where schedule_id = s.id and scheduled_for >= tickless.at(c.next) and trigger <> 'manual'), 'the history');
    v_due := v_due || tickless_v2.point_at_occurrences(array[s.id], array[c.next], array[0]);
  elsif c.action = 'resume' and s.once_at is not null then
    update tickless.schedules set next_execution_id = replayed.id, next_run_at = p_now
    from unnest(tickless_v2.replay_occurrences(p_now, s, 'schedule', array[s.once_at])) replayed(id)
    where schedules.id = s.id;
    v_due := v_due || tickless.ms(p_now);
  end if;
  return v_due;
end $$;
