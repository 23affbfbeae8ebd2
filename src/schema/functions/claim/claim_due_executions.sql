-- Leases due rows, and gives each a verdict. Only 'deliver' spends an attempt; settle carries out the others.
create function tickless_v2.claim_due_executions(
  p_now timestamptz, p_token text, p_drain text, p_limit integer, p_max_bytes integer, p_excluded text[],
  p_max_drains integer, p_count_limit integer
) returns json language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_crowded text[] := case when p_max_drains is null then '{}'
    else tickless_v2.crowded_workflows(p_now, p_drain, p_max_drains) end;
  v_excluded text[] := p_excluded || v_crowded;
  v_priority integer := tickless_v2.next_priority_below(2147483647);
  v_picked text[] := '{}';
  v_ids text[] := '{}';
  v_verdicts text[] := '{}';
  v_lease_secs integer[] := '{}';
  v_workflow_ids text[] := '{}';
  v_verdict text;
  v_bytes integer := 0;
  v_places jsonb := '{}';
  v_admitted jsonb := '{}';
  v_blocker_replayed boolean;
  v_executions json;
  v_remaining bigint := 0;
  r record;
begin
  while v_priority is not null and cardinality(v_picked) < p_limit loop
    v_picked := v_picked || array(
      select id from tickless.executions
      where priority = v_priority and due_at <= p_now and workflow_id <> all(v_excluded)
      order by due_at limit p_limit - cardinality(v_picked) for update skip locked);
    v_priority := tickless_v2.next_priority_below(v_priority);
  end loop;

  for r in
    select e.id, e.schedule_id, e.workflow_id, e.status, e.trigger, e.replayed, e.ready_at,
      e.attempt = e.earlier_attempts as is_fresh, s.overlap, s.expires_after_secs, octet_length(s.content) as bytes,
      coalesce(w.paused, false) as held, w.max_concurrency, coalesce(w.timeout_secs, 0) as timeout_secs
    from unnest(v_picked) with ordinality picked(id, place)
    join tickless.executions e on e.id = picked.id
    join tickless.schedules s on s.id = e.schedule_id
    left join tickless.workflows w on w.id = e.workflow_id
    order by picked.place
  loop
    exit when v_bytes >= p_max_bytes;
    v_verdict := case
      when r.status = 'running' then 'lapsed'
      when r.is_fresh and r.trigger = 'schedule' and not r.replayed
        and p_now >= r.ready_at + make_interval(secs => r.expires_after_secs + 1) then 'expired'
      when r.held and r.trigger <> 'manual' then 'held'
      else 'deliver' end;

    -- Limits lock first and count in a later statement, whose snapshot sees the previous holder's claim.
    if v_verdict = 'deliver' and r.overlap <> 'allow' then
      perform from tickless.schedules where id = r.schedule_id for no key update skip locked;
      continue when not found;
      select coalesce((v_admitted -> r.schedule_id::text)::boolean, tickless_v2.overlap_blocker(e, r.overlap, r.held))
        into v_blocker_replayed from tickless.executions e where id = r.id;
      if v_blocker_replayed is not null then
        -- The rows of one backfill or bulk retry take turns, instead of skipping each other.
        v_verdict := case when r.overlap = 'skip' and r.is_fresh and not (r.replayed and v_blocker_replayed)
          then 'skipped' else 'overlap' end;
      end if;
    end if;

    if v_verdict = 'deliver' and r.max_concurrency is not null then
      if not v_places ? r.workflow_id then
        perform from tickless.workflows where id = r.workflow_id for no key update skip locked;
        continue when not found;
        v_places := v_places
          || jsonb_build_object(r.workflow_id, tickless_v2.free_places(r.workflow_id, r.max_concurrency));
      end if;
      if (v_places -> r.workflow_id)::integer > 0 then
        v_places := v_places || jsonb_build_object(r.workflow_id, (v_places -> r.workflow_id)::integer - 1);
      else
        v_verdict := 'capacity';
      end if;
    end if;

    if v_verdict = 'deliver' then
      v_bytes := v_bytes + r.bytes;
      if r.overlap <> 'allow' then
        v_admitted := v_admitted || jsonb_build_object(r.schedule_id, r.replayed);
      end if;
    end if;
    v_ids := array_append(v_ids, r.id);
    v_verdicts := array_append(v_verdicts, v_verdict);
    v_lease_secs := array_append(v_lease_secs, 15 + case when v_verdict = 'deliver' then r.timeout_secs else 0 end);
    v_workflow_ids := array_append(v_workflow_ids, r.workflow_id);
  end loop;

  with leased as (
    update tickless.executions e set
      claim_token = p_token, claimed_by = p_drain,
      due_at = p_now + make_interval(secs => c.lease_secs),
      status = case when c.verdict = 'deliver' then 'running' else e.status end,
      attempt = e.attempt + (c.verdict = 'deliver')::integer,
      started_at = coalesce(e.started_at, case when c.verdict = 'deliver' then p_now end)
    from unnest(v_ids, v_verdicts, v_lease_secs) with ordinality c(id, verdict, lease_secs, place)
    where e.id = c.id
    returning e.id, e.schedule_id, e.workflow_id, e.trigger, e.scheduled_for, e.ready_at, e.attempt,
      e.earlier_attempts, e.replayed, e.attempts -> e.attempt::text is not null as was_heard, c.verdict, c.place)
  select json_agg(to_json(claimed) order by e.place) into v_executions
  from leased e
  join tickless.schedules s on s.id = e.schedule_id,
  lateral (
    select e.id, e.verdict, e.schedule_id, e.workflow_id, e.trigger, tickless.ms(e.scheduled_for) as scheduled_for,
      tickless.ms(e.ready_at) as ready_at, e.attempt, e.earlier_attempts, e.replayed, e.was_heard,
      s.next_execution_id is not distinct from e.id as is_next, s.calendar, s.is_alert, s.key, s.label, s.tenant_id,
      s.workspace_id, s.user_id, s.max_retries, s.retry_delay_secs, s.catch_up, s.expires_after_secs,
      case when e.verdict = 'deliver' then s.content end as content) claimed;

  -- Rows that another writer has locked count too: the drain comes back for them.
  v_priority := tickless_v2.next_priority_below(2147483647);
  while v_priority is not null and v_remaining < p_count_limit loop
    v_remaining := v_remaining + (select count(*) from (
      select from tickless.executions
      where priority = v_priority and due_at <= p_now and workflow_id <> all(v_excluded)
      limit p_count_limit - v_remaining) due);
    v_priority := tickless_v2.next_priority_below(v_priority);
  end loop;

  return json_build_object(
    'executions', coalesce(v_executions, '[]'),
    'workflows', (select coalesce(json_agg(w), '[]') from (
      select id, url, method, body, sealed, timeout_secs, execution_timeout_secs
      from tickless.workflows where id = any(v_workflow_ids)) w),
    'remaining', v_remaining,
    'crowded', v_crowded <> '{}',
    'other_drains', case when p_count_limit = 1 then 0 else (
      select count(distinct drain) from tickless_v2.drains_at_work(p_now) where drain <> p_drain) end);
end $$;
