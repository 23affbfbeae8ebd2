-- Adds an event to the audit log of each schedule. p_origin says who made the change: it holds key_id, key_name, door
-- and reason. The engine's routine writes pass no origin, and are not recorded.
create function FUNCTION_SET.record_events(
  p_now timestamptz, p_schedule_ids bigint[], p_action text, p_origin jsonb, p_fields text[] default '{}'
) returns void language plpgsql as $$
begin
  insert into tickless.events (at, action, schedule_id, workflow_id, tenant_id, workspace_id, user_id,
    key_id, key_name, door, reason, fields)
  select p_now, p_action, id, workflow_id, tenant_id, workspace_id, user_id,
    p_origin ->> 'key_id', p_origin ->> 'key_name', p_origin ->> 'door', p_origin ->> 'reason', p_fields
  from tickless.schedules where id = any(p_schedule_ids) and p_origin is not null order by id;
end $$;
