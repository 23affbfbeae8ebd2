-- Release 1 kept its functions beside the tables. Later releases have a set of their own, and call none of these.
drop function
  tickless.backfill_schedule, tickless.change_schedule, tickless.claim_due_executions, tickless.crowded_workflows,
  tickless.drains_at_work, tickless.edit_schedule, tickless.finish_schedules, tickless.free_places,
  tickless.leave_next_execution, tickless.lock_runnable_schedule, tickless.lock_schedules, tickless.next_priority_below,
  tickless.overlap_blocker, tickless.point_at_occurrences, tickless.record_missed, tickless.reopen_executions,
  tickless.replay_occurrences, tickless.retry_executions, tickless.settle_executions, tickless.stop_executions,
  tickless.trigger_schedule, tickless.unpark, tickless.write_schedules;
drop type tickless.outcome, tickless.schedule_change;

-- Only release 1's claim read this index. Later claims read executions_by_turn.
drop index tickless.executions_to_claim;
