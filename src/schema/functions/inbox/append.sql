-- What an app calls in its own transaction. These functions only append to the inbox, so the transaction locks no
-- schedule and delays no claim. operations/inbox/ applies the entries once they have committed.
--
-- The three entry points are in the schema `tickless`, so that their names outlast this set. They are replaced rather
-- than dropped, which keeps their grants. They run with their owner's rights, so a caller needs no right to any table.

create or replace function tickless.schedule(request text) returns text language plpgsql
security definer set search_path = pg_catalog, pg_temp
as $$ begin return FUNCTION_SET.append_to_inbox('schedule', request, CREATE_SCHEDULE_FIELDS); end $$;

create or replace function tickless.cancel(request text) returns text language plpgsql
security definer set search_path = pg_catalog, pg_temp
as $$ begin
  return FUNCTION_SET.append_to_inbox('cancel', request, '{workflow_id,key,tenant_id,workspace_id,user_id}');
end $$;

create or replace function tickless.signal(request text) returns text language plpgsql
security definer set search_path = pg_catalog, pg_temp
as $$ begin
  return FUNCTION_SET.append_to_inbox('signal', request,
    '{workflow_id,key,tenant_id,workspace_id,user_id,name,data,execution_id}');
end $$;

revoke all on function tickless.schedule(text), tickless.cancel(text), tickless.signal(text) from public;

-- Checks what can be checked at once, and appends the entry. Returns null.
--
-- The SDK may add the member `sdk` to a request. With `can_sync` in it, an unknown workflow is answered with the word
-- unknown_workflow rather than an error, which would end the transaction before the SDK could sync. `called_at` is the
-- time of the call by a test's virtual clock.
create function FUNCTION_SET.append_to_inbox(p_action text, p_request text, p_fields text[]) returns text
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_request jsonb;
  entry tickless.inbox;
begin
  if not exists (select from tickless.inbox_state where is_only_row and is_on) then
    raise exception 'Tickless takes no writes in transactions here. Run `npx tickless migrate --transactional`.'
      using errcode = 'object_not_in_prerequisite_state';
  end if;
  v_request := FUNCTION_SET.read_request(p_action, p_request, p_fields);
  entry.action := p_action;
  entry.workflow_id := FUNCTION_SET.read_name(v_request, 'workflow_id', true);
  entry.key := FUNCTION_SET.read_name(v_request, 'key', p_action <> 'schedule');
  entry.tenant_id := FUNCTION_SET.read_name(v_request, 'tenant_id', false);
  entry.workspace_id := FUNCTION_SET.read_name(v_request, 'workspace_id', false);
  entry.user_id := FUNCTION_SET.read_name(v_request, 'user_id', false);
  if p_action <> 'schedule' then
    perform FUNCTION_SET.check_lookup(v_request);
  end if;
  if p_action = 'signal' then
    perform FUNCTION_SET.read_name(v_request, 'name', true);
  end if;

  if not exists (select from tickless.workflows where id = entry.workflow_id) then
    if v_request #> '{sdk,can_sync}' = 'true' then
      return 'unknown_workflow';
    end if;
    perform FUNCTION_SET.refuse_call('workflow_id',
      format('there is no workflow %s. Sync its app, or create it with PUT /workflows/:id.', to_json(entry.workflow_id)));
  end if;
  if entry.key is not null then
    perform FUNCTION_SET.check_key(entry);
  end if;
  -- A null column is the usual cause, as when a trigger reads the time from the new row.
  if p_action = 'schedule' and btrim(concat(v_request ->> 'run_at', v_request ->> 'cron', v_request ->> 'every',
    v_request ->> 'rrule', v_request ->> 'frequency', v_request ->> 'custom_cron')) = ''
  then
    perform FUNCTION_SET.refuse_call('run_at', 'is required, unless there is cron, every, rrule or frequency. Add one.');
  end if;

  insert into tickless.inbox (action, called_at, called_by, workflow_id, key, tenant_id, workspace_id, user_id, request)
  values (p_action,
    coalesce('epoch'::timestamptz + (v_request #> '{sdk,called_at}')::bigint * interval '1 ms', clock_timestamp()),
    session_user, entry.workflow_id, entry.key, entry.tenant_id, entry.workspace_id, entry.user_id, p_request);
  -- Postgres sends this at the commit, and once however many entries the transaction has.
  perform pg_notify('tickless', 'inbox');
  return null;
end $$;

create function FUNCTION_SET.refuse_call(p_field text, p_reason text) returns void language plpgsql as $$
begin
  raise exception 'Tickless: %: %', p_field, p_reason using errcode = 'invalid_parameter_value', column = p_field;
end $$;

-- Parses a request, and refuses it if it is too large or has a field that is not listed. The sizes are those of
-- contract/limits.ts.
create function FUNCTION_SET.read_request(p_action text, p_request text, p_fields text[]) returns jsonb
language plpgsql as $$
declare
  v_max_kib integer := case p_action when 'schedule' then 256 else 64 end;
  v_request jsonb;
  v_unknown text;
begin
  -- The fields besides the content get 64 KiB, which holds the longest rrule.
  if octet_length(p_request) > (v_max_kib + 64) * 1024 or octet_length(p_request) > v_max_kib * 1024 and (
    select sum(octet_length(value::text)) > v_max_kib * 1024 from json_each(p_request::json)
    where key in ('params', 'task_text', 'target_node_id', 'initial_state', 'request_context', 'metadata', 'data')
  ) then
    perform FUNCTION_SET.refuse_call('request',
      format('is too large: its content may be %s KiB. Store the data elsewhere, and send its id.', v_max_kib));
  end if;
  v_request := p_request::jsonb;
  if jsonb_typeof(v_request) is distinct from 'object' then
    perform FUNCTION_SET.refuse_call('request', 'must be a JSON object, such as {"workflow_id": "remind", ...}.');
  end if;
  v_unknown := (select min(name) from jsonb_object_keys(v_request - p_fields - 'sdk') name);
  if v_unknown is not null then
    perform FUNCTION_SET.refuse_call(left(v_unknown, 60),
      format('unknown field. The known ones are %s.', array_to_string(p_fields, ', ')));
  end if;
  return v_request;
end $$;

-- Returns a name without the white space around it, as the API would store it. A scope's id may be a whole number.
create function FUNCTION_SET.read_name(p_request jsonb, p_field text, p_is_required boolean) returns text
language plpgsql as $$
declare
  v_type text := coalesce(jsonb_typeof(p_request -> p_field), 'null');
  v_name text := btrim(p_request ->> p_field,
    E' \t\n\u000b\f\r\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a'
    '\u2028\u2029\u202f\u205f\u3000\ufeff');
begin
  if v_type = 'null' then
    if p_is_required then
      perform FUNCTION_SET.refuse_call(p_field, 'is required. Add it.');
    end if;
  elsif v_type <> 'string' and not (p_field in ('tenant_id', 'workspace_id', 'user_id') and v_name ~ '^-?[0-9]+$') then
    perform FUNCTION_SET.refuse_call(p_field, 'must be a JSON string.');
  elsif v_type = 'number' and (p_request -> p_field) not between '-9007199254740991' and '9007199254740991' then
    perform FUNCTION_SET.refuse_call(p_field, 'is a number that JSON parsers may round. Give it as a string, with ::text.');
  elsif length(v_name) not between 1 and 200 then
    perform FUNCTION_SET.refuse_call(p_field, 'must have 1 to 200 characters.');
  end if;
  return v_name;
end $$;

-- A scope field that is left out matches any value, so a null one would let a cancel reach another user's schedule.
create function FUNCTION_SET.check_lookup(p_request jsonb) returns void language plpgsql as $$
declare
  v_field text;
begin
  foreach v_field in array '{tenant_id,workspace_id,user_id}'::text[] loop
    if p_request -> v_field = 'null' then
      perform FUNCTION_SET.refuse_call(v_field, 'is null, which would match any. Give a value, or leave the field out.');
    end if;
  end loop;
end $$;

-- Refuses a key that the entry cannot use. No message says anything more of the schedules, which the caller may not read.
create function FUNCTION_SET.check_key(entry tickless.inbox) returns void language plpgsql as $$
declare
  v_holder text;
begin
  if entry.key ~ '^[0-9]+$' then
    perform FUNCTION_SET.refuse_call('key', 'is all digits, which would read as an id. Add a letter, such as user-42.');
  elsif starts_with(entry.key, 'wf_') then
    perform FUNCTION_SET.refuse_call('key', 'starts with wf_, which is kept for declared schedules. Choose another.');
  elsif entry.action = 'schedule' then
    v_holder := (FUNCTION_SET.live_schedule_under(entry)).workflow_id;
    -- An unread cancel may be about to free the key.
    if v_holder <> entry.workflow_id then
      if not exists (
        select from tickless.inbox where key = entry.key and (action = 'cancel' and workflow_id = v_holder) is true
      ) then
        perform FUNCTION_SET.refuse_call('key',
          'belongs to a schedule of another workflow, and workflows share one set of keys. Choose another.');
      end if;
    end if;
  elsif (FUNCTION_SET.find_named_schedule(entry)).is_ambiguous then
    -- An unread entry may be about to create the schedule that has exactly this scope.
    if not exists (select from tickless.inbox where key = entry.key and (action = 'schedule'
      and (tenant_id, workspace_id, user_id)
        is not distinct from (entry.tenant_id, entry.workspace_id, entry.user_id)) is true
    ) then
      perform FUNCTION_SET.refuse_call('key', 'is in use in several scopes. Add tenant_id, workspace_id or user_id.');
    end if;
  end if;
end $$;
