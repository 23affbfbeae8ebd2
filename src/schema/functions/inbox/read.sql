-- The engine's side of the inbox. append.sql is the apps' side.

create function FUNCTION_SET.has_unread_entries() returns boolean language plpgsql as $$
begin
  return (select id from tickless.inbox order by id limit 1) is not null;
end $$;

-- Leaves out the executions whose schedule an unread entry may change, and keeps the order of the others. Without this,
-- a claim could send a run whose cancel or move has committed (P5). They stay due until the entry has been applied.
create function FUNCTION_SET.without_unread_entries(p_execution_ids text[]) returns text[] language plpgsql as $$
begin
  if not FUNCTION_SET.has_unread_entries() then
    return p_execution_ids;
  end if;
  return array(
    select e.id from unnest(p_execution_ids) with ordinality picked(id, ordinal)
    join tickless.executions e on e.id = picked.id
    join tickless.schedules s on s.id = e.schedule_id
    where (
      select true from tickless.inbox entry
      where entry.key = s.key and coalesce(entry.tenant_id, '') = any(array['', s.tenant_id])
        and coalesce(entry.user_id, '') = any(array['', s.user_id])
        and (entry.workflow_id = s.workflow_id and coalesce(entry.workspace_id, '') in ('', s.workspace_id)) is true
      limit 1) is null
    order by ordinal);
end $$;

-- Returns the live schedule that has the entry's key in exactly the entry's scope, whatever its workflow.
create function FUNCTION_SET.live_schedule_under(entry tickless.inbox, out id bigint, out workflow_id text)
language plpgsql as $$
begin
  select s.id, s.workflow_id into id, workflow_id from tickless.schedules s
  where s.key = entry.key and s.finished_at is null
    and coalesce(s.tenant_id, '') = coalesce(entry.tenant_id, '')
    and coalesce(s.workspace_id, '') = coalesce(entry.workspace_id, '')
    and coalesce(s.user_id, '') = coalesce(entry.user_id, '');
end $$;

-- Finds the live schedule that a cancel or a signal means, by the rule of findSchedulesByKey in store/schedules/list.ts:
-- the key is looked up in exactly the entry's scope, and in narrower scopes only if it was never used there.
create function FUNCTION_SET.find_named_schedule(entry tickless.inbox, out live_id bigint, out is_ambiguous boolean)
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  exact record := FUNCTION_SET.live_schedule_under(entry);
begin
  if exact.workflow_id = entry.workflow_id then
    live_id := exact.id;
    is_ambiguous := false;
    return;
  end if;
  select case when count(*) = 1 and not bool_or(is_exact) then max(id) end,
    count(*) > 1 and count(id) > 0 and not bool_or(is_exact)
  into live_id, is_ambiguous
  from (
    select max(id) filter (where finished_at is null) as id, (tenant_id, workspace_id, user_id)
      is not distinct from (entry.tenant_id, entry.workspace_id, entry.user_id) as is_exact
    from (
      -- Each branch gives the index on keys as much of the scope as the entry has, since thousands may share a key.
      select * from tickless.schedules where key = entry.key and tenant_id = entry.tenant_id and user_id = entry.user_id
      union all select * from tickless.schedules
        where key = entry.key and tenant_id = entry.tenant_id and entry.user_id is null
      union all select * from tickless.schedules
        where key = entry.key and user_id = entry.user_id and entry.tenant_id is null
      union all select * from tickless.schedules
        where key = entry.key and entry.tenant_id is null and entry.user_id is null) keyed
    where (workflow_id = entry.workflow_id and (entry.workspace_id is null or workspace_id = entry.workspace_id)) is true
    group by tenant_id, workspace_id, user_id) scopes;
end $$;

-- Deletes entries, in the transaction that applies them. It fails if another reader has taken one, so each entry takes
-- effect exactly once. The locks are taken in order, or two readers could deadlock.
create function FUNCTION_SET.take_entries(p_ids bigint[]) returns void language plpgsql
set enable_seqscan = off set jit = off
as $$
declare
  v_count bigint;
begin
  delete from tickless.inbox
    where id = any(array(select id from tickless.inbox where id = any(p_ids) order by id for update));
  get diagnostics v_count = row_count;
  if v_count < cardinality(p_ids) then
    raise exception 'another reader has taken an entry of the inbox' using errcode = 'TL410';
  end if;
end $$;

-- Records each refused entry as a failed schedule with one failed execution, which holds the reason and raises an alert.
-- The schedule has no key, or it would stand in for the schedule that has it. It has no timing, so it cannot be resumed.
create function FUNCTION_SET.record_refusals(p_now timestamptz, p_refusals json) returns void language plpgsql as $$
declare
  refusal record;
  entry tickless.inbox;
  v_meant bigint;
  s tickless.schedules;
begin
  for refusal in
    select * from json_to_recordset(p_refusals) listed(entry json, label text, content text, error text)
  loop
    entry := json_populate_record(null::tickless.inbox, refusal.entry);
    -- A cancel or a signal may leave out scope fields. Without its schedule's, the record would outlive an erase.
    v_meant := case when entry.action <> 'schedule' then (FUNCTION_SET.find_named_schedule(entry)).live_id end;
    if v_meant is not null then
      select tenant_id, workspace_id, user_id into entry.tenant_id, entry.workspace_id, entry.user_id
      from tickless.schedules where id = v_meant;
    end if;
    insert into tickless.schedules (workflow_id, tenant_id, workspace_id, user_id, label, content, timing, calendar,
      once_at, priority, max_retries, retry_delay_secs, overlap, catch_up, jitter_secs, state, created_at, updated_at,
      finished_at)
    values (entry.workflow_id, entry.tenant_id, entry.workspace_id, entry.user_id, refusal.label,
      refusal.content, '{}', '{"kind": "refused"}', date_trunc('second', p_now), 0, 0, 0, 'allow', 'latest', 0, 'failed',
      p_now, p_now, p_now)
    returning * into s;
    insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
      scheduled_for, ready_at, status, finished_at, error, unreported)
    values (s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, 'schedule', 0, s.once_at, s.once_at, 'failed',
      p_now, refusal.error, true);
  end loop;
end $$;
