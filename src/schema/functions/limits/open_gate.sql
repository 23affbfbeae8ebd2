-- Releases as many as may start within a second, and decides when to look again.
create function tickless_v2.open_gate(
  r tickless_v2.claim_request, w tickless.workflows, g tickless.gates, p_running integer
) returns void language plpgsql as $$
declare
  v_earliest float8 := r.now + r.travel_ms;
  v_next_start float8;
  v_places float8;
  v_released integer;
  v_turn integer;
  l record;
begin
  select * into l from tickless_v2.gated_limits(w.limits) where name = split_part(g.name, '/', 1);
  v_next_start := greatest(g.last_start + l.spacing_ms, v_earliest);
  -- A limit that has been removed lets its queue go in batches.
  v_places := coalesce(l.concurrency - p_running, ceil((v_earliest + 1000 - v_next_start) / l.spacing_ms), 2000);
  select * into v_released, v_turn
    from tickless_v2.release_in_turns(w.id, g.name, least(greatest(v_places, 0), 2000)::integer, w.paused, g.last_turn);

  if not tickless_v2.is_anyone_waiting(w.id, g.name) then
    update tickless.gates set due_at = null, last_turn = v_turn where workflow_id = w.id and name = g.name;
    delete from tickless.gates where workflow_id = w.id and name = g.name and last_start is null;
    return;
  end if;
  update tickless.gates set last_turn = v_turn, due_at = case
    -- What was released may expire, be cancelled or wait for another limit, and so leave its place unused.
    when v_released > 0 then to_timestamp(floor(r.now / 1000) + 1)
    when v_places <= 0 and l.spacing_ms is not null then to_timestamp(floor(v_next_start / 1000))
    -- Full, or paused. The end of a run or an edit of the workflow makes it due.
    else null end
  where workflow_id = w.id and name = g.name;
end $$;
