-- The settle writes what became of a batch of executions, after a claim, an answer, a callback or a cancel. In the same
-- transaction it advances their schedules, finishes those with nothing left, and releases the executions that were
-- parked behind them.

-- FencedOutcome in store/executions/settle.ts says what each member means.
create type FUNCTION_SET.outcome as (
  id text collate "C", schedule_id bigint, workflow_id text, attempt integer, claim_token text, from_status text,
  status text, at float8, due_at float8, parked text, gate text, send_at float8, unstarted boolean,
  snoozed boolean, quiet boolean, waiting boolean, afresh jsonb,
  publish_status text, report jsonb, result text, error text, run_url text, missed_count integer, missed_until float8
);

-- Advance in store/executions/settle.ts says what each member means.
create type FUNCTION_SET.advance as (
  schedule_id bigint, execution_id text collate "C", next float8, runs integer, pause_reason text
);

-- Returns Settled in store/executions/settle.ts. Handing back an execution that did not start is an outcome too.
create function FUNCTION_SET.settle_executions(p_now timestamptz, p_outcomes json, p_advances json) returns json
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_outcomes FUNCTION_SET.outcome[] := array(
    select o from json_populate_recordset(null::FUNCTION_SET.outcome, p_outcomes) o);
  v_advances FUNCTION_SET.advance[] := array(
    select a from json_populate_recordset(null::FUNCTION_SET.advance, p_advances) a);
  v_schedule_ids bigint[] := array(
    select schedule_id from unnest(v_outcomes) union select schedule_id from unnest(v_advances));
  v_workflow_ids text[] := FUNCTION_SET.lock_schedules(
    v_schedule_ids, array(select distinct workflow_id from unnest(v_outcomes)));
  v_written record := FUNCTION_SET.write_outcomes(
    case when exists (select from unnest(v_outcomes) where waiting or afresh is not null)
      then FUNCTION_SET.follow_steps(v_outcomes) else v_outcomes end);
  v_due float8[] := v_written.due;
  v_refused text[] := '{}';
  v_completed bigint[];
  v_has_gates boolean;
begin
  if cardinality(v_written.settled) < cardinality(v_outcomes) then
    v_refused := array(select id from unnest(v_outcomes) except select unnest(v_written.settled));
    perform FUNCTION_SET.record_late_answers(array(select o from unnest(v_outcomes) o where o.id = any(v_refused)));
    -- When an outcome is refused, its advance is dropped too. Otherwise the schedule could move past missed occurrences
    -- that only the refused outcome would have recorded (P1).
    v_advances := array(select a from unnest(v_advances) a where a.execution_id <> all(v_refused));
  end if;

  v_due := v_due || FUNCTION_SET.refund_runs(v_written.unstarted);
  v_completed := FUNCTION_SET.complete_one_offs(p_now, v_advances, v_written.succeeded);
  if cardinality(v_completed) < cardinality(v_schedule_ids) then
    v_due := v_due || FUNCTION_SET.advance_schedules(p_now, v_advances);
    v_schedule_ids := array(select unnest(v_schedule_ids) except select unnest(v_completed));
    v_due := v_due || FUNCTION_SET.cancel_replaced_runs(p_now, v_schedule_ids);
    perform FUNCTION_SET.finish_schedules(p_now, v_schedule_ids);
  end if;

  if FUNCTION_SET.unpark(v_workflow_ids, v_schedule_ids) then
    v_due := v_due || tickless.ms(p_now);
  end if;
  v_has_gates := exists (select from unnest(v_outcomes) where gate is not null) or exists (
    select from tickless.workflows
    where id = any(v_workflow_ids) and (max_concurrency is not null or limits is not null));
  if v_has_gates and FUNCTION_SET.settle_gates(
    p_now, array(select o from unnest(v_outcomes) o where o.id <> all(v_refused))
  ) then
    v_due := v_due || tickless.ms(p_now);
  end if;
  return json_build_object('settled', cardinality(v_written.settled), 'due', v_due,
    'is_any_due', (select min(due_at) from tickless.executions where finished_at is null) <= p_now is true);
end $$;

-- Writes the outcomes that pass their fence. Returns their ids, those among them that succeeded, those that ended
-- without ever starting, and the new due times.
create function FUNCTION_SET.write_outcomes(
  p_outcomes FUNCTION_SET.outcome[], out settled text[], out succeeded text[], out unstarted text[], out due float8[]
) language plpgsql as $$
begin
  with written as (
    update tickless.executions e set
      (status, parked, gate, due_at, held_due_at, finished_at, error) = (
        select final.status,
          case when is_held then 'paused' when final.status = 'pending' then o.parked end,
          case when final.status = 'pending' and not is_held then o.gate end,
          case when final.status in ('pending', 'running') and not is_held then next_due_at end,
          case when is_held then coalesce(next_due_at, e.ready_at) else e.held_due_at end,
          case when final.status not in ('pending', 'running', 'suspended') then tickless.at(o.at) end,
          case when final.status <> o.status then coalesce(o.error, e.error, 'The schedule was stopped.')
            when o.status <> 'success' and o.snoozed is not true then coalesce(o.error, e.error) end
        -- If the schedule has stopped meanwhile, a retry or a hand-back must not be claimed again (P5). A pause holds
        -- it, and any other stop cancels it.
        from (
          select case when o.status = 'pending' and e.stopped
              then (select state = 'paused' from tickless.schedules where id = e.schedule_id) else false end,
            case when o.parked is null then greatest(tickless.at(o.due_at), e.scheduled_for) end
        ) waiting(is_held, next_due_at), lateral (
          select case when o.status = 'pending' and e.stopped and not is_held then 'cancelled' else o.status end
        ) final(status)),
      workflow_id = case when o.status = 'pending'
        then (select workflow_id from tickless.schedules where id = e.schedule_id) else e.workflow_id end,
      unreported = case when o.status in ('failed', 'missed', 'skipped') and o.quiet is not true
        then (select not is_alert from tickless.schedules where id = e.schedule_id) else false end,
      intended = o.quiet is true and o.status = 'skipped',
      attempt = e.attempt - (o.unstarted is true)::integer, snoozes = e.snoozes + (o.snoozed is true)::integer,
      started_at = case when e.attempt <> 1 then e.started_at when o.unstarted then null
        else coalesce(tickless.at((o.report ->> 'at')::float8), e.started_at) end,
      attempts = FUNCTION_SET.add_report(e.attempts, e.attempt, o.report),
      publish_status = case when e.publish_status = 'published' then e.publish_status
        else coalesce(o.publish_status, e.publish_status) end,
      result = coalesce(o.result, e.result), run_url = coalesce(o.run_url, e.run_url),
      -- If the schedule no longer points at this row, an edit or a stop has already recorded the occurrences after it.
      -- The row then stands for itself alone, or those occurrences would be on record twice (P2).
      (missed_count, missed_until) = (
        select case when next_execution_id = e.id then o.missed_count else 1 end,
          case when next_execution_id = e.id then tickless.at(o.missed_until) else e.scheduled_for end
        from tickless.schedules where id = e.schedule_id and o.missed_count is not null),
      claim_token = null, claimed_by = null
    from unnest(p_outcomes) o
    -- This condition is the fence, which keeps an older outcome from overwriting a newer one. A drain must still hold
    -- its lease. A callback or a cancel must find the attempt and the status that it read.
    where e.id = o.id and case when o.claim_token is not null then e.claim_token = o.claim_token
      else e.attempt = o.attempt and e.status = o.from_status end
    returning e.id, e.status, e.due_at, e.attempt = 0 and e.finished_at is not null as ended_unstarted)
  select coalesce(array_agg(id), '{}'), array_agg(id) filter (where status = 'success'),
    array_agg(id) filter (where ended_unstarted),
    coalesce(array_agg(distinct tickless.ms(due_at)) filter (where due_at is not null), '{}')
  into settled, succeeded, unstarted, due from written;
end $$;

-- Merges a report into an execution's record of attempts. A consumer can snooze a run without end, so a snoozed attempt
-- is dropped once it is twenty attempts old. Otherwise the record would grow without bound.
create function FUNCTION_SET.add_report(p_attempts jsonb, p_attempt integer, p_report jsonb) returns jsonb
language sql stable
  return case when p_report is null then p_attempts else
    case when p_attempts -> (p_attempt - 20)::text ? 'snoozed' then p_attempts - (p_attempt - 20)::text
    else p_attempts end
    || jsonb_build_object(p_attempt, coalesce(p_attempts -> p_attempt::text, '{}') || p_report) end;

-- Records the answers whose outcomes were refused by the fence. The callback or the cancel that came first decides the
-- status, but the answer to the request still belongs in the history.
create function FUNCTION_SET.record_late_answers(p_outcomes FUNCTION_SET.outcome[]) returns void language plpgsql as $$
begin
  update tickless.executions e set
    attempts = e.attempts || jsonb_build_object(o.attempt, o.report || coalesce(e.attempts -> o.attempt::text, '{}')),
    publish_status = case when e.publish_status = 'published' then e.publish_status else o.publish_status end,
    run_url = coalesce(e.run_url, o.run_url)
  from unnest(p_outcomes) o
  where e.id = o.id and o.claim_token is not null and o.publish_status is not null;
end $$;

-- Completes the one-offs that have succeeded and have nothing else open, and returns their ids. This is a shortcut for
-- the commonest case: it updates the schedule once, where advance_schedules and finish_schedules would do so twice.
create function FUNCTION_SET.complete_one_offs(p_now timestamptz, p_advances FUNCTION_SET.advance[], p_succeeded text[])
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
      where next is null and pause_reason is null and execution_id in (select unnest(p_succeeded)) is true offset 0) a
    where s.id = a.schedule_id and (s.next_execution_id = a.execution_id and s.once_at is not null) is true
      and (select true from tickless.executions where schedule_id = s.id and finished_at is null limit 1) is null
    returning s.id)
  select coalesce(array_agg(id), '{}') into v_ids from completed;
  return v_ids;
end $$;

-- Moves each schedule on to its following occurrence, but only if it still points at the execution that was claimed. So
-- an advance can safely be sent twice, and cannot undo an edit or a stop that came first. The caller must hold the
-- schedules' locks. Returns the new due times.
create function FUNCTION_SET.advance_schedules(p_now timestamptz, p_advances FUNCTION_SET.advance[]) returns float8[]
language plpgsql as $$
declare
  v_due float8[];
  v_paused bigint[];
  v_pause record;
begin
  select FUNCTION_SET.point_at_occurrences(array_agg(a.schedule_id), array_agg(a.next), array_agg(a.runs)),
    array_agg(a.schedule_id) filter (where a.pause_reason is not null)
  into v_due, v_paused
  from unnest(p_advances) a
  where (select next_execution_id = a.execution_id from tickless.schedules where id = a.schedule_id);
  -- A schedule whose next occurrence could not be worked out is paused. Otherwise it would look as if it had no more
  -- occurrences, and be completed (P10).
  if v_paused is not null then
    for v_pause in
      select pause_reason, array_agg(schedule_id) as ids from unnest(p_advances)
      where schedule_id = any(v_paused) and pause_reason is not null group by pause_reason
    loop
      update tickless.schedules set
        state = 'paused', paused_until = null, pause_reason = v_pause.pause_reason, has_own_pause = true,
        updated_at = p_now, revision = revision + 1
      where id = any(v_pause.ids);
      perform FUNCTION_SET.record_events(p_now, v_pause.ids, 'pause',
        jsonb_build_object('reason', v_pause.pause_reason));
    end loop;
    perform FUNCTION_SET.hold_executions(v_paused);
  end if;
  return v_due;
end $$;
