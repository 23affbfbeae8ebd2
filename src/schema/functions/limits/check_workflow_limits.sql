-- Lets a candidate through all its workflow's limits, or names the one that it must wait for. `running` carries
-- count_running from one candidate to the next, and is null for the first. claimed_for is null if the workflow is locked.
create function tickless_v2.check_workflow_limits(
  r tickless_v2.claim_request, inout c tickless_v2.candidate, inout running jsonb
) language plpgsql as $$
declare
  w tickless.workflows;
  v_gates tickless_v2.gate_state[] := '{}';
  v_slowest tickless_v2.gate_state;
  v_full text;
  v_name text;
begin
  select * into w from tickless.workflows where id = c.workflow_id for no key update skip locked;
  if not found then
    c.claimed_for := null;
    return;
  end if;
  running := coalesce(running, tickless_v2.count_running(w));
  if w.limits is not null then
    v_gates := tickless_v2.read_gates(w, c.id);
    select * into v_slowest from unnest(v_gates) where spacing_ms is not null order by next_start desc nulls last;
    select name into v_full from unnest(v_gates) where (running -> name)::integer >= concurrency;
  end if;

  -- The longest wait first, so that an execution seldom moves from one queue to another.
  if v_slowest.next_start >= tickless_v2.end_of_second(r.now) then
    c.claimed_for := 'rate';
    c.gate := v_slowest.name;
  elsif v_full is not null then
    c.claimed_for := 'scope';
    c.gate := v_full;
  elsif (running -> 'capacity')::integer >= tickless_v2.cap_of(w) then
    -- A rate for the whole workflow shares its queue with the cap, or executions would pass to and fro between them.
    c.gate := (select name from unnest(v_gates) where name = 'rate:all/');
    c.claimed_for := case when c.gate is null then 'capacity' else 'scope' end;
  else
    foreach v_name in array 'capacity'::text || array(select name from unnest(v_gates) where concurrency is not null) loop
      running := running || jsonb_build_object(v_name, coalesce((running -> v_name)::integer, 0) + 1);
    end loop;
    if v_slowest.name is not null then
      c.send_at := greatest(v_slowest.next_start, r.now + r.travel_ms);
      perform tickless_v2.record_start(w.id, v_gates, c.send_at);
    end if;
  end if;
end $$;
