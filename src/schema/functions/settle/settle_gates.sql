-- Tells the gates of outcomes that have been written. Returns whether any became due.
create function tickless_v2.settle_gates(p_now timestamptz, p_outcomes tickless_v2.outcome[]) returns boolean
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
      unnest(tickless_v2.read_gates(w, o.id)) gate
    where o.send_at is not null and gate.spacing_ms is not null offset 0) unused
  where g.workflow_id = unused.id and g.name = unused.name collate "C" and g.last_start = unused.send_at;
  v_returned := found;
  return tickless_v2.recheck_gates_of(p_now,
    array(select id from unnest(p_outcomes)), array(select workflow_id from unnest(p_outcomes))) or v_returned;
end $$;
