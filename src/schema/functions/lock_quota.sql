-- Makes the writers under one owner's quota take turns, until their transactions end.
create function FUNCTION_SET.lock_quota(p_owner text) returns void
language plpgsql as $$
begin
  -- Release 2 takes only this lock, and may be running beside this release.
  perform pg_advisory_xact_lock(hashtext('tickless quota'), hashtext(p_owner));
  -- Hyperdrive does not promise that advisory locks hold, so a row is locked as well. A conflict locks the row even
  -- though the condition leaves it unwritten.
  insert into tickless.quota_locks (bucket) values (hashtext(p_owner) & 65535)
  on conflict (bucket) do update set bucket = excluded.bucket where false;
end $$;
