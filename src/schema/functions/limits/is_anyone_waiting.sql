create function tickless_v2.is_anyone_waiting(p_workflow_id text, p_queue text) returns boolean language plpgsql as $$
begin
  return (
    select true from tickless.executions
    where workflow_id = p_workflow_id collate "C" and tickless.queue_of(parked, gate) = p_queue collate "C"
    order by priority desc, tickless.turn_of(tenant_id) limit 1) is true;
end $$;
