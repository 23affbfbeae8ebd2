-- Releases what may start after an edit of these workflows, whose locks the caller holds. It only makes their gates
-- due, and the next claim applies the new limits, so the edit need not rewrite a long queue. Returns whether anything
-- became due.
create function FUNCTION_SET.release_after_edit(p_workflow_ids text[]) returns boolean
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_is_any_gate_due boolean := FUNCTION_SET.make_gates_due(to_timestamp(0), array(
    select (workflow_id, name)::FUNCTION_SET.gate_key from (
      select workflow_id, name from tickless.gates where workflow_id = any(p_workflow_ids collate "C")
      -- Release 2 stored this queue without a row for its gate.
      union select unnest(p_workflow_ids), 'capacity') queues));
begin
  return FUNCTION_SET.unpark(p_workflow_ids, '{}') or v_is_any_gate_due;
end $$;
