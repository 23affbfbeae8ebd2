-- A snooze puts a schedule off, and runs it once at a later time. That run is stored as a manual one, because it must
-- not count towards max_runs, and it may fall on the same second as an occurrence.

-- Replaces any earlier snooze with one that runs at p_until. A paused schedule stays paused, and holds the
-- snooze. Returns the times to arm.
create function FUNCTION_SET.snooze_schedule(
  p_now timestamptz, p_id bigint, p_revision integer, p_until timestamptz
) returns float8[] language plpgsql as $$
declare
  s tickless.schedules := FUNCTION_SET.lock_unchanged_schedule(p_id, p_revision);
  v_id text;
  v_due float8[];
begin
  perform tickless.expect(not FUNCTION_SET.is_in_sequence(s.id), 'the run');
  perform FUNCTION_SET.outdate_begun_runs(s);
  perform FUNCTION_SET.drop_snooze(s);
  insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
    scheduled_for, ready_at, due_at)
  values (s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, 'manual', s.priority, p_until, p_until, p_until)
  returning id into v_id;
  update tickless.schedules set
    snooze_execution_id = v_id, state = case state when 'paused' then state else 'active' end,
    finished_at = null, updated_at = p_now, revision = revision + 1
  where id = s.id;
  if s.state = 'paused' then
    perform FUNCTION_SET.hold_executions(array[s.id]);
  end if;
  -- The next execution may be waiting for the end of the earlier snooze. It would be late if the new one ends sooner.
  update tickless.executions set due_at = greatest(p_until, ready_at)
  where id = s.next_execution_id and status = 'pending' and attempt = 0 and claim_token is null
    and due_at > greatest(p_until, ready_at);
  v_due := tickless.ms(p_until) || FUNCTION_SET.cancel_replaced_runs(p_now, array[s.id]);
  return case when FUNCTION_SET.unpark_for_overlap(array[s.id]) then v_due || tickless.ms(p_now) else v_due end;
end $$;

-- Withdraws a snooze whose run has not begun. p_passed is PassedOccurrences in store/schedules/exceptions.ts, or null if
-- the next execution is still ahead. Returns the times to arm.
create function FUNCTION_SET.unsnooze_schedule(p_now timestamptz, p_id bigint, p_revision integer, p_passed jsonb)
returns float8[] language plpgsql as $$
declare
  s tickless.schedules := FUNCTION_SET.lock_unchanged_schedule(p_id, p_revision);
  v_due float8[] := '{}';
begin
  -- A drain that has claimed either row has read the snooze, and would act on it after this call has answered (P9).
  perform from tickless.executions where id in (s.next_execution_id, s.snooze_execution_id) order by id for update;
  perform tickless.expect(not exists (select from tickless.executions
    where id in (s.next_execution_id, s.snooze_execution_id) and (attempt > 0 or claim_token is not null)), 'the snooze');
  perform FUNCTION_SET.drop_snooze(s);

  if p_passed is null then
    -- The next execution may have been put off to the end of the snooze since the caller's read.
    with released as (
      update tickless.executions set due_at = greatest(p_now, ready_at)
      where id = s.next_execution_id and due_at > greatest(p_now, ready_at) returning due_at)
    select array(select tickless.ms(due_at) from released) into v_due;
  else
    -- Without this, the occurrences that the snooze has already replaced would count as overdue, and be caught up.
    update tickless.executions set
      status = 'skipped', intended = true, due_at = null, parked = null, gate = null, finished_at = p_now,
      error = 'A snooze stood in for it, and was undone later.',
      missed_count = (p_passed ->> 'count')::integer, missed_until = tickless.at((p_passed ->> 'last')::float8)
    where id = s.next_execution_id and scheduled_for = tickless.at((p_passed ->> 'first')::float8);
    perform tickless.expect(found, 'the next execution');
    v_due := FUNCTION_SET.point_at_occurrences(array[s.id], array[(p_passed ->> 'next')::float8], array[0]);
  end if;
  update tickless.schedules set updated_at = p_now, revision = revision + 1 where id = s.id;
  perform FUNCTION_SET.finish_schedules(p_now, array[s.id]);
  return case when FUNCTION_SET.unpark_for_overlap(array[s.id]) then v_due || tickless.ms(p_now) else v_due end;
end $$;

-- Marks as outdated the runs that a snooze replaces and that have begun, or their retries would arrive as well as the
-- snooze's run (shared/moved-timers.sql). Occurrences that have not begun are left for the drain to skip. Triggered
-- runs go on, and so do a recurring schedule's backfills and retries on request, because someone asked for each of
-- them.
create function FUNCTION_SET.outdate_begun_runs(s tickless.schedules) returns void language plpgsql as $$
begin
  -- This waits for a claim in progress, so the update sees the attempt that it has begun. Any later claim sees the
  -- snooze.
  perform from tickless.executions where schedule_id = s.id and finished_at is null for update;
  update tickless.executions set is_outdated = true
  where schedule_id = s.id and finished_at is null and ((attempt > 0 or replayed)
    -- A recurring schedule's sequence goes on, since the snooze's run would not do its remaining steps.
    and (step_bytes is null or s.once_at is not null) and (id = s.snooze_execution_id
    or trigger = 'schedule' and not replayed or trigger <> 'manual' and scheduled_for = s.once_at)) is true;
end $$;

-- Detaches a schedule's snooze, and deletes its run unless that has begun. The caller must hold the schedule's lock.
create function FUNCTION_SET.drop_snooze(s tickless.schedules) returns void language plpgsql as $$
begin
  if s.snooze_execution_id is null then
    return;
  end if;
  delete from tickless.executions where id = s.snooze_execution_id and status = 'pending' and attempt = 0;
  update tickless.schedules set snooze_execution_id = null where id = s.id;
end $$;

-- Returns the time of a snooze's run, or null if the run was cancelled before it started.
create function FUNCTION_SET.snoozed_until(p_snooze_execution_id text) returns float8
language plpgsql stable strict as $$
begin
  return (select tickless.ms(scheduled_for) from tickless.executions
    where id = p_snooze_execution_id collate "C" and (status <> 'cancelled' or attempt > 0));
end $$;
