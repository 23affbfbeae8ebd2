-- Releases as many as may start in this second, and decides when to look again. p_running is from count_running.
create function tickless_v2.open_gate(
  r tickless_v2.claim_request, w tickless.workflows, g tickless.gates, p_running jsonb
) returns void language plpgsql as $$
declare
  v_end float8 := tickless_v2.end_of_second(r.now);
  v_next_start float8;
  v_places float8;
  v_released integer;
  v_turn integer;
  l record;
begin
  select * into l from tickless_v2.gated_limits(w.limits) where name = split_part(g.name, '/', 1);
  v_next_start := g.last_start + l.spacing_ms;
  -- `least` passes over the nulls of what does not apply. A limit that has been removed lets its queue go in batches.
  v_places := least(2000,
    l.concurrency - coalesce((p_running -> g.name)::integer, 0),
    case when l.name = 'rate:all' then tickless_v2.cap_of(w) - (p_running -> 'capacity')::integer end,
    case when v_next_start >= v_end then 0 when l.spacing_ms is not null
      then greatest(ceil((v_end - greatest(v_next_start, r.now + r.travel_ms)) / l.spacing_ms), 1) end);
  select * into v_released, v_turn
    from tickless_v2.release_in_turns(w.id, g.name, greatest(v_places, 0)::integer, w.paused, g.last_turn);

  if not tickless_v2.is_anyone_waiting(w.id, g.name) then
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
