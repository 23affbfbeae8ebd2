-- Looks at the gates that are not due and have had no start since p_started_before. It deletes those without a queue,
-- and makes stalled ones due. It takes up to p_limit of them, a different sample each time, and never waits for a lock.
-- Returns whether any became due.
create function FUNCTION_SET.tend_gates(p_now timestamptz, p_started_before float8, p_limit integer) returns boolean
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_sample FUNCTION_SET.gate_key[] := array(
    select (workflow_id, name)::FUNCTION_SET.gate_key from (
      select workflow_id, name from tickless.gates where due_at is null and last_start is null
      union all
      select workflow_id, name from tickless.gates where due_at is null and last_start < p_started_before) idle
    order by hashtext(name || p_now) limit p_limit);
  v_stalled FUNCTION_SET.gate_key[] := array(select k from unnest(v_sample) k where FUNCTION_SET.is_stalled(k));
begin
  -- A limit `by` user would otherwise keep a gate for every user there ever was.
  delete from tickless.gates where ctid = any(array(
    select g.ctid from unnest(v_sample) k, lateral (
      select ctid from tickless.gates
      where workflow_id = k.workflow_id and name = k.name
        and (due_at is null and coalesce(last_start, 0) < p_started_before) is true
        and not FUNCTION_SET.has_queue(workflow_id, name)
      for update skip locked) g));
  update tickless.gates set due_at = p_now where ctid = any(array(
    select g.ctid from unnest(v_stalled) k, lateral (
      select ctid from tickless.gates where workflow_id = k.workflow_id and name = k.name for update skip locked) g));
  return found;
end $$;

-- Whether a gate has a queue that no end of a run will release. That happens when release 2, which names the gates
-- differently, has parked the executions or has ended the runs.
create function FUNCTION_SET.is_stalled(k FUNCTION_SET.gate_key) returns boolean language plpgsql as $$
declare
  e tickless.executions := FUNCTION_SET.first_in_queue(k.workflow_id, k.name);
  w tickless.workflows;
  g FUNCTION_SET.gate_state;
begin
  select * into w from tickless.workflows where id = k.workflow_id;
  if e.id is null or w.paused then
    return false;
  end if;
  g := FUNCTION_SET.gate_named(w, e, k.name);
  return g.concurrency is null or FUNCTION_SET.count_running(e, g) < g.concurrency;
end $$;
