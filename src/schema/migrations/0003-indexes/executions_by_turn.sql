-- The claim's order: due second, then priority, then tenants in turn.
create index concurrently executions_by_turn on tickless.executions
  (tickless.due_second(due_at), priority desc, tickless.turn_of(tenant_id)) where due_at is not null;
