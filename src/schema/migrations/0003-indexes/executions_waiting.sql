-- Executions parked behind a limit: by priority, then tenants in turn, then age.
create index concurrently executions_waiting on tickless.executions
  (workflow_id, tickless.queue_of(parked, gate) collate "C", priority desc, tickless.turn_of(tenant_id), ready_at)
  where tickless.queue_of(parked, gate) is not null;
