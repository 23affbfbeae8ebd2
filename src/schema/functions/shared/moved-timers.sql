-- When a one-off is given another time, its consumer must never get the old run after the new one. So the move cancels
-- an old run that is waiting. One that is under way or already due is marked as outdated instead: it may be retried
-- until the newer run begins, because a handler that sets its own next time and then fails still needs its retry. A
-- snooze marks the runs that it replaces as outdated too (snooze_schedule.sql).

-- Marks a one-off's open runs as outdated when it is moved, and cancels those that are waiting. The caller must hold
-- the schedule's lock.
create function FUNCTION_SET.outdate_runs(p_now timestamptz, previous tickless.schedules) returns void
language plpgsql as $$
begin
  -- This also locks the runs, so no claim can start one between this statement and the next.
  update tickless.executions set is_outdated = true
  where schedule_id = previous.id and finished_at is null and (is_outdated or id = previous.snooze_execution_id
    or trigger = 'schedule' and scheduled_for = previous.once_at) is true;
  -- A first attempt that jitter, a limit or a pause is holding back is cancelled too, or the one-off would fire at both
  -- times.
  perform FUNCTION_SET.cancel_outdated(p_now, array(
    select id from tickless.executions where schedule_id = previous.id and finished_at is null
      and (is_outdated and (attempt > earlier_attempts or parked is not null or ready_at > p_now)) is true));
end $$;

-- Returns whether a newer run has replaced an outdated one. A retry gives way as soon as the newer run is due, since
-- the two could otherwise be sent side by side and arrive in either order. It gives way to a snooze at once, because
-- nothing is to arrive before that.
create function FUNCTION_SET.is_replaced(p_now timestamptz, e tickless.executions) returns boolean
language plpgsql as $$
declare
  s tickless.schedules;
begin
  select * into s from tickless.schedules where id = e.schedule_id;
  -- Only an outcome advances a schedule, so it would never go on if the run that it points at were cancelled here.
  if e.id = s.next_execution_id then
    return false;
  end if;
  -- A sequence could go on for months, so it ends at its next stop rather than when the newer run begins.
  if e.step_bytes is not null then
    return true;
  end if;
  return (
    select true from tickless.executions newer
    where schedule_id = s.id and scheduled_for >= least(e.scheduled_for, s.once_at) and (id <> e.id
      and (trigger = 'schedule' or id = s.snooze_execution_id)
      -- A one-off may be moved into the past, so a later scheduled_for alone does not make a run the newer one.
      and (scheduled_for = s.once_at or scheduled_for > e.scheduled_for and ready_at >= e.ready_at)
      and (attempt > 0 or status = 'pending' and (e.attempt > e.earlier_attempts and ready_at <= p_now
        or id = s.snooze_execution_id and (e.attempt > 0 or e.replayed)))) is true
    order by scheduled_for limit 1) is true;
end $$;

-- Cancels the waiting runs of these schedules that a newer run has replaced, and returns the new due times. The claim
-- would never send them, but they would stay pending until their next attempt, and keep their schedules from finishing.
create function FUNCTION_SET.cancel_replaced_runs(p_now timestamptz, p_schedule_ids bigint[]) returns float8[]
language plpgsql as $$
declare
  v_ids text[] := array(
    select id from tickless.executions e where schedule_id = any(p_schedule_ids) and finished_at is null
      and case when is_outdated then FUNCTION_SET.is_replaced(p_now, e) end);
begin
  return case when v_ids = '{}' then '{}' else FUNCTION_SET.cancel_outdated(p_now, v_ids) end;
end $$;

-- Cancels those of the outdated runs that are pending, and returns the new due times.
create function FUNCTION_SET.cancel_outdated(p_now timestamptz, p_ids text[]) returns float8[] language plpgsql as $$
begin
  return FUNCTION_SET.refund_runs(FUNCTION_SET.cancel_pending(p_now, p_ids, 'The schedule was given another time.'));
end $$;
