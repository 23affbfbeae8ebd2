-- FencedOutcome in store/executions/settle.ts.
create type tickless_v2.outcome as (
  id text collate "C", schedule_id bigint, workflow_id text, attempt integer, claim_token text, from_status text,
  status text, at float8, due_at float8, parked text, gate text, send_at float8, unstarted boolean,
  snoozed boolean, quiet boolean,
  publish_status text, report jsonb, result text, error text, run_url text, missed_count integer, missed_until float8
);

-- Advance in store/executions/settle.ts.
create type tickless_v2.advance as (
  schedule_id bigint, execution_id text collate "C", next float8, runs integer, pauses boolean
);
