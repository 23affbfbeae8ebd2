-- The receipts by the schedules and executions that they name, so that an erase need not read a whole day's receipts.
-- An erase makes thousands of lookups, and each would read the whole pending list that `fastupdate` keeps.
create index concurrently receipts_by_subject on tickless.idempotency_keys using gin ((
  jsonb_path_query_array(receipt, '$.schedules[*].id ? (@ != null)') || jsonb_path_query_array(receipt, '$.created[*]')
    || jsonb_path_query_array(receipt, '$.executions[*]')) jsonb_path_ops) with (fastupdate = off)
