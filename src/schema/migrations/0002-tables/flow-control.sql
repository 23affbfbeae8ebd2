-- Indexes use these two, so they belong to the tables and not to a release's set of functions.
create function tickless.due_second(due_at timestamptz) returns float8 language sql immutable parallel safe
  return floor(date_part('epoch', due_at - '1970-01-01 00:00:00+00'::timestamptz));

-- A tenant's place in the order of turns. No tenant is one tenant.
create function tickless.turn_of(tenant_id text) returns integer language sql immutable parallel safe
  return hashtext(coalesce(tenant_id, '') collate "C");
