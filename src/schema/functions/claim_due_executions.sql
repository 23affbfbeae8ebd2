-- The claim leases a batch of due executions to one drain. Recovery from a crash is the same claim finding a lease that
-- has ended. Its steps are, in order:
--
-- 1. open_due_gates (shared/limits.sql) makes due the parked executions that a rate or a concurrency now lets through.
-- 2. find_room works out how many more requests each destination (a workflow, or an origin) may have in flight.
-- 3. pick_due_executions locks due executions by priority and by tenant, passing over destinations without room.
-- 4. examine_executions decides what each is claimed for, such as a delivery, an ended lease or an expiry.
-- 5. trim_to_room leaves out those that exceed the claim's size in bytes or their destination's room. fill_batches
--    (shared/batches.sql) adds those that can share their requests, and use_room takes the requests off the room.
-- 6. apply_limits checks each schedule's overlap rule, and each workflow's rates and concurrencies.
-- 7. lease_executions writes the leases. If a destination has filled up, the claim goes back to step 3.
-- 8. measure_backlog reports what is still due, so that the drain can decide whether to go on or to call helpers.
--
-- The claim locks executions before their schedules and workflows, which is the reverse of every other writer (see
-- shared/locks.sql). It would deadlock with them if it waited for a lock, so it always uses `skip locked`.
--
-- Three idioms here and in the other files keep the planner on the right index. A function's plans are cached, often
-- from when the tables were empty, and a burst arrives faster than ANALYZE, so the statistics cannot be trusted.
--
-- - The `set` clauses on an entry point also hold for all that it calls. They rule out table scans and the joins that
--   read a whole table, which leaves index lookups. `jit = off` is needed because the huge cost that Postgres gives to
--   a disabled plan would trigger compilation. `force_generic_plan` saves planning each statement on every call.
-- - A condition written `(...) is true` cannot be matched to an index, so it only filters the rows that the bare
--   conditions find. Otherwise the planner might choose, say, the index on status and read every running execution.
-- - `offset 0` stops the planner from merging a subquery into the query around it. The subquery then runs as written,
--   and its expressions are worked out once for each row rather than once for each use.

-- ClaimRequest in store/executions/claim.ts says what each member means.
create type FUNCTION_SET.claim_request as (
  now float8, token text, drain_id text, lease_margin_secs float8, max_rows integer, max_bytes integer, turn integer,
  is_early boolean, travel_ms float8, passed_over text[], max_drains integer, max_in_flight integer,
  count_up_to integer, overdue_before float8, max_rows_with_batches integer
);

-- A candidate is a due execution that the claim has locked, with the facts needed to decide what to do with it.
-- has_ceiling means that its workflow sets no concurrency of its own, so the default of max_in_flight applies.
-- batch_size is null unless it can share a request, and batch_tenant is null if tenants may be mixed.
create type FUNCTION_SET.candidate as (
  id text collate "C", schedule_id bigint, workflow_id text collate "C", claimed_for text, timeout_secs integer,
  overlap text, has_limits boolean, has_ceiling boolean, url text, bytes integer, calendar_id text, gate text,
  send_at float8, batch_size integer, batch_tenant text, is_passenger boolean
);

-- Returns the leased executions, each with what it was claimed for. Only 'deliver' spends an attempt. For the other
-- reasons the drain sends no request, and just settles the execution.
create function FUNCTION_SET.claim_due_executions(p_request json) returns json
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  r FUNCTION_SET.claim_request := json_populate_record(null::FUNCTION_SET.claim_request, p_request);
  v_room jsonb := FUNCTION_SET.find_room(r);
  v_passed_over jsonb := FUNCTION_SET.workflows_without_room(v_room, r);
  -- Locking and examining rows that then do not fit would be most of the cost of a claim at a ceiling. So the first
  -- pick takes only as many as would fit in whichever destination they are for, and a second pick takes the rest.
  v_limit integer := least(r.max_rows, FUNCTION_SET.least_room(r, v_room));
  v_turn integer := r.turn;
  v_picked text[];
  v_is_exhausted boolean;
  v_candidates FUNCTION_SET.candidate[];
  v_has_batches boolean;
  v_has_filled boolean;
  v_claimed FUNCTION_SET.candidate[] := '{}';
  v_rows json[] := '{}';
begin
  if not r.is_early then
    perform FUNCTION_SET.open_due_gates(r);
  end if;

  -- When a destination fills up, the claim picks again without it. Otherwise that destination's backlog would hide the
  -- executions that are due behind it (P8).
  for round in 1..5 loop
    select * into v_picked, v_turn, v_is_exhausted
      from FUNCTION_SET.pick_due_executions(tickless.at(r.now), v_limit, v_passed_over, v_turn);
    v_picked := FUNCTION_SET.without_unread_entries(v_picked);
    exit when v_picked = '{}';
    v_candidates := FUNCTION_SET.examine_executions(r, v_picked);
    v_candidates := FUNCTION_SET.trim_to_room(r, v_room, v_candidates);
    v_has_batches := exists (select from unnest(v_candidates) where batch_size is not null);
    if v_has_batches then
      select * into v_candidates, v_turn
        from FUNCTION_SET.fill_batches(r, r.max_rows_with_batches - cardinality(v_claimed), v_candidates, v_turn);
      v_candidates := FUNCTION_SET.mark_passengers(v_candidates);
    end if;
    select * into v_room, v_has_filled from FUNCTION_SET.use_room(r, v_room, v_candidates);
    v_candidates := FUNCTION_SET.apply_limits(r, v_candidates);
    -- A limit may have held back the candidate whose request the passengers were to share.
    if v_has_batches then
      v_candidates := FUNCTION_SET.mark_passengers(v_candidates);
    end if;
    v_rows := v_rows || FUNCTION_SET.lease_executions(r, v_candidates);
    v_claimed := v_claimed || v_candidates;
    if v_has_filled then
      v_passed_over := FUNCTION_SET.workflows_without_room(v_room, r);
    end if;
    exit when not v_has_filled and cardinality(v_candidates) < v_limit;
    v_limit := r.max_rows - cardinality(v_claimed);
    r.max_bytes := r.max_bytes - (select coalesce(sum(bytes), 0) from unnest(v_candidates));
    exit when v_limit <= 0 or r.max_bytes <= 0;
  end loop;

  return json_build_object(
    'executions', v_rows,
    'workflows', FUNCTION_SET.describe_workflows(array(select distinct workflow_id from unnest(v_claimed))),
    'working_days', array(select FUNCTION_SET.working_days(calendar_id) from unnest(v_claimed)
      where calendar_id is not null group by calendar_id),
    'has_ended_pause', (
      select min(paused_until) from tickless.schedules where state = 'paused') <= tickless.at(r.now) is true,
    'has_unread_entries', FUNCTION_SET.has_unread_entries(),
    'turn', v_turn,
    'backlog', FUNCTION_SET.measure_backlog(r, v_room, v_passed_over, v_is_exhausted));
end $$;

-- Returns how many more requests each busy destination may have in flight, keyed by workflow id and by origin. A
-- destination that is not listed has its whole ceiling. A room of 0 does not stop workflows with a concurrency of their
-- own, since they have no ceiling. A room of -1 closes the destination to those workflows too.
create function FUNCTION_SET.find_room(r FUNCTION_SET.claim_request) returns jsonb language plpgsql as $$
declare
  v_now timestamptz := tickless.at(r.now);
begin
  return (
    with leases as materialized (
      select running.*, tickless.origin_of(w.url) as origin, FUNCTION_SET.concurrency_of(w) is null as has_ceiling
      from (
        select claimed_by as drain, workflow_id, count(*) as requests from tickless.executions
        where claim_token is not null and claimed_by is not null and (due_at > v_now and status = 'running') is true
        group by claimed_by, workflow_id) running
      join tickless.workflows w on w.id = running.workflow_id
    ), older as (
      -- Only drains older than this one count. If all counted, each could give way to the others and none would work.
      select drain, workflow_id, origin,
        8 * sum(requests) over (partition by workflow_id) >= sum(requests) over (partition by origin) as is_large
      from leases where drain < r.drain_id collate "C"
    ), occupiers as (
      -- This counts the drains that each destination occupies. A workflow is large if it has at least an eighth of its
      -- origin's requests. A drain counts against its large workflows, or one of those could close the whole origin. If
      -- it has no large one at an origin, it counts against the origin, or a thousand workflows on one hanging host
      -- would each get a share of the drains.
      select count(distinct drain) as drains, case when is_large then workflow_id else origin end as destination
      from (select *, bool_or(is_large) over (partition by drain, origin) as has_large from older) marked
      where is_large or not has_large group by destination
    ), rooms(destination, room) as (
      select workflow_id, greatest(r.max_in_flight - sum(requests), 0) from leases where has_ceiling group by 1
      -- An origin's ceiling is twice a workflow's, so that a workflow that hangs leaves room for the others at its
      -- origin.
      union all select origin, greatest(2 * r.max_in_flight - sum(requests), 0) from leases where has_ceiling group by 1
      -- Each drain occupies one of QStash's parallel deliveries. Once max_drains are at work, a destination that has
      -- its share of them is closed, or a slow one could occupy them all and delay every other destination (P8).
      union all select destination, -1 from occupiers
      where (select count(distinct drain) from older) >= r.max_drains
        and drains * (select count(*) from occupiers) >= r.max_drains)
    select coalesce(jsonb_object_agg(destination, room), '{}')
    from (select destination, min(room) as room from rooms group by destination) least_room);
end $$;

-- Returns how many more requests fit in every destination that has any room.
create function FUNCTION_SET.least_room(r FUNCTION_SET.claim_request, p_room jsonb) returns integer
language plpgsql as $$
begin
  return least(r.max_in_flight, (select min(value::integer) from jsonb_each(p_room) where value::integer > 0));
end $$;

-- Returns the workflows that the claim must pass over. They are the keys of an object rather than an array, because the
-- claim looks up every due row in them, and an array would have to be searched from end to end.
create function FUNCTION_SET.workflows_without_room(p_room jsonb, r FUNCTION_SET.claim_request) returns jsonb
language plpgsql as $$
begin
  return (
    select coalesce(jsonb_object_agg(w.id, true), '{}')
    from (
      select key, value::integer < 0 from jsonb_each(p_room) where value::integer <= 0
      union all select unnest(r.passed_over), true) without_room(destination, is_closed),
    lateral (
      select id from tickless.workflows where id = destination collate "C"
      union all select id from tickless.workflows w
      where tickless.origin_of(url) = destination and (is_closed or FUNCTION_SET.concurrency_of(w) is null)) w);
end $$;

-- Locks up to p_limit due executions. The highest priority comes first, tenants take turns within a priority, and each
-- tenant's oldest executions come first. is_exhausted means that nothing is due, not even a row that another writer has
-- locked, except in the workflows that are passed over.
create function FUNCTION_SET.pick_due_executions(
  p_now timestamptz, p_limit integer, p_passed_over jsonb,
  out picked text[], inout turn integer, out is_exhausted boolean
) language plpgsql as $$
declare
  v_first record := FUNCTION_SET.find_first_due(p_now, p_passed_over);
  v_seconds float8[];
  v_priorities integer[];
  v_priority integer;
  v_found text[];
begin
  picked := '{}';
  is_exhausted := v_first.at is null;
  if is_exhausted or p_limit = 0 then
    return;
  end if;
  -- While another claim has a workflow's gates, its executions would be locked and examined here only to be left out.
  while FUNCTION_SET.are_gates_taken(v_first.workflow) loop
    p_passed_over := p_passed_over || jsonb_build_object(v_first.workflow, true);
    v_first := FUNCTION_SET.find_first_due(p_now, p_passed_over);
  end loop;
  select array_agg(slot), array_agg(top_priority), max(top_priority) into v_seconds, v_priorities, v_priority
    from FUNCTION_SET.find_due_seconds(v_first.at, p_now, p_passed_over);
  while v_priority is not null loop
    select * into v_found, turn from FUNCTION_SET.pick_in_turns(p_now,
      array(select slot from unnest(v_seconds, v_priorities) due(slot, priority) where priority = v_priority),
      v_priority, p_limit - cardinality(picked), p_passed_over, picked, turn);
    picked := picked || v_found;
    exit when cardinality(picked) >= p_limit;

    -- This finds the highest priority that is left in each second. If the last pick found nothing, another claim has
    -- locked what remains at that priority, so the search moves below it. Otherwise the loop would never end.
    select array_agg(slot), array_agg(priority), max(priority) into v_seconds, v_priorities, v_priority from (
      select slot, case when due.priority < v_priority then due.priority else (
        select e.priority from tickless.executions e
        where due_at is not null and tickless.due_second(due_at) = slot
          and e.priority <= v_priority - (v_found = '{}')::integer
          and (due_at <= p_now and not p_passed_over ? workflow_id and id <> all(picked)) is true
        order by tickless.due_second(due_at), e.priority desc limit 1) end as priority
      from unnest(v_seconds, v_priorities) due(slot, priority) offset 0) lowered
    where priority is not null;
  end loop;
end $$;

-- Lists the seconds from p_from in which something is due, oldest first, each with its highest priority. It costs one
-- index lookup for each second, and nothing for executions that are not due. After 3,600 seconds it jumps to the last
-- five minutes, so that a very long backlog neither slows every claim nor hides new work of a higher priority.
create function FUNCTION_SET.find_due_seconds(p_from timestamptz, p_now timestamptz, p_passed_over jsonb)
returns table (slot float8, top_priority integer) language plpgsql as $$
declare
  v_count integer := 0;
begin
  slot := tickless.due_second(p_from) - 1;
  loop
    select tickless.due_second(due_at), priority into slot, top_priority from tickless.executions
      where due_at is not null
        and tickless.due_second(due_at) > slot and tickless.due_second(due_at) <= tickless.due_second(p_now)
        and (due_at <= p_now and not p_passed_over ? workflow_id) is true
      order by tickless.due_second(due_at), priority desc limit 1;
    exit when not found;
    return next;
    v_count := v_count + 1;
    if v_count = 3600 then
      slot := greatest(slot, tickless.due_second(p_now) - 300);
    end if;
  end loop;
end $$;

-- Returns the time and the workflow of the first due execution that is not passed over, or nulls if there is none.
-- Every claim passes over a backlog that is at its ceiling. If each read all of it, the backlog's cost would grow with
-- the square of its size. So after every 50 rows the search jumps past all others of the same time and workflow. Where
-- such groups are small, a jump after each row would be slower than reading on.
create function FUNCTION_SET.find_first_due(
  p_now timestamptz, p_passed_over jsonb, out at timestamptz, out workflow text
) language plpgsql as $$
begin
  at := '-infinity';
  workflow := '';
  loop
    select due_at, workflow_id into at, workflow from (
      select due_at, workflow_id, row_number() over (rows unbounded preceding) as ordinal from (
        select due_at, workflow_id from tickless.executions
        where (due_at, workflow_id) > (at, workflow collate "C") and due_at <= p_now and finished_at is null
        order by due_at, workflow_id limit 50) following) numbered
    where ordinal = 50 or not p_passed_over ? workflow_id limit 1;
    exit when not found or not p_passed_over ? workflow;
  end loop;
end $$;

-- Shares p_limit evenly among the tenants that have something due at this priority, so that one tenant's backlog cannot
-- delay the others (P10). A tenant's turn is a hash of its id, and the rotation starts after `turn`. Returns the
-- tenants' executions interleaved, and the turn of the last tenant served.
create function FUNCTION_SET.pick_in_turns(
  p_now timestamptz, p_seconds float8[], p_priority integer, p_limit integer, p_passed_over jsonb, p_taken text[],
  out picked text[], inout turn integer
) language plpgsql as $$
declare
  v_start bigint := turn;
  v_tenants_per_second integer := least(p_limit, greatest(2, 2000 / cardinality(p_seconds)));
begin
  with recursive walk(slot, tenant, last, ordinal) as (
    -- Each step jumps to a second's next tenant with one index lookup, without reading the rows in between. There are
    -- two walks for each second: from v_start to the highest turn, and from the lowest turn round to v_start.
    select slot, after, last, 0
    from unnest(p_seconds) slot, (values (v_start, 2147483647), (-2147483649, v_start)) part(after, last)
    union all
    select slot, (
      select tickless.turn_of(tenant_id)::bigint from tickless.executions
      where due_at is not null and tickless.due_second(due_at) = slot and priority = p_priority
        and tickless.turn_of(tenant_id) > tenant and tickless.turn_of(tenant_id) <= last
        and (due_at <= p_now and not p_passed_over ? workflow_id and id <> all(p_taken)) is true
      order by tickless.turn_of(tenant_id) limit 1), last, ordinal + 1
    from walk where tenant is not null and ordinal < v_tenants_per_second
  ), tenants as materialized (
    select tenant::integer, tenant <= v_start as has_wrapped, array_agg(slot order by slot) as seconds
    from walk where ordinal > 0 and tenant is not null group by walk.tenant order by 2, 1 limit p_limit
  ), locked as materialized (
    select id, nth, has_wrapped, tenant from tenants, lateral (
      select id, row_number() over () as nth from unnest(seconds) slot, lateral (
        select id from tickless.executions
        where due_at is not null and tickless.due_second(due_at) = slot and priority = p_priority
          and tickless.turn_of(tenant_id) = tenant
          and (due_at <= p_now and not p_passed_over ? workflow_id and id <> all(p_taken)) is true
        limit p_limit for update skip locked) of_second
      limit p_limit / (select count(*) from tenants)) of_tenant)
  select coalesce(array_agg(id order by nth, has_wrapped, tenant), '{}'),
    coalesce((array_agg(tenant order by nth desc, has_wrapped desc, tenant desc))[1], v_start)
  into picked, turn from locked;
end $$;

-- Decides what each picked execution is claimed for, before overlap and limits are considered.
create function FUNCTION_SET.examine_executions(r FUNCTION_SET.claim_request, p_ids text[])
returns FUNCTION_SET.candidate[] language plpgsql as $$
begin
  return array(
    select (e.id, e.schedule_id, e.workflow_id,
      case
        when e.status = 'running' then 'lapsed'
        when e.is_outdated is true and FUNCTION_SET.is_replaced(tickless.at(r.now), e) then 'replaced'
        when e.attempt = e.earlier_attempts and e.trigger = 'schedule' and not e.replayed
          and tickless.at(r.now) >= e.ready_at + make_interval(secs => s.expires_after_secs + 1) then 'expired'
        when e.gate is not null and FUNCTION_SET.is_superseded(r, e) then 'superseded'
        when w.paused and e.trigger <> 'manual' then 'held'
        else 'deliver' end,
      coalesce(w.timeout_secs, 0), s.overlap, w.max_concurrency is not null or w.limits is not null,
      case when w.limits is null then w.max_concurrency else FUNCTION_SET.concurrency_of(w) end is null,
      w.url, octet_length(coalesce(e.content, s.content)) + FUNCTION_SET.carried_step_bytes(e.step_bytes),
      s.calendar ->> 'calendarId',
      null, null,
      case when w.batch is not null and e.attempt = e.earlier_attempts + e.snoozes and not s.is_alert
        then FUNCTION_SET.batch_of(w.batch, w.body, w.method) -> 'size' end,
      case when w.batch -> 'mix_tenants' = 'false' then e.tenant_id end, null)::FUNCTION_SET.candidate
    from unnest(p_ids) with ordinality picked(id, ordinal)
    join tickless.executions e on e.id = picked.id
    join tickless.schedules s on s.id = e.schedule_id
    left join tickless.workflows w on w.id = e.workflow_id
    -- An execution that a gate has released goes first. Otherwise those that have just fallen due could use up the
    -- limit every time, and the gate's queue would never move (P10).
    order by e.priority desc, e.gate is null, ordinal);
end $$;

-- Leaves out the candidates that exceed max_bytes or their destination's room. They stay due.
create function FUNCTION_SET.trim_to_room(
  r FUNCTION_SET.claim_request, p_room jsonb, inout candidates FUNCTION_SET.candidate[]
) language plpgsql as $$
begin
  if (select sum(bytes) from unnest(candidates)) < r.max_bytes
    and cardinality(candidates) <= FUNCTION_SET.least_room(r, p_room) then
    return;
  end if;
  with counted as (
    select ordinal, c,
      sum((c).bytes) over (order by ordinal) - (c).bytes < r.max_bytes as fits,
      case when (c).has_ceiling then coalesce((p_room -> (c).workflow_id)::integer, r.max_in_flight)
        - row_number() over (partition by (c).workflow_id order by ordinal) else 1 end as workflow_room,
      case when (c).has_ceiling then coalesce((p_room -> origin)::integer, 2 * r.max_in_flight)
        - row_number() over (partition by origin order by ordinal) else 1 end as origin_room
    from (select unnest(candidates) as c, generate_series(1, cardinality(candidates)) as ordinal) listed,
      tickless.origin_of((c).url) origin)
  select coalesce(array_agg(c order by ordinal) filter (where fits and least(workflow_room, origin_room) >= 0), '{}')
  into candidates from counted;
end $$;

-- Takes the candidates off their destinations' room, and says whether that has filled any. It spares the claim from
-- counting every lease again.
create function FUNCTION_SET.use_room(
  r FUNCTION_SET.claim_request, inout room jsonb, p_candidates FUNCTION_SET.candidate[], out has_filled boolean
) language plpgsql as $$
begin
  select room || coalesce(jsonb_object_agg(destination, remaining), '{}'), min(remaining) = 0 is true
  into room, has_filled from (
    select destination, coalesce((room -> destination)::integer, ceiling) - sum(requests) as remaining
    from (
      select workflow_id, url, count(*) as requests from unnest(p_candidates)
      where has_ceiling and url is not null and is_passenger is not true group by workflow_id, url) used,
    lateral (values (workflow_id, r.max_in_flight), (tickless.origin_of(url), 2 * r.max_in_flight)) d(destination, ceiling)
    group by destination, ceiling) rooms;
end $$;

-- Checks the candidates, in order, against their schedule's overlap rule and their workflow's limits. If another writer
-- has locked a candidate's schedule or workflow, the candidate is left out and stays due.
create function FUNCTION_SET.apply_limits(r FUNCTION_SET.claim_request, p_candidates FUNCTION_SET.candidate[])
returns FUNCTION_SET.candidate[] language plpgsql as $$
declare
  v_kept FUNCTION_SET.candidate[] := '{}';
  v_started bigint[] := '{}';
  v_running jsonb := '{}';
  v_checked record;
  c FUNCTION_SET.candidate;
begin
  if not exists (select from unnest(p_candidates) where has_limits or overlap <> 'allow') then
    return p_candidates;
  end if;
  foreach c in array p_candidates loop
    -- An early claim leaves these candidates for the claim on the second. A run that is just about to end would still
    -- count against them, and they would be parked or skipped for no reason.
    continue when r.is_early and (c.has_limits or c.overlap <> 'allow');
    if c.claimed_for = 'deliver' and c.overlap <> 'allow' then
      c.claimed_for := FUNCTION_SET.check_overlap(c, c.schedule_id = any(v_started));
    end if;
    if c.claimed_for = 'deliver' and c.has_limits then
      v_checked := FUNCTION_SET.check_workflow_limits(r, c, v_running -> c.workflow_id);
      c := v_checked.c;
      v_running := v_running || jsonb_strip_nulls(jsonb_build_object(c.workflow_id, v_checked.running));
    end if;
    continue when c.claimed_for is null;
    if c.claimed_for = 'deliver' then
      v_started := v_started || c.schedule_id;
    end if;
    v_kept := v_kept || c;
  end loop;
  return v_kept;
end $$;

-- Returns what a candidate is claimed for under its schedule's overlap rule, or null if another writer has locked the
-- schedule. p_has_just_started means that this batch already starts another execution of the same schedule.
create function FUNCTION_SET.check_overlap(c FUNCTION_SET.candidate, p_has_just_started boolean) returns text
language plpgsql as $$
declare
  v_snooze_id text;
begin
  -- The lock and the check are separate statements, because only a later statement sees what the claim that last had
  -- the lock wrote. In a single statement, two claims could each start a run.
  select snooze_execution_id into v_snooze_id from tickless.schedules
    where id = c.schedule_id for no key update skip locked;
  if not found then
    return null;
  end if;
  return (
    select case
      when not p_has_just_started and not FUNCTION_SET.is_overlapping(e, c.overlap, coalesce(w.paused, false))
        then 'deliver'
      -- Only a first attempt that nobody asked for is skipped. A snooze or a replay was accepted with a 2xx, so it
      -- waits for the other run to end (P9).
      when c.overlap = 'skip' and e.attempt = e.earlier_attempts and not e.replayed
        and e.id is distinct from v_snooze_id then 'skipped'
      else 'overlap' end
    from tickless.executions e left join tickless.workflows w on w.id = e.workflow_id where e.id = c.id);
end $$;

-- Leases the candidates under the claim's token. Returns them as ClaimedExecution in store/executions/claim.ts.
create function FUNCTION_SET.lease_executions(r FUNCTION_SET.claim_request, p_candidates FUNCTION_SET.candidate[])
returns json[] language plpgsql as $$
declare
  v_now timestamptz := tickless.at(r.now);
  v_rows json[];
begin
  with leased as (
    update tickless.executions e set
      claim_token = r.token, claimed_by = case when c.is_passenger is not true then r.drain_id end,
      due_at = v_now + make_interval(
        secs => r.lease_margin_secs + case when c.claimed_for = 'deliver' then c.timeout_secs else 0 end),
      status = case when c.claimed_for = 'deliver' then 'running' else e.status end,
      -- A parked or handed-back execution comes back due at ready_at, which must not undo the time kept here.
      due_again_at = case when e.due_at > e.ready_at and e.status = 'pending' and e.claim_token is null
        then e.due_at else e.due_again_at end,
      attempt = e.attempt + (c.claimed_for = 'deliver')::integer,
      started_at = coalesce(e.started_at, case when c.claimed_for = 'deliver' then v_now end)
    from unnest(p_candidates) with ordinality c
    where e.id = c.id
    returning e.id, e.schedule_id, e.workflow_id, e.trigger, e.scheduled_for, e.ready_at, e.attempt, e.replayed,
      e.earlier_attempts + e.snoozes as earlier_attempts, e.attempts -> e.attempt::text is not null as was_heard,
      case when e.attempt > 1 then
        FUNCTION_SET.retry_history(e.schedule_id, e.ready_at, e.attempt, e.earlier_attempts, e.attempts)
      end as retry_history,
      e.content, e.traceparent, e.step_bytes, c.claimed_for, c.gate, c.send_at, c.ordinality as ordinal)
  select array_agg(to_json(claimed) order by e.ordinal) into v_rows
  from leased e
  join tickless.schedules s on s.id = e.schedule_id,
  lateral (
    select e.id, e.claimed_for, e.gate, e.send_at, e.schedule_id, e.workflow_id, e.trigger, e.traceparent,
      tickless.ms(e.scheduled_for) as scheduled_for, tickless.ms(e.ready_at) as ready_at, e.attempt,
      e.earlier_attempts, e.replayed, e.was_heard, s.next_execution_id is not distinct from e.id as is_next,
      s.snooze_execution_id is not distinct from e.id as is_snooze, s.skips,
      case when s.snooze_execution_id is not null then FUNCTION_SET.snoozed_until(s.snooze_execution_id)
      end as snoozed_until,
      s.calendar, s.is_alert, s.key, s.label, s.tenant_id, s.workspace_id, s.user_id,
      FUNCTION_SET.max_retries_of(s.max_retries, s.automatic_retries) as max_retries, e.retry_history,
      s.retry_delay_secs, s.catch_up, s.expires_after_secs, e.step_bytes,
      case when e.step_bytes is not null and e.claimed_for = 'deliver'
        then FUNCTION_SET.wake_sequence(v_now, e.id, e.step_bytes) end as steps,
      case when e.claimed_for = 'deliver' then coalesce(e.content, s.content) end as content) claimed;
  return v_rows;
end $$;

-- Returns the workflows as ClaimedWorkflow in store/executions/claim.ts.
create function FUNCTION_SET.describe_workflows(p_ids text[]) returns json language plpgsql as $$
begin
  return (
    select coalesce(json_agg(described), '[]') from (
      select id, url, tickless.origin_of(url) as origin, method, body, sealed, timeout_secs, execution_timeout_secs,
        paused, max_concurrency is not null or (limits @? '$[*].concurrency') is true as has_concurrency,
        FUNCTION_SET.batch_of(batch, body, method) as batch,
        (select min(per_secs) from json_to_recordset(limits::json) l(per_secs integer)) as shortest_per_secs
      from tickless.workflows where id = any(p_ids)) described);
end $$;

-- Reports what the claim left behind, as BacklogReport in store/executions/claim.ts. Rows that another writer has
-- locked count too, or an execution that was locked by an edit would wait for the next tick.
create function FUNCTION_SET.measure_backlog(
  r FUNCTION_SET.claim_request, p_room jsonb, p_passed_over jsonb, p_is_exhausted boolean
) returns json language plpgsql as $$
declare
  v_now timestamptz := tickless.at(r.now);
  v_has_more boolean := not p_is_exhausted and (FUNCTION_SET.find_first_due(v_now, p_passed_over)).at is not null;
  v_rows bigint := 0;
  v_startable bigint := 0;
  v_room jsonb;
  v_passed_over jsonb;
begin
  if r.count_up_to > 0 and (v_has_more or r.passed_over <> '{}') then
    -- The counts decide how many helpers to call. A helper does not inherit this drain's passed_over, so the counts
    -- leave out only the destinations that have no room.
    r.passed_over := '{}';
    v_room := FUNCTION_SET.find_room(r);
    v_passed_over := FUNCTION_SET.workflows_without_room(v_room, r);
    select coalesce(sum(due), 0), coalesce(sum(least(startable, room)), 0) into v_rows, v_startable from (
      select sum(due) as due, sum(least(due, coalesce(
          FUNCTION_SET.concurrency_of(w), (v_room -> workflow_id)::integer, r.max_in_flight))) as startable,
        greatest(coalesce((v_room -> tickless.origin_of(w.url))::integer, 2 * r.max_in_flight),
          sum(FUNCTION_SET.concurrency_of(w))) as room
      from (
        select workflow_id, count(*) as due from (
          select workflow_id from tickless.executions
          where due_at >= (select at from FUNCTION_SET.find_first_due(v_now, v_passed_over)) and due_at <= v_now
            and finished_at is null and not v_passed_over ? workflow_id
          order by due_at limit r.count_up_to) counted
        group by workflow_id) by_workflow
      left join tickless.workflows w on w.id = workflow_id
      group by tickless.origin_of(w.url)) by_origin;
  end if;
  return json_build_object(
    'has_more', v_has_more, 'rows', v_rows, 'startable', v_startable,
    'is_any_full', p_room @? '$.* ? (@ <= 0)',
    'next_gate_at', (select tickless.ms(min(due_at)) from tickless.gates),
    'other_drains', (select count(distinct claimed_by) from tickless.executions
      where claim_token is not null and r.count_up_to > 0 and (claimed_by <> r.drain_id and due_at > v_now) is true));
end $$;
