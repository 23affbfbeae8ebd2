-- The gates that an execution must pass.
create function tickless_v2.read_gates(w tickless.workflows, p_execution_id text) returns tickless_v2.gate_state[]
language plpgsql as $$
begin
  return array(
    select (gate_name, l.concurrency, l.spacing_ms, l.spacing_ms + (
      select last_start from tickless.gates g where g.workflow_id = w.id and g.name = gate_name collate "C")
    )::tickless_v2.gate_state
    from tickless.executions e, tickless_v2.gated_limits(w.limits) l,
      tickless_v2.gate_of(l.name, l.scope_field, e) gate_name
    where e.id = p_execution_id collate "C");
end $$;
