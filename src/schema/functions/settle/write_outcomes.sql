-- Answers the ids that passed the fence; of those, the ones that succeeded and the ones that ended unstarted; and the
-- new due times.
create function tickless_v2.write_outcomes(
  p_outcomes tickless_v2.outcome[], out settled text[], out succeeded text[], out unstarted text[], out due float8[]
) language plpgsql as $$
begin
  with written as (
    update tickless.executions e set
      (status, parked, gate, due_at, finished_at, error) = (
        select final.status,
          case when final.status = 'pending' then o.parked end, case when final.status = 'pending' then o.gate end,
          case when final.status in ('pending', 'running') and o.parked is null
            then greatest(tickless.at(o.due_at), e.scheduled_for) end,
          case when final.status not in ('pending', 'running', 'suspended') then tickless.at(o.at) end,
          case when final.status <> o.status then coalesce(o.error, e.error, 'The schedule was stopped.')
            when o.status <> 'success' and o.snoozed is not true then coalesce(o.error, e.error) end
        -- P5: a retry or hand-back of a schedule that has stopped meanwhile is cancelled.
        from (select case when o.status = 'pending' and e.stopped then 'cancelled' else o.status end) final(status)),
      workflow_id = case when o.status = 'pending' and not e.stopped
        then (select workflow_id from tickless.schedules where id = e.schedule_id) else e.workflow_id end,
      unreported = case when o.status in ('failed', 'missed', 'skipped') and o.quiet is not true
        then (select not is_alert from tickless.schedules where id = e.schedule_id) else false end,
      intended = o.quiet is true and o.status = 'skipped',
      attempt = e.attempt - (o.unstarted is true)::integer, snoozes = e.snoozes + (o.snoozed is true)::integer,
      started_at = case when e.attempt <> 1 then e.started_at when o.unstarted then null
        else coalesce(tickless.at((o.report ->> 'at')::float8), e.started_at) end,
      attempts = tickless_v2.add_report(e.attempts, e.attempt, o.report),
      publish_status = case when e.publish_status = 'published' then e.publish_status
        else coalesce(o.publish_status, e.publish_status) end,
      result = coalesce(o.result, e.result), run_url = coalesce(o.run_url, e.run_url),
      -- P2: an edit or a stop that came first has recorded the occurrences after this one itself.
      (missed_count, missed_until) = (
        select case when next_execution_id = e.id then o.missed_count else 1 end,
          case when next_execution_id = e.id then tickless.at(o.missed_until) else e.scheduled_for end
        from tickless.schedules where id = e.schedule_id and o.missed_count is not null),
      claim_token = null, claimed_by = null
    from unnest(p_outcomes) o
    -- The fence. A drain must still hold its lease; a callback or a cancel must find what it read.
    where e.id = o.id and case when o.claim_token is not null then e.claim_token = o.claim_token
      else e.attempt = o.attempt and e.status = o.from_status end
    returning e.id, e.status, e.due_at, e.attempt = 0 and e.finished_at is not null as ended_unstarted)
  select coalesce(array_agg(id), '{}'), array_agg(id) filter (where status = 'success'),
    array_agg(id) filter (where ended_unstarted),
    coalesce(array_agg(distinct tickless.ms(due_at)) filter (where due_at is not null), '{}')
  into settled, succeeded, unstarted, due from written;
end $$;
