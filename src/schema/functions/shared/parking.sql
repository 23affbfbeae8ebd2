-- Ends every write that may have freed a place. The caller holds the locks of these workflows and schedules.
-- Returns whether anything became due. P3: at ready_at, since a host with a faster clock may have parked the row.
create function FUNCTION_SET.unpark(p_workflow_ids text[], p_schedule_ids bigint[]) returns boolean
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_released boolean := false;
  w tickless.workflows;
begin
  for w in
    select * from tickless.workflows where id = any(p_workflow_ids collate "C")
      and (select true from tickless.executions where workflow_id = workflows.id and parked is not null
        order by workflow_id, parked limit 1)
  loop
    if not w.paused then
      update tickless.executions set parked = null, due_at = ready_at where workflow_id = w.id and parked = 'held';
      v_released := v_released or found;
    end if;
    v_released := FUNCTION_SET.unpark_for_capacity(w) or v_released;
  end loop;
  return FUNCTION_SET.unpark_for_overlap(p_schedule_ids) or v_released;
end $$;

-- Fills the workflow's free places from its queue. Its gate is never due, and only remembers whose turn it is.
create function FUNCTION_SET.unpark_for_capacity(w tickless.workflows) returns boolean language plpgsql as $$
declare
  v_released integer;
  v_turn integer;
begin
  if not FUNCTION_SET.is_anyone_waiting(w.id, 'capacity') then
    return false;
  end if;
  select * into v_released, v_turn from FUNCTION_SET.release_in_turns(w.id, 'capacity',
    coalesce(FUNCTION_SET.cap_of(w) - (
      select count(*)::integer from tickless.executions where workflow_id = w.id and status = 'running'), 2147483647),
    w.paused, coalesce((select last_turn from tickless.gates where workflow_id = w.id and name = 'capacity'), 0));
  if v_released > 0 then
    insert into tickless.gates (workflow_id, name, last_turn) values (w.id, 'capacity', v_turn)
      on conflict (workflow_id, name) do update set last_turn = v_turn where gates.last_turn <> v_turn;
  end if;
  return v_released > 0;
end $$;

-- Releases the head of each schedule's queue if nothing is in its way, or the whole queue if overlap is now allowed.
create function FUNCTION_SET.unpark_for_overlap(p_schedule_ids bigint[]) returns boolean language plpgsql as $$
declare
  v_ids text[] := '{}';
  v_head tickless.executions;
  s record;
begin
  for s in
    select id, overlap, (select paused from tickless.workflows where id = workflow_id) as held
    from tickless.schedules
    where id = any(array(
      select schedule_id from tickless.executions where parked = 'overlap' and schedule_id = any(p_schedule_ids)))
  loop
    if s.overlap = 'allow' then
      v_ids := v_ids || array(select id from tickless.executions where parked = 'overlap' and schedule_id = s.id);
    else
      select * into v_head from tickless.executions where parked = 'overlap' and schedule_id = s.id
        order by attempt > earlier_attempts desc, scheduled_for, id limit 1;
      if not FUNCTION_SET.is_overlapping(v_head, s.overlap, coalesce(s.held, false)) then
        v_ids := v_ids || v_head.id;
      end if;
    end if;
  end loop;
  update tickless.executions set parked = null, due_at = ready_at where id = any(v_ids);
  return found;
end $$;

-- Whether another execution of its schedule must end first.
-- The claim and unpark must agree on this, or a row would be parked and released for ever.
create function FUNCTION_SET.is_overlapping(e tickless.executions, p_overlap text, p_held boolean) returns boolean
language plpgsql as $$
begin
  return (
    select true from tickless.executions other
    where other.schedule_id = e.schedule_id and other.finished_at is null and (other.id <> e.id and (
      other.status = 'running'
      or other.status = 'pending' and e.attempt = e.earlier_attempts and not (p_held and other.trigger <> 'manual')
        and (other.attempt > other.earlier_attempts
          or p_overlap = 'queue' and (other.scheduled_for, other.id) < (e.scheduled_for, e.id)))) is true
    order by other.scheduled_for limit 1) is true;
end $$;

-- Makes up to p_count executions of a queue due: the highest priority first, tenants in turn after `turn`, and each
-- one's oldest first. P3: at ready_at and not the present, which is earlier if a host with a faster clock parked it.
create function FUNCTION_SET.release_in_turns(
  p_workflow_id text, p_queue text, p_count integer, p_manual_only boolean, out released integer, inout turn integer
) language plpgsql as $$
declare
  v_first record;
  v_next record;
  v_rest integer;
begin
  released := 0;
  -- Each step reads past those already released, so past 200 the rest go in one statement.
  while released < least(p_count, 200) loop
    select id, priority, tickless.turn_of(tenant_id) as tenant into v_first from tickless.executions
      where workflow_id = p_workflow_id collate "C" and tickless.queue_of(parked, gate) = p_queue collate "C"
        and (not p_manual_only or trigger = 'manual') is true
      order by priority desc, tickless.turn_of(tenant_id), ready_at limit 1;
    if not found then
      return;
    end if;
    select id, priority, tickless.turn_of(tenant_id) as tenant into v_next from tickless.executions
      where workflow_id = p_workflow_id collate "C" and tickless.queue_of(parked, gate) = p_queue collate "C"
        and priority = v_first.priority and tickless.turn_of(tenant_id) > turn
        and (not p_manual_only or trigger = 'manual') is true
      order by tickless.turn_of(tenant_id), ready_at limit 1;
    turn := coalesce(v_next.tenant, v_first.tenant);
    update tickless.executions set parked = null, due_at = ready_at
      where id = (select id from tickless.executions where id = coalesce(v_next.id, v_first.id) for update skip locked);
    exit when not found;
    released := released + 1;
  end loop;

  if released < p_count and not p_manual_only then
    update tickless.executions set parked = null, due_at = ready_at where id = any(array(
      select id from tickless.executions
      where workflow_id = p_workflow_id collate "C" and tickless.queue_of(parked, gate) = p_queue collate "C"
      order by priority desc, tickless.turn_of(tenant_id), ready_at limit p_count - released for update skip locked));
    get diagnostics v_rest = row_count;
    released := released + v_rest;
  end if;
end $$;

create function FUNCTION_SET.is_anyone_waiting(p_workflow_id text, p_queue text) returns boolean language plpgsql as $$
begin
  return (
    select true from tickless.executions
    where workflow_id = p_workflow_id collate "C" and tickless.queue_of(parked, gate) = p_queue collate "C"
    order by priority desc, tickless.turn_of(tenant_id) limit 1) is true;
end $$;
