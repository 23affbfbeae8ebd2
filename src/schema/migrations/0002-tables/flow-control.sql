-- Indexes use these two, so they belong to the tables and not to a release's set of functions.
create function tickless.due_second(due_at timestamptz) returns float8 language sql immutable parallel safe
  return floor(date_part('epoch', due_at - '1970-01-01 00:00:00+00'::timestamptz));

-- A tenant's place in the order of turns. No tenant is one tenant.
create function tickless.turn_of(tenant_id text) returns integer language sql immutable parallel safe
  return hashtext(coalesce(tenant_id, '') collate "C");

-- Scheme, host and port. Addresses are stored in normal form.
create function tickless.origin_of(url text) returns text language sql immutable parallel safe
  return split_part(url, '/', 1) || '//' || split_part(url, '/', 3);

-- The queue that a parked execution waits in. Release 1 parks for capacity, and knows no gates.
create function tickless.queue_of(parked text, gate text) returns text language sql immutable parallel safe
  return case when parked in ('rate', 'scope') then gate when parked = 'capacity' then parked end;

alter table tickless.executions
  -- The gate that it is parked at, for a rate or a scoped concurrency.
  add column gate text,
  -- Attempts since it was last reopened that the consumer put off. They do not count against max_retries.
  add column snoozes integer not null default 0,
  drop constraint executions_parked_check,
  add constraint executions_parked_check check (parked in ('held', 'capacity', 'overlap', 'rate', 'scope')) not valid;

-- The occurrence that max_runs kept from being written, in case a counted run turns out never to start.
alter table tickless.schedules add column withheld_at timestamptz;

-- The state of one limit of a workflow, or of one value of its `by`. Written only under the workflow's lock.
create table tickless.gates (
  workflow_id text collate "C" not null references tickless.workflows on delete cascade,
  name text collate "C" not null,
  -- Under a rate, the latest start that was granted, in epoch milliseconds.
  last_start float8,
  -- The turn of the tenant that was last let through.
  last_turn integer not null default 0,
  -- When the claim should next try to let waiting executions through.
  due_at timestamptz,
  primary key (workflow_id, name)
);
create index gates_due on tickless.gates (due_at) where due_at is not null;
create index gates_idle on tickless.gates (last_start) where due_at is null;
