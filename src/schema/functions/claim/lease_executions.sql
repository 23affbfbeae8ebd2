-- Leases the candidates under the claim's token, and describes them as ClaimedExecution in store/executions/claim.ts.
create function tickless_v2.lease_executions(r tickless_v2.claim_request, p_candidates tickless_v2.candidate[])
returns json[] language plpgsql as $$
declare
  v_now timestamptz := tickless.at(r.now);
  v_rows json[];
begin
  with leased as (
    update tickless.executions e set
      claim_token = r.token, claimed_by = r.drain_id,
      due_at = v_now + make_interval(secs => 15 + case when c.claimed_for = 'deliver' then c.timeout_secs else 0 end),
      status = case when c.claimed_for = 'deliver' then 'running' else e.status end,
      attempt = e.attempt + (c.claimed_for = 'deliver')::integer,
      started_at = coalesce(e.started_at, case when c.claimed_for = 'deliver' then v_now end)
    from unnest(p_candidates) with ordinality c
    where e.id = c.id
    returning e.id, e.schedule_id, e.workflow_id, e.trigger, e.scheduled_for, e.ready_at, e.attempt, e.replayed,
      e.earlier_attempts + e.snoozes as earlier_attempts, e.attempts -> e.attempt::text is not null as was_heard,
      e.content, e.traceparent, c.claimed_for, c.gate, c.send_at, c.ordinality as place)
  select array_agg(to_json(claimed) order by e.place) into v_rows
  from leased e
  join tickless.schedules s on s.id = e.schedule_id,
  lateral (
    select e.id, e.claimed_for, e.gate, e.send_at, e.schedule_id, e.workflow_id, e.trigger, e.traceparent,
      tickless.ms(e.scheduled_for) as scheduled_for, tickless.ms(e.ready_at) as ready_at, e.attempt,
      e.earlier_attempts, e.replayed, e.was_heard, s.next_execution_id is not distinct from e.id as is_next,
      s.snooze_execution_id is not distinct from e.id as is_snooze, s.skips,
      case when s.snooze_execution_id is not null then tickless_v2.snoozed_until(s.snooze_execution_id) end as snoozed_until,
      s.calendar, s.is_alert, s.key, s.label, s.tenant_id, s.workspace_id, s.user_id, s.max_retries,
      s.retry_delay_secs, s.catch_up, s.expires_after_secs,
      case when e.claimed_for = 'deliver' then coalesce(e.content, s.content) end as content) claimed;
  return v_rows;
end $$;
