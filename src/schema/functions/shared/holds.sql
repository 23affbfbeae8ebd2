-- A schedule's pause holds all its open executions, whatever they wait for, and its resume lets them go on. A pending
-- one is parked as 'paused', so it costs no claim and no wake, and stands in no queue. One that is under way is only
-- marked as stopped, and write_outcomes parks it if it becomes pending again. A run that is asked for during the pause
-- is not held, unless a further pause or a snooze follows it (P5). The caller must hold the schedules' locks.

create function FUNCTION_SET.hold_executions(p_schedule_ids bigint[]) returns void language plpgsql as $$
begin
  -- The update waits for a claim in progress, and then acts on the row as that claim left it. A pending row that has a
  -- lease loses it, and its due_at is only the end of that lease.
  update tickless.executions set
    stopped = true,
    held_due_at = case when parked = 'paused' then held_due_at
      when status = 'pending' and claim_token is null then coalesce(due_at, ready_at) else ready_at end,
    parked = case when status = 'pending' then 'paused' end,
    gate = case when status <> 'pending' then gate end,
    due_at = case when status <> 'pending' then due_at end,
    claim_token = case when status <> 'pending' then claim_token end
  where schedule_id = any(p_schedule_ids) and finished_at is null;
end $$;

-- Each held execution becomes due when it would have been without the pause, and then passes overlap and the limits
-- anew. Returns the times to arm.
create function FUNCTION_SET.release_held_executions(p_now timestamptz, p_schedule_id bigint) returns float8[]
language plpgsql as $$
declare
  v_due float8[];
begin
  with released as (
    update tickless.executions set
      stopped = false, held_due_at = null, parked = null,
      due_at = case when parked = 'paused' then held_due_at else due_at end
    where schedule_id = p_schedule_id and finished_at is null and stopped
    returning status, due_at)
  select array_agg(distinct tickless.ms(greatest(due_at, p_now))) into v_due from released where status = 'pending';
  return coalesce(v_due, '{}');
end $$;

-- Returns whether a paused one-off already has its run, so that the resume must not add another. It has if the pause
-- has held its run, or the snooze that replaces that run, even if that execution has ended since. It also has if an
-- edit with if_past "skip" has recorded the run as missed, because that caller was told that it will not fire (P9).
create function FUNCTION_SET.has_its_run(s tickless.schedules) returns boolean language plpgsql stable as $$
begin
  return exists (
    select from tickless.executions
    where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual'
      and (held_due_at is not null or status = 'missed') is true
    union all select from tickless.executions
    where id = s.snooze_execution_id and (held_due_at is not null and scheduled_for >= s.once_at) is true);
end $$;
