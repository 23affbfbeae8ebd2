-- A workflow's running executions by scope, so that a concurrency is counted without reading those of other tenants.
-- The condition is worded so that no query which merely asks for running executions is planned with this index.
create index concurrently executions_running on tickless.executions (workflow_id,
  (coalesce(md5(tenant_id), '') || '/' || coalesce(md5(workspace_id), '') || '/' || coalesce(md5(user_id), '') || '/'))
  where (status <> 'running') is false
