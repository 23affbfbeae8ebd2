-- Writes outcomes (hand-backs among them), advances schedules, and frees what they blocked.
create function tickless_v2.settle_executions(p_now timestamptz, p_outcomes json, p_advances json) returns json
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_outcomes tickless_v2.outcome[] := array(
    select o from json_populate_recordset(null::tickless_v2.outcome, p_outcomes) o);
  v_schedule_ids bigint[] := array(
    select schedule_id from unnest(v_outcomes)
    union select schedule_id from json_to_recordset(p_advances) a(schedule_id bigint));
  v_workflow_ids text[] := tickless_v2.lock_schedules(
    v_schedule_ids, array(select distinct workflow_id from unnest(v_outcomes)));
  v_settled text[];
  v_fenced_out text[] := '{}';
  v_due float8[];
begin
  with settled as (
    update tickless.executions e set
      (status, parked, due_at, finished_at, error, workflow_id, unreported) = (
        select fate.status,
          case when fate.status = 'pending' then o.parked end,
          case when fate.status in ('pending', 'running') and o.parked is null
            then greatest(tickless.at(o.due_at), e.scheduled_for) end,
          case when fate.status not in ('pending', 'running', 'suspended') then tickless.at(o.at) end,
          case when fate.status = 'success' then null
            when fate.status <> o.status then coalesce(o.error, e.error, 'The schedule was stopped.')
            else coalesce(o.error, e.error) end,
          case when fate.status = 'pending' then s.workflow_id else e.workflow_id end,
          fate.status in ('failed', 'missed', 'skipped') and not s.is_alert
        -- P5: a retry or hand-back of a schedule that has stopped meanwhile is cancelled.
        from (select case when o.status = 'pending' and e.stopped then 'cancelled' else o.status end) fate(status)
        join tickless.schedules s on s.id = e.schedule_id),
      attempt = e.attempt - (o.unstarted is true)::integer,
      started_at = case when e.attempt <> 1 then e.started_at when o.unstarted then null
        else coalesce(tickless.at((o.report ->> 'at')::float8), e.started_at) end,
      attempts = case when o.report is null then e.attempts else e.attempts
        || jsonb_build_object(e.attempt, coalesce(e.attempts -> e.attempt::text, '{}') || o.report) end,
      publish_status = case when e.publish_status = 'published' then e.publish_status
        else coalesce(o.publish_status, e.publish_status) end,
      result = coalesce(o.result, e.result), run_url = coalesce(o.run_url, e.run_url),
      -- P2: an edit or a stop that came first has recorded the occurrences after this one itself.
      (missed_count, missed_until) = (
        select case when leads then o.missed_count else 1 end,
          case when leads then tickless.at(o.missed_until) else e.scheduled_for end
        from (select next_execution_id = e.id from tickless.schedules where id = e.schedule_id) pointer(leads)
        where o.missed_count is not null),
      claim_token = null, claimed_by = null
    from unnest(v_outcomes) o
    -- The fence. A drain must still hold its lease; a callback or a cancel must find what it read.
    where e.id = o.id and case when o.claim_token is not null then e.claim_token = o.claim_token
      else e.attempt = o.attempt and e.status = o.from_status end
    returning e.id, e.schedule_id, e.due_at,
      e.status in ('missed', 'skipped') and e.trigger = 'schedule' and not e.replayed as did_not_run
  ), refunded as (
    -- A row that its schedule has moved past while it waited was counted towards max_runs in good faith.
    update tickless.schedules s set run_count = s.run_count - cardinality(array_remove(unrun.ids, s.next_execution_id))
    from (select schedule_id, array_agg(id) as ids from settled where did_not_run group by schedule_id) unrun
    where s.id = unrun.schedule_id and unrun.ids <> array[s.next_execution_id])
  select coalesce(array_agg(id), '{}'), array_agg(distinct tickless.ms(due_at)) filter (where due_at is not null)
    into v_settled, v_due from settled;

  -- A callback or a cancel came first and stands, but the request's own answer still belongs in the history.
  if cardinality(v_settled) < cardinality(v_outcomes) then
    v_fenced_out := array(select id from unnest(v_outcomes) except select unnest(v_settled));
    update tickless.executions e set
      attempts = e.attempts
        || jsonb_build_object(o.attempt, o.report || coalesce(e.attempts -> o.attempt::text, '{}')),
      publish_status = case when e.publish_status = 'published' then e.publish_status else o.publish_status end,
      run_url = coalesce(e.run_url, o.run_url)
    from unnest(v_outcomes) o
    where e.id = o.id and o.id = any(v_fenced_out) and o.claim_token is not null and o.publish_status is not null;
  end if;

  -- The optimistic lock: advance only while the schedule still points at the row that was claimed.
  -- P1: an advance falls with its outcome, or it could pass over a missed run that no row records.
  select v_due || tickless_v2.point_at_occurrences(array_agg(a.schedule_id), array_agg(a.next), array_agg(a.runs))
    into v_due
  from json_to_recordset(p_advances) a(schedule_id bigint, execution_id text, next float8, runs integer)
  where a.execution_id <> all(v_fenced_out) and (
    select s.next_execution_id = a.execution_id
      -- A last run that waits, and may yet be missed or skipped, must not end its schedule.
      and not (coalesce(s.run_count + 1 >= s.max_runs, false) and (s.expires_after_secs is not null or s.overlap = 'skip')
        and (select parked is not null from tickless.executions where id = a.execution_id))
    from tickless.schedules s where s.id = a.schedule_id);

  perform tickless_v2.finish_schedules(p_now, v_schedule_ids);
  if tickless_v2.unpark(v_workflow_ids, v_schedule_ids) then
    v_due := v_due || tickless.ms(p_now);
  end if;
  return json_build_object('settled', cardinality(v_settled), 'due', v_due);
end $$;
