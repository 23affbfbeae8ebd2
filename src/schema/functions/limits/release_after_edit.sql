-- After an edit of these workflows, whose locks the caller holds. Gates become due, and the claim reads the new limits,
-- so a long queue is not rewritten. Returns whether anything became due.
create function tickless_v2.release_after_edit(p_workflow_ids text[]) returns boolean
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_has_gates boolean;
begin
  update tickless.gates set due_at = to_timestamp(0)
    where workflow_id = any(p_workflow_ids collate "C")
      and (name <> 'capacity' and tickless_v2.is_anyone_waiting(workflow_id, name)) is true;
  v_has_gates := found;
  return tickless_v2.unpark(p_workflow_ids, '{}') or v_has_gates;
end $$;
