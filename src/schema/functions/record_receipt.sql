-- Stores the receipt of a write that has an Idempotency-Key, or rolls the write back if the key has been used. Earlier
-- statements of the transaction leave the ids that they made in the two settings read below.
--
-- This must be the transaction's last statement. A racing request with the same key waits here to see whether the first
-- one commits, and the two could deadlock if the first still had other locks to take.
create function FUNCTION_SET.record_receipt(
  p_now timestamptz, p_api_key_id text, p_key_hash text, p_request_hash text, p_receipt jsonb, p_expires_at timestamptz
) returns void language plpgsql as $$
declare
  v_made jsonb := jsonb_build_object(
    'created', coalesce(nullif(current_setting('tickless.created', true), ''), '{}')::bigint[],
    'executions', coalesce(nullif(current_setting('tickless.requested', true), ''), '{}')::text[]);
begin
  insert into tickless.idempotency_keys as used (api_key_id, key_hash, request_hash, receipt, expires_at)
  values (p_api_key_id, p_key_hash, p_request_hash, v_made || p_receipt, p_expires_at)
  on conflict (api_key_id, key_hash) do update
    set request_hash = excluded.request_hash, receipt = excluded.receipt, expires_at = excluded.expires_at
    where used.expires_at <= p_now;
  if not found then
    raise exception 'the Idempotency-Key has been used' using errcode = 'TL208';
  end if;
end $$;
