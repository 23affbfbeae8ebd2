-- Spends a start at each rate's gate. A gate with executions waiting is next due in the second of its next start.
create function tickless_v2.record_start(p_workflow_id text, p_gates tickless_v2.gate_state[], p_at float8) returns void
language plpgsql as $$
declare
  g tickless_v2.gate_state;
begin
  foreach g in array p_gates loop
    continue when g.spacing_ms is null;
    insert into tickless.gates (workflow_id, name, last_start) values (p_workflow_id, g.name, p_at)
    on conflict (workflow_id, name) do update set last_start = p_at, due_at = case when gates.due_at is not null
      then greatest(gates.due_at, to_timestamp(floor((p_at + g.spacing_ms) / 1000))) end;
  end loop;
end $$;
