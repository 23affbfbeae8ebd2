-- Open executions by due time. With the workflow in it, the claim can jump past a backlog that it must pass over.
create index concurrently executions_due on tickless.executions (due_at, workflow_id)
  where due_at is not null and finished_at is null
