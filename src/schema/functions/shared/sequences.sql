-- A sequence is one execution whose consumer stores steps as it goes. A sleep is a snooze, and a wait is a snooze to
-- its timeout that a signal brings forward. Waking a sequence too soon is harmless, since only its steps say whether a
-- sleep is over.
--
-- A sleep or a wait is `waiting` until it is `done`, or for a wait `timed_out`. A run that has thrown is `retrying`
-- until it is `done`, or `failed` for good. A step that is `retrying` does not count as stored.
--
-- Storing a step, sending a signal and settling all lock the schedule and then the execution, so none of them can miss
-- what another wrote. The claim holds the execution's lock too.

-- Returns StoredStep in contract/steps.ts. It is joined as text, because the result need not be valid as jsonb.
create function FUNCTION_SET.step_json(t tickless.steps) returns text language plpgsql stable as $$
begin
  return concat('{"name":', to_json(t.name), ',"count":', t.count, ',"kind":"', t.kind, '","status":"', t.status, '"',
    ',"result":' || t.result, ',"error":' || to_json(t.error), '}');
end $$;

-- Lists the stored steps in the order in which they ended, so that a replay can hand them to the code in that order.
create function FUNCTION_SET.stored_steps(p_execution_id text) returns text language plpgsql stable as $$
begin
  return (
    select concat('[', string_agg(FUNCTION_SET.step_json(t), ',' order by finished_at, position), ']')
    from tickless.steps t where execution_id = p_execution_id collate "C" and status <> 'retrying');
end $$;

-- A webhook carries the steps only up to this size, which keeps a claim small. The consumer fetches a longer list.
create function FUNCTION_SET.carried_step_bytes(p_step_bytes integer) returns integer language sql immutable
  return case when p_step_bytes <= 65536 then p_step_bytes else 0 end;

-- Ends the sleeps and waits whose time has come, and returns the steps for a webhook: a JSON list, or JSON's null if
-- that is too long. A wait that has a signal stays open. Only the consumer takes a signal, or a wait that a deploy has
-- removed from the code would take it from the wait that replaced it.
create function FUNCTION_SET.wake_sequence(p_now timestamptz, p_execution_id text, p_step_bytes integer) returns text
language plpgsql as $$
begin
  update tickless.steps t set status = case kind when 'sleep' then 'done' else 'timed_out' end, finished_at = until
  where execution_id = p_execution_id collate "C" and status = 'waiting' and until <= p_now
    and FUNCTION_SET.signal_for(t) is null;
  return case when FUNCTION_SET.carried_step_bytes(p_step_bytes) = p_step_bytes
    then FUNCTION_SET.stored_steps(p_execution_id) else 'null' end;
end $$;

-- Returns the id of the oldest signal that a step could take.
create function FUNCTION_SET.signal_for(t tickless.steps) returns bigint language plpgsql stable as $$
begin
  return (
    select id from tickless.signals where execution_id = t.execution_id and name = any(t.signals) order by id limit 1);
end $$;

-- Returns the sleeps and waits at which an attempt has stopped. Any other open one is no longer in the code's way.
create function FUNCTION_SET.awaited_steps(p_execution_id text, p_attempt integer) returns setof tickless.steps
language plpgsql stable as $$
begin
  return query select * from tickless.steps
    where execution_id = p_execution_id collate "C" and status = 'waiting' and attempt = p_attempt;
end $$;

-- Corrects the outcomes that depend on steps, which the drain has not seen. The caller must hold the schedules' locks.
create function FUNCTION_SET.follow_steps(p_outcomes FUNCTION_SET.outcome[]) returns FUNCTION_SET.outcome[]
language plpgsql as $$
declare
  v_followed FUNCTION_SET.outcome[] := '{}';
  o FUNCTION_SET.outcome;
begin
  foreach o in array p_outcomes loop
    if o.waiting and not exists (
      select from tickless.steps where execution_id = o.id and attempt = o.attempt and kind <> 'run'
    ) then
      -- Nothing says when to go on, so the same webhook would get the same answer every second, for ever.
      o.status := 'failed';
      o.snoozed := false;
      o.error := 'The consumer answered "waiting", but posted no sleep or wait in this attempt. Post it first, even if it is stored already.';
      o.report := o.report - 'snoozed' || jsonb_build_object('error', o.error);
    elsif o.waiting then
      -- A signal may have come since the wait was stored, while the attempt was still running.
      select coalesce(min(case when FUNCTION_SET.signal_for(t) is null then tickless.ms(until) else o.at end), o.due_at)
        into o.due_at from FUNCTION_SET.awaited_steps(o.id, o.attempt) t;
    elsif o.afresh is not null and (
      select step_bytes is not null and attempt - earlier_attempts - snoozes = 1 from tickless.executions where id = o.id
    ) then
      -- The attempt has stored a step, so its failure is the first of the following step.
      o.status := 'pending';
      o.error := o.report ->> 'error';
      o.due_at := o.afresh ->> 'due_at';
      o.report := o.report || (o.afresh - 'due_at');
    end if;
    v_followed := v_followed || o;
  end loop;
  return v_followed;
end $$;

-- Makes a sleeping sequence due, or due at its resume if a pause holds it. Returns the times to arm. One that is
-- running is left to follow_steps, and one that awaits a retry keeps its backoff.
create function FUNCTION_SET.bring_forward(p_now timestamptz, p_execution_id text) returns float8[]
language plpgsql as $$
begin
  update tickless.executions set
    due_at = case when parked is null then least(due_at, p_now) end,
    held_due_at = case when parked = 'paused' then least(held_due_at, p_now) else held_due_at end
  where id = p_execution_id collate "C" and (status = 'pending' and claim_token is null and error is null) is true;
  return array(select tickless.ms(p_now) where found);
end $$;

-- Returns the execution that is a one-off's run: the one for its time, or the snooze that replaces it.
create function FUNCTION_SET.run_of_one_off(s tickless.schedules) returns text language plpgsql stable as $$
begin
  return case when s.once_at is not null then coalesce(
    (select id from tickless.executions
      where id = s.snooze_execution_id and (scheduled_for >= s.once_at and (status <> 'cancelled' or attempt > 0)) is true),
    (select id from tickless.executions where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual'))
  end;
end $$;

-- Returns whether a schedule is a one-off whose run is still open and has stored a step.
create function FUNCTION_SET.is_in_sequence(p_schedule_id bigint) returns boolean language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  return (
    select true from tickless.executions
    where schedule_id = p_schedule_id and finished_at is null and case when step_bytes is not null
      then id = (select FUNCTION_SET.run_of_one_off(s) from tickless.schedules s where s.id = p_schedule_id) end
    limit 1) is true;
end $$;

-- Prepares sequences that are retried on request. The steps that ended one run again. A failure that the code caught
-- and went on from stays, or the code could take another branch than the one whose steps it has stored. A step that
-- ran beside the failed one may be stored after it too, but the code had been told of no further failure when it began.
create function FUNCTION_SET.reopen_sequences(p_now timestamptz, p_ids text[]) returns void language plpgsql as $$
declare
  e tickless.executions;
begin
  for e in
    select * from tickless.executions
    where id = any(p_ids) and (step_bytes is not null and status in ('failed', 'cancelled')) is true
  loop
    update tickless.steps t set status = 'retrying', finished_at = null
    where execution_id = e.id and status = 'failed' and e.status = 'failed' and not exists (
      -- If the run's error names the step, the code has only cleaned up after it, and then thrown its error again.
      select from tickless.steps later where later.execution_id = e.id and later.position > t.position
        and (later.failures_before <= t.failures_before) is not true
        and (later.name = t.name or strpos(e.error, concat('Step ', to_json(t.name), ' failed')) = 0));
    perform FUNCTION_SET.revive_one_off(p_now, e.schedule_id, e.id);
  end loop;
end $$;

-- A one-off fails with its run, and stays failed during a retry on request. A sequence's retry may last for months, so
-- this makes the one-off live again, or it could be neither cancelled nor paused. If another schedule has taken its key
-- meanwhile, that one keeps the key.
create function FUNCTION_SET.revive_one_off(p_now timestamptz, p_schedule_id bigint, p_execution_id text) returns void
language plpgsql as $$
begin
  update tickless.schedules s set
    state = 'active', finished_at = null, updated_at = p_now, revision = revision + 1,
    key = case when not exists (
      select from tickless.schedules holder
      where holder.key = s.key and holder.finished_at is null
        and coalesce(holder.tenant_id, '') = coalesce(s.tenant_id, '')
        and coalesce(holder.workspace_id, '') = coalesce(s.workspace_id, '')
        and coalesce(holder.user_id, '') = coalesce(s.user_id, '')) then key end
  where id = p_schedule_id and case when state = 'failed' then FUNCTION_SET.run_of_one_off(s) = p_execution_id end;
end $$;
