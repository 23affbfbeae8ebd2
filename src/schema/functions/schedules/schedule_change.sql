create type tickless_v2.schedule_change as (
  id bigint, revision integer, action text, settings jsonb, replan boolean, next float8,
  owed float8[], owed_count integer, owed_until float8
);
