-- Says which database these tables were last run in, so that a copy of them can tell that it is one. The migration
-- leaves it empty, because it may be a rehearsal on a copy. functions/database_identity.sql has the rules.
create table tickless.database_identity (
  is_only_row boolean primary key default true check (is_only_row),
  neon_endpoint_id text,
  system_identifier bigint,
  name text not null,
  tickless_url text not null
);
