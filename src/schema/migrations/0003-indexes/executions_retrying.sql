create index concurrently executions_retrying on tickless.executions (workflow_id)
  where finished_at is null and error is not null
