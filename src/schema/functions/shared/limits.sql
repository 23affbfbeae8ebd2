-- A gate with its limit. spacing_ms and next_start are a rate's; next_start is null before its first start.
create type FUNCTION_SET.gate_state as (name text, concurrency integer, spacing_ms float8, next_start float8);

-- Lets a candidate through all its workflow's limits, or names the one that it must wait for. `running` carries
-- count_running from one candidate to the next, and is null for the first. claimed_for is null if the workflow is locked.
create function FUNCTION_SET.check_workflow_limits(
  r FUNCTION_SET.claim_request, inout c FUNCTION_SET.candidate, inout running jsonb
) language plpgsql as $$
declare
  w tickless.workflows;
  v_gates FUNCTION_SET.gate_state[] := '{}';
  v_slowest FUNCTION_SET.gate_state;
  v_full text;
  v_name text;
begin
  select * into w from tickless.workflows where id = c.workflow_id for no key update skip locked;
  if not found then
    c.claimed_for := null;
    return;
  end if;
  running := coalesce(running, FUNCTION_SET.count_running(w));
  if w.limits is not null then
    v_gates := FUNCTION_SET.read_gates(w, c.id);
    select * into v_slowest from unnest(v_gates) where spacing_ms is not null order by next_start desc nulls last;
    select name into v_full from unnest(v_gates) where (running -> name)::integer >= concurrency;
  end if;

  -- The longest wait first, so that an execution seldom moves from one queue to another.
  if v_slowest.next_start >= FUNCTION_SET.end_of_second(r.now) then
    c.claimed_for := 'rate';
    c.gate := v_slowest.name;
  elsif v_full is not null then
    c.claimed_for := 'scope';
    c.gate := v_full;
  elsif (running -> 'capacity')::integer >= FUNCTION_SET.cap_of(w) then
    -- A rate for the whole workflow shares its queue with the cap, or executions would pass to and fro between them.
    c.gate := (select name from unnest(v_gates) where name = 'rate:all/');
    c.claimed_for := case when c.gate is null then 'capacity' else 'scope' end;
  else
    foreach v_name in array 'capacity'::text || array(select name from unnest(v_gates) where concurrency is not null) loop
      running := running || jsonb_build_object(v_name, coalesce((running -> v_name)::integer, 0) + 1);
    end loop;
    if v_slowest.name is not null then
      c.send_at := greatest(v_slowest.next_start, r.now + r.travel_ms);
      perform FUNCTION_SET.record_start(w.id, v_gates, c.send_at);
    end if;
  end if;
end $$;

-- A workflow's running executions, under 'capacity' and under the gate of each scoped concurrency.
-- The caller locked the workflow in an earlier statement, so this one sees what the previous holder claimed.
create function FUNCTION_SET.count_running(w tickless.workflows) returns jsonb language plpgsql as $$
begin
  return (
    select coalesce(jsonb_object_agg(gate, running), '{}') from (
      select 'capacity', count(*) from tickless.executions
      where workflow_id = w.id and status = 'running' and FUNCTION_SET.cap_of(w) is not null
      union all
      select gate, running from FUNCTION_SET.gated_limits(w.limits) l, lateral (
        select FUNCTION_SET.gate_of(l.name, l.scope_field, e), count(*) from tickless.executions e
        where workflow_id = w.id and status = 'running' and l.concurrency is not null group by 1) g(gate, running)
    ) counted(gate, running));
end $$;

-- The gates that an execution must pass.
create function FUNCTION_SET.read_gates(w tickless.workflows, p_execution_id text) returns FUNCTION_SET.gate_state[]
language plpgsql as $$
begin
  return array(
    select (gate_name, l.concurrency, l.spacing_ms, l.spacing_ms + (
      select last_start from tickless.gates g where g.workflow_id = w.id and g.name = gate_name collate "C")
    )::FUNCTION_SET.gate_state
    from tickless.executions e, FUNCTION_SET.gated_limits(w.limits) l,
      FUNCTION_SET.gate_of(l.name, l.scope_field, e) gate_name
    where e.id = p_execution_id collate "C");
end $$;

-- Spends a start at each rate's gate. A gate with executions waiting is next due in the second of its next start.
create function FUNCTION_SET.record_start(p_workflow_id text, p_gates FUNCTION_SET.gate_state[], p_at float8) returns void
language plpgsql as $$
declare
  g FUNCTION_SET.gate_state;
begin
  foreach g in array p_gates loop
    continue when g.spacing_ms is null;
    insert into tickless.gates (workflow_id, name, last_start) values (p_workflow_id, g.name, p_at)
    on conflict (workflow_id, name) do update set last_start = p_at, due_at = case when gates.due_at is not null
      then greatest(gates.due_at, to_timestamp(floor((p_at + g.spacing_ms) / 1000))) end;
  end loop;
end $$;

-- The first step of a claim. What the gates let through is due again, and passes every limit anew when it is picked.
create function FUNCTION_SET.open_due_gates(r FUNCTION_SET.claim_request) returns void language plpgsql as $$
declare
  w tickless.workflows;
  g tickless.gates;
  v_running jsonb;
  v_workflow_id text;
  v_names text[];
begin
  for v_workflow_id, v_names in
    select workflow_id, array_agg(name) from (
      select workflow_id, name from tickless.gates where due_at <= tickless.at(r.now) order by due_at limit r.max_rows) due
    group by workflow_id
  loop
    select * into w from tickless.workflows where id = v_workflow_id collate "C" for no key update skip locked;
    continue when not found;
    v_running := FUNCTION_SET.count_running(w);
    for g in
      select * from tickless.gates
      where workflow_id = w.id and name = any(v_names collate "C") and (due_at <= tickless.at(r.now)) is true
      for update skip locked
    loop
      perform FUNCTION_SET.open_gate(r, w, g, v_running);
    end loop;
  end loop;
end $$;

-- Releases as many as may start in this second, and decides when to look again. p_running is from count_running.
create function FUNCTION_SET.open_gate(
  r FUNCTION_SET.claim_request, w tickless.workflows, g tickless.gates, p_running jsonb
) returns void language plpgsql as $$
declare
  v_end float8 := FUNCTION_SET.end_of_second(r.now);
  v_next_start float8;
  v_places float8;
  v_released integer;
  v_turn integer;
  l record;
begin
  select * into l from FUNCTION_SET.gated_limits(w.limits) where name = split_part(g.name, '/', 1);
  v_next_start := g.last_start + l.spacing_ms;
  -- `least` passes over the nulls of what does not apply. A limit that has been removed lets its queue go in batches.
  v_places := least(2000,
    l.concurrency - coalesce((p_running -> g.name)::integer, 0),
    case when l.name = 'rate:all' then FUNCTION_SET.cap_of(w) - (p_running -> 'capacity')::integer end,
    case when v_next_start >= v_end then 0 when l.spacing_ms is not null
      then greatest(ceil((v_end - greatest(v_next_start, r.now + r.travel_ms)) / l.spacing_ms), 1) end);
  select * into v_released, v_turn
    from FUNCTION_SET.release_in_turns(w.id, g.name, greatest(v_places, 0)::integer, w.paused, g.last_turn);

  if not FUNCTION_SET.is_anyone_waiting(w.id, g.name) then
    update tickless.gates set due_at = null, last_turn = v_turn where workflow_id = w.id and name = g.name;
    delete from tickless.gates where workflow_id = w.id and name = g.name and last_start is null;
    return;
  end if;
  update tickless.gates set last_turn = v_turn, due_at = case
    -- What was released may expire, be cancelled or wait for another limit, and so leave its place unused.
    when v_released > 0 then tickless.at(v_end)
    when v_next_start >= v_end then to_timestamp(floor(v_next_start / 1000))
    -- Full, or paused. The end of a run or an edit of the workflow makes it due.
    else null end
  where workflow_id = w.id and name = g.name;
end $$;

-- Tells the gates of outcomes that have been written. Returns whether any became due.
create function FUNCTION_SET.settle_gates(p_now timestamptz, p_outcomes FUNCTION_SET.outcome[]) returns boolean
language plpgsql as $$
declare
  v_returned boolean;
begin
  -- A start that went unused is given back, unless a later one has been granted. At one a day it would cost a day.
  update tickless.gates g set
    last_start = g.last_start - unused.spacing_ms, due_at = case when g.due_at is not null then p_now end
  from (
    select w.id, gate.name, gate.spacing_ms, o.send_at
    from unnest(p_outcomes) o join tickless.workflows w on w.id = o.workflow_id collate "C",
      unnest(FUNCTION_SET.read_gates(w, o.id)) gate
    where o.send_at is not null and gate.spacing_ms is not null offset 0) unused
  where g.workflow_id = unused.id and g.name = unused.name collate "C" and g.last_start = unused.send_at;
  v_returned := found;
  return FUNCTION_SET.recheck_gates_of(p_now,
    array(select id from unnest(p_outcomes)), array(select workflow_id from unnest(p_outcomes))) or v_returned;
end $$;

-- Makes due the gates at which these executions held a place, or are now parked. p_workflow_ids says where each ran, if
-- it may have moved since. The caller holds the workflows' locks. Returns whether there were any.
create function FUNCTION_SET.recheck_gates_of(p_now timestamptz, p_execution_ids text[], p_workflow_ids text[] default '{}')
returns boolean language plpgsql as $$
begin
  insert into tickless.gates (workflow_id, name, due_at)
  select workflow_id, name, p_now from (
    select distinct w.id as workflow_id, g.name
    from unnest(p_execution_ids, p_workflow_ids) given(id, workflow_id)
    join tickless.executions e on e.id = given.id collate "C"
    join tickless.workflows w on w.id = coalesce(given.workflow_id collate "C", e.workflow_id), lateral (
      select e.gate where e.parked in ('rate', 'scope')
      union all select FUNCTION_SET.gate_of(l.name, l.scope_field, e) from FUNCTION_SET.gated_limits(w.limits) l
      where e.parked is null and (l.concurrency is not null or l.name = 'rate:all' and FUNCTION_SET.cap_of(w) is not null)
    ) g(name) offset 0) touched
  where FUNCTION_SET.is_anyone_waiting(workflow_id, name) order by workflow_id, name
  on conflict (workflow_id, name) do update set due_at = least(gates.due_at, p_now);
  return found;
end $$;

-- For a schedule that leaves its scope, or is deleted, while it runs. Returns whether others waited for its places.
create function FUNCTION_SET.recheck_gates_of_schedule(p_now timestamptz, p_id bigint) returns boolean language plpgsql as $$
begin
  return FUNCTION_SET.recheck_gates_of(p_now, array(
    select id from tickless.executions where schedule_id = p_id and finished_at is null and (status = 'running') is true));
end $$;

-- After an edit of these workflows, whose locks the caller holds. Gates become due, and the claim reads the new limits,
-- so a long queue is not rewritten. Returns whether anything became due.
create function FUNCTION_SET.release_after_edit(p_workflow_ids text[]) returns boolean
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_has_gates boolean;
begin
  update tickless.gates set due_at = to_timestamp(0)
    where workflow_id = any(p_workflow_ids collate "C")
      and (name <> 'capacity' and FUNCTION_SET.is_anyone_waiting(workflow_id, name)) is true;
  v_has_gates := found;
  return FUNCTION_SET.unpark(p_workflow_ids, '{}') or v_has_gates;
end $$;

-- How many executions of the whole workflow may run at once, or null for any number.
create function FUNCTION_SET.cap_of(w tickless.workflows) returns integer language sql immutable
  return least(w.max_concurrency,
    jsonb_path_query_first(w.limits, '$[*] ? (exists(@.concurrency) && !exists(@.by)).concurrency')::integer);

-- The limits that have gates: rates, and concurrencies with a `by`. Of two rates with one `by`, the slower holds.
-- A name holds no figure, so that an edit keeps both the queue and the last start.
create function FUNCTION_SET.gated_limits(p_limits jsonb)
returns table (name text, scope_field text, concurrency integer, spacing_ms float8) language sql immutable as $$
  select case when rate is null then 'concurrency:' else 'rate:' end || coalesce(l.by, 'all'),
    l.by, min(l.concurrency), max(per_secs * 1000.0::float8 / rate)
  from jsonb_to_recordset(p_limits) l(rate integer, per_secs integer, concurrency integer, by text)
  where rate is not null or l.by is not null
  group by 1, 2
$$;

-- The gate of a limit that an execution must pass. Null is one value; hashing keeps long values inside an index row.
create function FUNCTION_SET.gate_of(p_limit text, p_scope_field text, e tickless.executions) returns text
language sql immutable
  return p_limit || '/' || coalesce(md5(case p_scope_field
    when 'tenant_id' then e.tenant_id when 'workspace_id' then e.workspace_id when 'user_id' then e.user_id end), '');

-- A claim grants a rate's starts up to here. Its gate is due when a newcomer could pass, and no later.
create function FUNCTION_SET.end_of_second(epoch_ms float8) returns float8 language sql immutable
  return (floor(epoch_ms / 1000) + 1) * 1000;
