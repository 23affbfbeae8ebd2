-- A copy of the database, such as a Neon branch or a restored dump, holds the original's schedules, addresses and
-- secrets. A deployment on it would send every webhook a second time. So a deployment records which database it runs
-- on, and a database that finds another one's record is a copy until someone adopts it.

-- On Neon, a branch has an endpoint of its own, while a restore keeps the endpoint and changes the branch.
-- Elsewhere, a failover or a major upgrade can change the system identifier too, and must not stop production. So there
-- a difference counts only under another TICKLESS_URL. A value that either side could not read is no difference.
create function FUNCTION_SET.is_copy(p_url text) returns boolean language plpgsql as $$
declare
  recorded tickless.database_identity;
  here tickless.database_identity := FUNCTION_SET.read_identity(p_url);
begin
  select * into recorded from tickless.database_identity where is_only_row;
  return (
    recorded.neon_endpoint_id <> here.neon_endpoint_id
    or recorded.tickless_url <> here.tickless_url
      and (recorded.system_identifier <> here.system_identifier or recorded.name <> here.name)
  ) is true;
end $$;

-- Returns whether this is a copy. If it is not, the record is updated with whatever has changed. Otherwise a failover
-- and a new address, months apart, would add up to a copy.
create function FUNCTION_SET.check_identity(p_url text) returns boolean language plpgsql as $$
begin
  if FUNCTION_SET.is_copy(p_url) then
    return true;
  end if;
  perform FUNCTION_SET.record_identity(p_url);
  return false;
end $$;

create function FUNCTION_SET.record_identity(p_url text) returns void language plpgsql as $$
declare
  here tickless.database_identity := FUNCTION_SET.read_identity(p_url);
begin
  -- An upsert would lock the row, and so write to the log, on each sweep.
  if not exists (select from tickless.database_identity recorded where recorded is not distinct from here) then
    insert into tickless.database_identity select here.*
    on conflict (is_only_row) do update set
      neon_endpoint_id = excluded.neon_endpoint_id, system_identifier = excluded.system_identifier,
      name = excluded.name, tickless_url = excluded.tickless_url;
  end if;
end $$;

create function FUNCTION_SET.read_identity(p_url text) returns tickless.database_identity language plpgsql as $$
declare
  here tickless.database_identity;
begin
  here.is_only_row := true;
  here.neon_endpoint_id := nullif(current_setting('neon.endpoint_id', true), '');
  here.name := current_database();
  here.tickless_url := p_url;
  -- Some hosts keep this function from ordinary roles.
  if has_function_privilege('pg_control_system()', 'execute') then
    here.system_identifier := (pg_control_system()).system_identifier;
  end if;
  return here;
end $$;
