-- Erases what is stored under a tenant, a workspace or a user, a bounded amount in each call. test/api/erase.test.ts
-- searches a dump of every table afterwards, so a new table that holds a scope's data must be dealt with here.

-- Whether a row lies within the scope, which is a JSON object of scope fields. Postgres inlines this, and a custom plan
-- then sees a plain comparison that an index can serve.
create function FUNCTION_SET.is_within(p_scope jsonb, p_tenant_id text, p_workspace_id text, p_user_id text)
returns boolean language sql immutable as $$
  select (p_scope ->> 'tenant_id' is null or p_tenant_id = p_scope ->> 'tenant_id')
    and (p_scope ->> 'workspace_id' is null or p_workspace_id = p_scope ->> 'workspace_id')
    and (p_scope ->> 'user_id' is null or p_user_id = p_scope ->> 'user_id')
$$;

-- Whether the scope has rows under more than one tenant.
create function FUNCTION_SET.spans_tenants(p_scope jsonb) returns boolean language plpgsql
set jit = off set plan_cache_mode = force_custom_plan
as $$
begin
  return (select count(distinct tenant_id) > 1 from (
    select tenant_id, workspace_id, user_id from tickless.schedules where not is_alert
    union all select tenant_id, workspace_id, user_id from tickless.events
    union all select tenant_id, workspace_id, user_id from tickless.inbox
    union all select tenant_id collate "C", workspace_id collate "C", user_id collate "C" from tickless.api_keys
  ) stored where FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id));
end $$;

-- Returns how many records it erased, whether more are left, and the times at which it made something due.
create function FUNCTION_SET.erase_scope(
  p_now timestamptz, p_scope jsonb, p_max_schedules integer, p_max_rows integer, p_origin jsonb
) returns json language plpgsql
set enable_seqscan = off set jit = off set plan_cache_mode = force_custom_plan
as $$
declare
  v_keys integer := FUNCTION_SET.erase_keys(p_scope);
  -- This waits for a reader that is applying the entries, so the next statement sees the schedules that they became.
  v_entries integer := FUNCTION_SET.erase_inbox_entries(p_scope);
  v_schedules bigint[] := array(
    select id from tickless.schedules
    where not is_alert and FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id) limit p_max_schedules);
  v_executions text[];
  v_of_events bigint[];
  v_due json;
  v_count integer;
  v_more boolean;
begin
  perform FUNCTION_SET.lock_schedules(v_schedules, array(
    select distinct workflow_id from tickless.executions where schedule_id = any(v_schedules) and finished_at is null));
  -- An edit may have moved a schedule out of the scope before it was locked.
  perform tickless.expect(not exists (select from tickless.schedules where id = any(v_schedules)
    and FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id) is not true), 'the scope of a schedule');

  -- A long history is deleted over several calls, and its schedule goes with the last of it.
  with deleted as (
    delete from tickless.executions where id = any(array(
      select id from tickless.executions where schedule_id = any(v_schedules) and (finished_at is not null) is true
      limit p_max_rows))
    returning id)
  select array(select id from deleted) into v_executions;
  v_schedules := array(select s.id from unnest(v_schedules) s(id) where (
    select true from tickless.executions where schedule_id = s.id and (finished_at is not null) is true limit 1) is null);
  v_executions := v_executions || array(select id from tickless.executions where schedule_id = any(v_schedules));

  -- The events also give the ids of the schedules that were deleted earlier, which receipts and alerts may still name.
  with deleted as (
    delete from tickless.events where id = any(array(
      select id from tickless.events where FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id)
      limit p_max_rows))
    returning schedule_id)
  select array(select schedule_id from deleted) into v_of_events;

  -- The usual delete releases what waited behind these schedules' runs. Without an origin it records no event.
  v_due := FUNCTION_SET.write_schedules(p_now, '[]',
    (select coalesce(jsonb_agg(jsonb_build_object('id', id, 'action', 'delete')), '[]') from unnest(v_schedules) id),
    null) -> 'due';
  perform FUNCTION_SET.erase_from_receipts(to_jsonb(v_schedules || v_of_events) || to_jsonb(v_executions));
  perform FUNCTION_SET.erase_from_alerts(v_schedules || v_of_events);

  v_more := exists (select from tickless.schedules
      where not is_alert and FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id))
    or exists (select from tickless.events where FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id));
  if not v_more then
    perform FUNCTION_SET.erase_gates(p_scope);
  end if;

  v_count := v_keys + v_entries + cardinality(v_schedules) + cardinality(v_executions) + cardinality(v_of_events);
  insert into tickless.events (at, action, workflow_id, key_id, key_name, door, reason, fields)
  select p_now, 'erase', '', p_origin ->> 'key_id', p_origin ->> 'key_name', p_origin ->> 'door',
    'Records erased: ' || v_count || '.', '{}'
  where v_count > 0;
  return json_build_object('count', v_count, 'more', v_more, 'due', v_due);
end $$;

-- Revokes the API keys that lie within the scope, and returns how many there were.
create function FUNCTION_SET.erase_keys(p_scope jsonb) returns integer language plpgsql set enable_seqscan = on as $$
declare
  v_ids text[];
begin
  with deleted as (
    delete from tickless.api_keys where FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id) returning id)
  select array(select id from deleted) into v_ids;
  if v_ids <> '{}' then
    delete from tickless.idempotency_keys where api_key_id = any(v_ids);
    -- A schedule that has moved to another scope took its events along, and they still hold the key's name.
    update tickless.events set key_name = null
    where key_id = any(v_ids) and FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id) is not true;
  end if;
  return cardinality(v_ids);
end $$;

-- Deletes the scope's unread entries, and returns how many there were. A cancel or a signal may leave out scope fields,
-- so it also belongs to the scope if the schedule that it means does.
create function FUNCTION_SET.erase_inbox_entries(p_scope jsonb) returns integer language plpgsql as $$
declare
  v_count integer;
begin
  delete from tickless.inbox where id = any(array(
    select id from tickless.inbox entry
    where FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id) or action <> 'schedule' and (
      select bool_and(FUNCTION_SET.is_within(p_scope, tenant_id, workspace_id, user_id) is true) from (
        select workflow_id, key, tenant_id, workspace_id, user_id from tickless.schedules where finished_at is null
        union all
        select workflow_id, key, tenant_id, workspace_id, user_id from tickless.inbox where action = 'schedule') meant
      where meant.key = entry.key and meant.workflow_id = entry.workflow_id
        and (entry.tenant_id is null or meant.tenant_id = entry.tenant_id)
        and (entry.workspace_id is null or meant.workspace_id = entry.workspace_id)
        and (entry.user_id is null or meant.user_id = entry.user_id))
    order by id for update));
  get diagnostics v_count = row_count;
  return v_count;
end $$;

-- The ids that a receipt names. The index receipts_by_subject has the same expression.
create function FUNCTION_SET.subjects_of(p_receipt jsonb) returns jsonb language sql immutable as $$
  select jsonb_path_query_array(p_receipt, '$.schedules[*].id ? (@ != null)')
    || jsonb_path_query_array(p_receipt, '$.created[*]') || jsonb_path_query_array(p_receipt, '$.executions[*]')
$$;

-- Deletes the receipts that name any of these ids. A batch's receipt stays while another of its schedules exists, so
-- that a repeat of the batch still does nothing. It only loses its warnings, which may quote what was sent.
create function FUNCTION_SET.erase_from_receipts(p_ids jsonb) returns void language plpgsql as $$
declare
  v_wanted jsonb[] := array(select distinct jsonb_build_array(id) from jsonb_array_elements(p_ids) id);
begin
  delete from tickless.idempotency_keys where FUNCTION_SET.subjects_of(receipt) @> any(v_wanted) and (
    select true from jsonb_array_elements(FUNCTION_SET.subjects_of(receipt)) named
    where case jsonb_typeof(named)
      when 'number' then (select true from tickless.schedules where id = named::bigint)
      else (select true from tickless.executions where id = named #>> '{}') end
    limit 1) is null;
  update tickless.idempotency_keys set receipt = jsonb_set(receipt, '{schedules}', (
    select jsonb_agg(item - 'warnings' order by place)
    from jsonb_array_elements(receipt -> 'schedules') with ordinality listed(item, place)))
  where FUNCTION_SET.subjects_of(receipt) @> any(v_wanted) and receipt @? '$.schedules[*].warnings[*]';
end $$;

-- Takes these schedules out of the alerts (Alert in contract/webhook.ts), which hold their labels and their errors. The
-- rest of an alert stays, since it may be about other scopes too, and may not have been sent yet.
create function FUNCTION_SET.erase_from_alerts(p_schedule_ids bigint[]) returns void language plpgsql as $$
declare
  alert record;
  v_params jsonb;
  v_erased text := 'The error was erased.';
begin
  for alert in
    select id, FUNCTION_SET.jsonb_or_null(content) as content from tickless.schedules
    where is_alert and p_schedule_ids <> '{}' order by id
  loop
    v_params := FUNCTION_SET.alert_without(alert.content -> 'params', p_schedule_ids);
    continue when v_params is null or v_params = alert.content -> 'params';
    -- The content is read again under the row's lock, or two erases could each put back what the other took out.
    update tickless.schedules set content = jsonb_set(content::jsonb, '{params}',
      FUNCTION_SET.alert_without(content::jsonb -> 'params', p_schedule_ids))::text
    where id = alert.id;
    -- The receiver's answers may repeat the alert. An error stays an error, because the retries depend on that.
    update tickless.executions set result = null, error = case when error is not null then v_erased end,
      attempts = (
        select coalesce(jsonb_object_agg(number, attempt - 'response' || case when attempt ->> 'error' is not null
          then jsonb_build_object('error', v_erased) else '{}' end), '{}')
        from jsonb_each(attempts) made(number, attempt))
    where schedule_id = alert.id;
  end loop;
end $$;

-- In the text, an error stands in backticks on the line before the link to its execution. Its schedule need not be among
-- those listed, so the error goes if the execution is gone.
create function FUNCTION_SET.alert_without(p_alert jsonb, p_schedule_ids bigint[]) returns jsonb
language plpgsql stable as $$
begin
  return p_alert || jsonb_build_object(
    'workflows', array(
      select workflow || jsonb_build_object('schedules', array(
        select listed from jsonb_array_elements(workflow -> 'schedules') listed
        where (listed ->> 'schedule_id')::bigint <> all(p_schedule_ids)))
      from jsonb_array_elements(p_alert -> 'workflows') workflow),
    'text', (
      select string_agg(line, E'\n' order by place) from (
        select line, place, lead(line) over (order by place) as link
        from string_to_table(p_alert ->> 'text', E'\n') with ordinality lines(line, place)) lines
      where not starts_with(line, '`')
        or (select true from tickless.executions where id = substring(link from '[^/]*$'))));
end $$;

-- Deletes the gates of the limits that count within the scope. Their names hold hashes of its values (see gate_of).
create function FUNCTION_SET.erase_gates(p_scope jsonb) returns void language plpgsql as $$
declare
  v_patterns text[] := array(
    select '(' || field || '/|/' || replace(field, '_id', '') || ':)' || md5(value)
    from jsonb_each_text(p_scope) s(field, value));
  v_keys FUNCTION_SET.gate_key[] := array(
    select (workflow_id, name)::FUNCTION_SET.gate_key from tickless.gates where name ~ all(v_patterns));
begin
  perform FUNCTION_SET.lock_gates(array(select workflow_id from unnest(v_keys)));
  delete from tickless.gates g using unnest(v_keys) k
  where g.workflow_id = k.workflow_id and g.name = k.name and not FUNCTION_SET.has_queue(k.workflow_id, k.name);
end $$;
