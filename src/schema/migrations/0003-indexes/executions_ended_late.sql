-- Any other execution that ended at a given time is found by when it was due, so most rows need no entry here.
create index concurrently executions_ended_late on tickless.executions (status, finished_at)
  where finished_at - scheduled_for > interval '5 minutes'
