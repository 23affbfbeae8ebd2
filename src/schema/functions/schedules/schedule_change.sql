-- ScheduleChange in store/schedules/write.ts says what each member means.
create type tickless_v2.schedule_change as (
  id bigint, action text, revision integer, relies_on text[], expects_unbegun boolean, settings jsonb,
  replan boolean, retimed boolean, next float8, if_past text, traceparent text, paused_until float8,
  owed float8[], owed_count integer, owed_until float8
);
