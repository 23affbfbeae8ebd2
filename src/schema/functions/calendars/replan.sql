-- What a calendar's edit changes of one schedule. `calendar` is null if that stays as it is.
create type tickless_v2.replan as (
  id bigint, revision integer, execution_id text collate "C", calendar jsonb, moves boolean, next float8, missed float8[]
);
