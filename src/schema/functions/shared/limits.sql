-- These functions enforce a workflow's rates and concurrencies. Each limit has a gate for each value of its `by`, or
-- one for the whole workflow. An execution that may not start yet is parked in the gate's queue. Whatever may have made
-- room marks the gate as due, and the next claim opens it.
--
-- The gates of a workflow are guarded by `for no key update` on its row. A claim skips a workflow that is locked, so
-- ordinary writes must never take that lock (P10). Only a write that ends a run or settles a claim takes it, and as its
-- last step.

-- A gate with its limit. spacing_ms and next_start belong to a rate, and next_start is null before its first start.
create type FUNCTION_SET.gate_state as (
  name text, scope_field text, concurrency integer, spacing_ms float8, next_start float8
);

create type FUNCTION_SET.gate_key as (workflow_id text collate "C", name text collate "C");

-- Lets a candidate through all its workflow's limits, or names the gate at which it must wait. `running` carries the
-- number of running executions at each gate from one candidate to the next. claimed_for is null if the workflow's gates
-- are locked.
create function FUNCTION_SET.check_workflow_limits(
  r FUNCTION_SET.claim_request, inout c FUNCTION_SET.candidate, inout running jsonb
) language plpgsql as $$
declare
  w tickless.workflows;
  e tickless.executions;
  g FUNCTION_SET.gate_state;
  v_gates FUNCTION_SET.gate_state[];
  v_slowest FUNCTION_SET.gate_state;
  v_full text;
begin
  -- The counts are taken in later statements, whose snapshots see what the claim before this one has started.
  select * into w from tickless.workflows where id = c.workflow_id for no key update skip locked;
  if not found then
    c.claimed_for := null;
    return;
  end if;
  select * into e from tickless.executions where id = c.id;
  v_gates := FUNCTION_SET.gates_of(w, e);
  running := coalesce(running, '{}');
  foreach g in array v_gates loop
    if g.spacing_ms is not null and (v_slowest.next_start is null or g.next_start > v_slowest.next_start) then
      v_slowest := g;
    end if;
    continue when g.concurrency is null;
    if not running ? g.name then
      running := running || jsonb_build_object(g.name, FUNCTION_SET.count_running(e, g));
    end if;
    if (running -> g.name)::integer >= g.concurrency then
      v_full := coalesce(v_full, g.name);
    end if;
  end loop;

  -- A rate's wait is usually the longer one. Choosing it first keeps executions from moving between queues.
  if v_slowest.next_start >= FUNCTION_SET.end_of_second(r.now) then
    c.claimed_for := 'rate';
    c.gate := v_slowest.name;
  elsif v_full is not null then
    c.claimed_for := case v_full when 'capacity' then 'capacity' else 'scope' end;
    c.gate := v_full;
  else
    if v_slowest.name is not null then
      c.send_at := greatest(v_slowest.next_start, r.now + r.travel_ms);
    end if;
    running := FUNCTION_SET.record_start(w.id, v_gates, c.send_at, running);
  end if;
end $$;

-- Returns whether a workflow has limits and another transaction has locked its gates. If they are free, it locks them.
create function FUNCTION_SET.are_gates_taken(p_workflow_id text) returns boolean language plpgsql as $$
begin
  perform from tickless.workflows
  where id = p_workflow_id collate "C" and (max_concurrency is not null or limits is not null);
  if not found then
    return false;
  end if;
  perform from tickless.workflows where id = p_workflow_id collate "C" for no key update skip locked;
  return not found;
end $$;

-- Records at each gate that an execution starts, and returns the counts of running executions with this one added.
create function FUNCTION_SET.record_start(
  p_workflow_id text, p_gates FUNCTION_SET.gate_state[], p_at float8, inout running jsonb
) language plpgsql as $$
declare
  g FUNCTION_SET.gate_state;
begin
  foreach g in array p_gates loop
    if g.spacing_ms is not null then
      -- A gate with a queue is next due in the second of its next start.
      insert into tickless.gates (workflow_id, name, last_start) values (p_workflow_id, g.name, p_at)
      on conflict (workflow_id, name) do update set last_start = p_at, due_at = case when gates.due_at is not null
        then greatest(gates.due_at, to_timestamp(floor((p_at + g.spacing_ms) / 1000))) end;
    end if;
    continue when g.concurrency is null;
    running := running || jsonb_build_object(g.name, (running -> g.name)::integer + 1);
    -- A full gate needs no wake, because the end of any of its runs makes it due.
    if (running -> g.name)::integer >= g.concurrency then
      update tickless.gates set due_at = null
      where workflow_id = p_workflow_id collate "C" and name = g.name collate "C" and (due_at is not null) is true;
    end if;
  end loop;
end $$;

-- Opens the gates that are due, as the first step of a claim. An execution that a gate releases is due again, and is
-- checked against every limit when the claim picks it.
create function FUNCTION_SET.open_due_gates(r FUNCTION_SET.claim_request) returns void language plpgsql as $$
declare
  w tickless.workflows;
  g tickless.gates;
  k FUNCTION_SET.gate_key;
  v_workflow_id text;
begin
  for k in
    select workflow_id, name from tickless.gates where due_at <= tickless.at(r.now) order by due_at limit r.max_rows
  loop
    if k.workflow_id is distinct from v_workflow_id then
      v_workflow_id := k.workflow_id;
      select * into w from tickless.workflows where id = k.workflow_id for no key update skip locked;
    end if;
    continue when w.id is null;
    select * into g from tickless.gates
    where workflow_id = k.workflow_id and name = k.name and (due_at <= tickless.at(r.now)) is true
    for update skip locked;
    continue when not found;
    perform FUNCTION_SET.open_gate(r, w, g);
  end loop;
end $$;

-- Releases as many executions as may start in this second, and decides when to look at the gate again.
create function FUNCTION_SET.open_gate(r FUNCTION_SET.claim_request, w tickless.workflows, g tickless.gates)
returns void language plpgsql as $$
declare
  v_first tickless.executions := FUNCTION_SET.first_in_queue(w.id, g.name);
  v_end float8 := FUNCTION_SET.end_of_second(r.now);
  v_released integer := 0;
  v_is_any_locked boolean := false;
  v_turn integer := g.last_turn;
  l FUNCTION_SET.gate_state;
begin
  if v_first.id is not null then
    l := FUNCTION_SET.gate_named(w, v_first, g.name);
    -- `least` ignores nulls, so a kind of limit that the gate does not have bounds nothing. If the limit has been
    -- removed altogether, the queue is released 2,000 at a time.
    select * into v_released, v_is_any_locked, v_turn
    from FUNCTION_SET.release_in_turns(r, w, g.name, greatest(0, least(2000,
      l.concurrency - FUNCTION_SET.count_running(v_first, l),
      case when l.next_start >= v_end then 0 when l.spacing_ms is not null
        then greatest(ceil((v_end - greatest(l.next_start, r.now + r.travel_ms)) / l.spacing_ms), 1) end))::integer,
      g.last_turn);
  end if;
  if not FUNCTION_SET.has_queue(w.id, g.name) then
    update tickless.gates set due_at = null, last_turn = v_turn where workflow_id = w.id and name = g.name;
    delete from tickless.gates where workflow_id = w.id and name = g.name and last_start is null;
    return;
  end if;
  update tickless.gates set last_turn = v_turn, due_at = case
    -- The gate is due again in the next second, because a released execution may be cancelled or have to wait for
    -- another limit, and the next in the queue can then start instead.
    when v_released > 0 then tickless.at(v_end)
    -- An edit that had the head of the queue locked does not make the gate due when it commits.
    when v_is_any_locked then tickless.at(v_end)
    when l.next_start >= v_end then to_timestamp(floor(l.next_start / 1000))
    -- The gate is full, or its workflow is paused. The end of a run or an edit of the workflow makes it due.
    else null end
  where workflow_id = w.id and name = g.name;
end $$;

-- Makes due the gates at which the written outcomes have freed room or parked an execution, and returns whether any
-- became due. This is the last step of a settle.
create function FUNCTION_SET.settle_gates(p_now timestamptz, p_outcomes FUNCTION_SET.outcome[]) returns boolean
language plpgsql as $$
declare
  v_keys FUNCTION_SET.gate_key[] := array(
    select distinct (w.id, g.name)::FUNCTION_SET.gate_key
    from unnest(p_outcomes) o
    join tickless.executions e on e.id = o.id
    join tickless.workflows w on w.id = o.workflow_id collate "C", lateral (
      select tickless.queue_of(e.parked, e.gate) where o.gate is not null
      union all select FUNCTION_SET.gate_of(l.name, l.scope_field, e) from FUNCTION_SET.limits_of(w) l
      where o.gate is null and l.concurrency is not null) g(name)
    -- A run that goes on frees nothing, and neither does a caller's change to an execution that was not running.
    where o.status <> 'running' and (o.claim_token is not null or o.from_status = 'running') and g.name is not null);
  v_is_any_given_back boolean := false;
  unused record;
begin
  perform FUNCTION_SET.lock_gates(array(
    select workflow_id from unnest(v_keys) union select workflow_id from unnest(p_outcomes) where send_at is not null));
  -- A start that a rate granted and that went unused is given back, unless a later one has been granted. Otherwise,
  -- under a rate of one a day, the next run would wait a day for nothing.
  for unused in
    select w.id as workflow_id, gate.name, gate.spacing_ms, o.send_at
    from unnest(p_outcomes) o
    join tickless.executions e on e.id = o.id
    join tickless.workflows w on w.id = o.workflow_id collate "C", unnest(FUNCTION_SET.gates_of(w, e)) gate
    where o.send_at is not null and gate.spacing_ms is not null
  loop
    update tickless.gates set
      last_start = last_start - unused.spacing_ms, due_at = case when due_at is not null then p_now end
    where workflow_id = unused.workflow_id and name = unused.name collate "C" and (last_start = unused.send_at) is true;
    v_is_any_given_back := v_is_any_given_back or found;
  end loop;
  return FUNCTION_SET.make_gates_due(p_now, v_keys) or v_is_any_given_back;
end $$;

-- Returns the gates at which the running executions of these schedules count. It locks all their open executions, so
-- that no claim starts another before the caller has deleted them or changed their scope.
create function FUNCTION_SET.gates_in_use_by(p_schedule_ids bigint[]) returns FUNCTION_SET.gate_key[]
language plpgsql as $$
begin
  perform from tickless.executions where schedule_id = any(p_schedule_ids) and finished_at is null for update;
  return array(
    select distinct (w.id, FUNCTION_SET.gate_of(l.name, l.scope_field, e))::FUNCTION_SET.gate_key
    from tickless.executions e join tickless.workflows w on w.id = e.workflow_id, FUNCTION_SET.limits_of(w) l
    where e.schedule_id = any(p_schedule_ids) and e.finished_at is null and (e.status = 'running') is true
      and l.concurrency is not null);
end $$;

-- Makes due those of the gates that have a queue, and returns whether there were any.
create function FUNCTION_SET.make_gates_due(p_now timestamptz, p_keys FUNCTION_SET.gate_key[]) returns boolean
language plpgsql as $$
begin
  -- Without the lock, one transaction could end the last run while another parks an execution behind it. Neither would
  -- see the other, and the queue would never move.
  perform FUNCTION_SET.lock_gates(array(select workflow_id from unnest(p_keys)));
  insert into tickless.gates (workflow_id, name, due_at)
  select workflow_id, name, p_now from unnest(p_keys) where FUNCTION_SET.has_queue(workflow_id, name)
  on conflict (workflow_id, name) do update set due_at = least(gates.due_at, p_now);
  return found;
end $$;

create function FUNCTION_SET.lock_gates(p_workflow_ids text[]) returns void language plpgsql as $$
begin
  perform from tickless.workflows where id = any(p_workflow_ids collate "C") order by id for no key update;
end $$;

-- The gates that an execution must pass, those with a `by` first.
create function FUNCTION_SET.gates_of(w tickless.workflows, e tickless.executions) returns FUNCTION_SET.gate_state[]
language plpgsql as $$
begin
  return array(
    select (gate_name, l.scope_field, l.concurrency, l.spacing_ms,
      case when l.spacing_ms is not null then l.spacing_ms + (
        select last_start from tickless.gates g where g.workflow_id = w.id and g.name = gate_name collate "C") end
    )::FUNCTION_SET.gate_state
    from FUNCTION_SET.limits_of(w) l, FUNCTION_SET.gate_of(l.name, l.scope_field, e) gate_name
    order by l.scope_field is null);
end $$;

-- The gate at which an execution is parked. It is null if today's limits no longer give it a gate of that name.
create function FUNCTION_SET.gate_named(w tickless.workflows, e tickless.executions, p_name text)
returns FUNCTION_SET.gate_state language plpgsql as $$
begin
  return (select g from unnest(FUNCTION_SET.gates_of(w, e)) g where g.name = p_name);
end $$;

-- How many executions run at one of the gates of `e`, up to its concurrency. It reads no execution of another gate, so
-- that a claim costs the same however many tenants have runs open.
create function FUNCTION_SET.count_running(e tickless.executions, g FUNCTION_SET.gate_state) returns integer
language plpgsql as $$
declare
  -- The index executions_running holds a scope as a path, from the widest field to the narrowest.
  v_path text[] := array[md5(e.tenant_id), md5(e.workspace_id), md5(e.user_id)];
  v_depth integer := array_position('{tenant_id,workspace_id,user_id}'::text[], g.scope_field);
  v_prefix text := coalesce(array_to_string(v_path[:v_depth], '/', '') || '/', '');
begin
  return (
    select count(*) from (
      select from tickless.executions, lateral (select
        coalesce(md5(tenant_id), '') || '/' || coalesce(md5(workspace_id), '') || '/'
          || coalesce(md5(user_id), '') || '/') scope(path)
      where workflow_id = e.workflow_id and (status <> 'running') is false and path between v_prefix and v_prefix || '~'
      order by path limit coalesce(g.concurrency, 0)) running);
end $$;

-- Lists a workflow's limits. Of two rates with the same `by`, the slower applies. The limits of the whole workflow
-- share one gate, or executions would move back and forth between two queues. A limit's name does not include its
-- number, so that an edit of the number keeps the gate's queue and its last start.
create function FUNCTION_SET.limits_of(w tickless.workflows)
returns table (name text, scope_field text, concurrency integer, spacing_ms float8) language sql immutable as $$
  select case when max(rate) is null then 'capacity' else 'rate:all' end,
    null, FUNCTION_SET.concurrency_of(w), max(per_secs * 1000.0::float8 / rate)
  from jsonb_to_recordset(w.limits) l(rate integer, per_secs integer, by text) where l.by is null
  having max(rate) is not null or FUNCTION_SET.concurrency_of(w) is not null
  union all
  select case when rate is null then 'concurrency:' else 'rate:' end || l.by,
    l.by, min(l.concurrency), max(per_secs * 1000.0::float8 / rate)
  from jsonb_to_recordset(w.limits) l(rate integer, per_secs integer, concurrency integer, by text)
  where l.by is not null group by 1, 2
$$;

-- How many executions of the whole workflow may run at once, or null for any number.
create function FUNCTION_SET.concurrency_of(w tickless.workflows) returns integer language sql immutable as $$
  select least(w.max_concurrency,
    jsonb_path_query_first(w.limits, '$[*] ? (exists(@.concurrency) && !exists(@.by)).concurrency')::integer)
$$;

-- Returns the name of the gate at which a limit applies to an execution. A value counts within its wider scope, so that
-- two tenants who each have a user "1" share nothing (P10). All executions without a value share one gate. The values
-- are hashed, because a long name would not fit in an index entry.
create function FUNCTION_SET.gate_of(p_limit text, p_scope_field text, e tickless.executions) returns text
language sql immutable as $$
  select case when p_limit = 'capacity' then p_limit else p_limit || '/' || case p_scope_field
    when 'tenant_id' then coalesce(md5(e.tenant_id), '')
    when 'workspace_id' then coalesce(md5(e.workspace_id), '') || coalesce('/tenant:' || md5(e.tenant_id), '')
    when 'user_id' then coalesce(md5(e.user_id), '') || coalesce('/workspace:' || md5(e.workspace_id), '')
      || coalesce('/tenant:' || md5(e.tenant_id), '')
    else '' end end
$$;

-- A claim grants a rate's starts up to the end of its second. A gate is due from the beginning of the second of its
-- next start, or an execution that has just fallen due could take that start from those in the queue.
create function FUNCTION_SET.end_of_second(epoch_ms float8) returns float8 language sql immutable
  return (floor(epoch_ms / 1000) + 1) * 1000;
