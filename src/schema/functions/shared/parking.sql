-- An execution that may not start yet is parked: it has no due_at, so it costs no claim and no wake. These functions
-- make such executions due again. They become due at ready_at and not at the present, because a host with a faster
-- clock may have parked them, and nothing may start early (P3).

-- Releases what a paused workflow or overlap no longer holds back, and returns whether there was any. Every write that
-- may have changed either calls it, with the locks of these workflows and schedules held.
create function FUNCTION_SET.unpark(p_workflow_ids text[], p_schedule_ids bigint[]) returns boolean
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_resumed text[] := array(
    select id from tickless.workflows where id = any(p_workflow_ids collate "C") and not paused and (
      select true from tickless.executions where workflow_id = workflows.id and parked = 'held'
      order by priority desc, ready_at limit 1));
begin
  if v_resumed <> '{}' then
    update tickless.executions set parked = null, due_at = ready_at
    where workflow_id = any(v_resumed collate "C") and parked = 'held';
  end if;
  return FUNCTION_SET.unpark_for_overlap(p_schedule_ids) or v_resumed <> '{}';
end $$;

-- Releases the head of each schedule's queue if nothing is in its way, or the whole queue if overlap is now allowed.
create function FUNCTION_SET.unpark_for_overlap(p_schedule_ids bigint[]) returns boolean language plpgsql as $$
declare
  v_ids text[] := '{}';
  v_head tickless.executions;
  s record;
begin
  for s in
    select id, overlap, (select paused from tickless.workflows where id = workflow_id) as is_workflow_paused
    from tickless.schedules
    where id = any(array(
      select schedule_id from tickless.executions where parked = 'overlap' and schedule_id = any(p_schedule_ids)))
  loop
    if s.overlap = 'allow' then
      v_ids := v_ids || array(select id from tickless.executions where parked = 'overlap' and schedule_id = s.id);
    else
      select * into v_head from tickless.executions where parked = 'overlap' and schedule_id = s.id
        order by attempt > earlier_attempts desc, scheduled_for, id limit 1;
      if not FUNCTION_SET.is_overlapping(v_head, s.overlap, coalesce(s.is_workflow_paused, false)) then
        v_ids := v_ids || v_head.id;
      end if;
    end if;
  end loop;
  update tickless.executions set parked = null, due_at = ready_at where id = any(v_ids);
  return found;
end $$;

-- Returns whether another execution of its schedule must end before this one starts. The claim and unpark both use this
-- function, because a row on which they disagreed would be parked and released for ever. An execution that the
-- schedule's pause holds blocks no other, and neither does an outdated retry.
create function FUNCTION_SET.is_overlapping(e tickless.executions, p_overlap text, p_is_workflow_paused boolean)
returns boolean language plpgsql as $$
begin
  return (
    select true from tickless.executions other
    where other.schedule_id = e.schedule_id and other.finished_at is null and (other.id <> e.id and (
      other.status = 'running'
      or other.status = 'pending' and e.attempt = e.earlier_attempts
        and not (p_is_workflow_paused and other.trigger <> 'manual')
        and not other.stopped and (other.is_outdated and other.attempt > other.earlier_attempts) is not true
        and (other.attempt > other.earlier_attempts
          or p_overlap = 'queue' and (other.scheduled_for, other.id) < (e.scheduled_for, e.id)))) is true
    order by other.scheduled_for limit 1) is true;
end $$;

-- Makes up to p_count executions of a gate's queue due: the highest priority first, tenants in turn after `turn`, and
-- each tenant's oldest first. While the workflow is paused, only manual runs are released.
create function FUNCTION_SET.release_in_turns(
  r FUNCTION_SET.claim_request, w tickless.workflows, p_queue text, p_count integer,
  out released integer, out is_any_locked boolean, inout turn integer
) language plpgsql as $$
declare
  e tickless.executions;
  v_first record;
  v_next record;
  v_released_at_once integer;
begin
  released := 0;
  is_any_locked := false;
  -- Each step reads past the index entries of those already released, so it gets slower as it goes on. After 200 steps,
  -- one statement releases the remainder.
  while released < least(p_count, 200) loop
    select id, priority, tickless.turn_of(tenant_id) as tenant into v_first from tickless.executions
      where workflow_id = w.id and tickless.queue_of(parked, gate) = p_queue collate "C"
        and (not w.paused or trigger = 'manual') is true
      order by priority desc, tickless.turn_of(tenant_id), ready_at limit 1;
    if not found then
      return;
    end if;
    select id, priority, tickless.turn_of(tenant_id) as tenant into v_next from tickless.executions
      where workflow_id = w.id and tickless.queue_of(parked, gate) = p_queue collate "C"
        and priority = v_first.priority and tickless.turn_of(tenant_id) > turn
        and (not w.paused or trigger = 'manual') is true
      order by tickless.turn_of(tenant_id), ready_at limit 1;
    turn := coalesce(v_next.tenant, v_first.tenant);
    update tickless.executions set parked = null, due_at = ready_at, gate = p_queue
      where id = (
        select id from tickless.executions where id = coalesce(v_next.id, v_first.id) and (parked is not null) is true
        for update skip locked)
      returning * into e;
    is_any_locked := not found;
    exit when is_any_locked;
    if FUNCTION_SET.is_superseded(r, e) then
      perform FUNCTION_SET.release_later_occurrences(r, e);
    end if;
    released := released + 1;
  end loop;
  if released < p_count and not w.paused then
    update tickless.executions set parked = null, due_at = ready_at, gate = p_queue where id = any(array(
      select id from tickless.executions
      where workflow_id = w.id and tickless.queue_of(parked, gate) = p_queue collate "C"
      order by priority desc, tickless.turn_of(tenant_id), ready_at limit p_count - released for update skip locked));
    get diagnostics v_released_at_once = row_count;
    released := released + v_released_at_once;
  end if;
end $$;

-- Whether an occurrence has waited at a gate until it is overdue, while a later one waits behind it. With catch_up
-- "latest" it is then recorded as missed. Otherwise a schedule that is faster than its limit would fall ever further
-- behind.
create function FUNCTION_SET.is_superseded(r FUNCTION_SET.claim_request, e tickless.executions) returns boolean
language plpgsql as $$
begin
  if e.trigger <> 'schedule' or e.replayed or e.attempt > 0 or e.ready_at >= tickless.at(r.overdue_before) then
    return false;
  end if;
  return (select catch_up = 'latest' from tickless.schedules where id = e.schedule_id) and (
    select true from tickless.executions
    where schedule_id = e.schedule_id and finished_at is null and scheduled_for > e.scheduled_for
      and (trigger = 'schedule' and (parked is not null or gate is not null)) is true
    order by scheduled_for limit 1) is true;
end $$;

-- A gate has released `e`, which is superseded and will not start. This releases its schedule's later occurrences, up
-- to the first that is not superseded, which starts instead. The claim records the others as missed. If the start went
-- to the next execution in the gate's queue, a frequent schedule might never get one.
create function FUNCTION_SET.release_later_occurrences(r FUNCTION_SET.claim_request, e tickless.executions) returns void
language plpgsql as $$
declare
  later tickless.executions;
begin
  for later in
    select * from tickless.executions
    where schedule_id = e.schedule_id and finished_at is null and scheduled_for > e.scheduled_for
      and (trigger = 'schedule' and not replayed and attempt = 0 and parked is not null) is true
    order by scheduled_for limit 2000 for update skip locked
  loop
    update tickless.executions set parked = null, due_at = ready_at, gate = e.gate where id = later.id;
    exit when not FUNCTION_SET.is_superseded(r, later);
  end loop;
end $$;

create function FUNCTION_SET.first_in_queue(p_workflow_id text, p_queue text) returns tickless.executions
language plpgsql as $$
begin
  return (
    select e from tickless.executions e
    where workflow_id = p_workflow_id collate "C" and tickless.queue_of(parked, gate) = p_queue collate "C"
    order by priority desc, tickless.turn_of(tenant_id) limit 1);
end $$;

create function FUNCTION_SET.has_queue(p_workflow_id text, p_queue text) returns boolean language plpgsql as $$
begin
  return (FUNCTION_SET.first_in_queue(p_workflow_id, p_queue)).id is not null;
end $$;
