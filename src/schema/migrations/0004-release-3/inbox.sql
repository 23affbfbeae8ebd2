-- Writes that apps have made in their own transactions, and that Tickless has not applied yet. See functions/inbox/.
create table tickless.inbox (
  -- Entries are applied in this order. Each gets a new id as its transaction commits.
  id bigserial primary key,
  action text not null check (action in ('schedule', 'cancel', 'signal')),
  called_at timestamptz not null,
  -- The database role that made the call, for the schedule's events.
  called_by text not null,
  workflow_id text collate "C" not null,
  key text collate "C",
  tenant_id text collate "C",
  workspace_id text collate "C",
  user_id text collate "C",
  -- A JSON object, as the caller wrote it.
  request text not null
);
create index inbox_by_key on tickless.inbox (key, coalesce(tenant_id, ''), coalesce(user_id, '')) where key is not null;

-- An id that is taken at the call does not follow the order of commits. Locking the key until the commit would mend
-- that, but would make apps' transactions wait for each other and deadlock. So the id is taken again at the commit: if
-- one commit has ended before another begins, its entries come first.
--
-- The row is found by its ctid. A search of an index would lock the index's page in a serializable transaction, and two
-- such transactions would then fail each other.
create function tickless.number_inbox_entry() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off
as $$
begin
  update tickless.inbox set id = default where ctid = new.ctid;
  return null;
end $$;
revoke all on function tickless.number_inbox_entry() from public;

create constraint trigger number_at_commit after insert on tickless.inbox deferrable initially deferred
  for each row execute function tickless.number_inbox_entry();

create table tickless.inbox_state (
  is_only_row boolean primary key default true check (is_only_row),
  -- Whether `migrate --transactional` has been run, so that the functions take entries and every tick looks for them.
  is_on boolean not null
);

-- Says until when one drain is reading the inbox, so that the others do not repeat its work. It is apart from
-- inbox_state, because apps' transactions read that table and must not conflict with the engine's writes.
create table tickless.inbox_turn (
  is_only_row boolean primary key default true check (is_only_row),
  ends_at timestamptz not null
);
