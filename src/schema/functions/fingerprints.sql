-- A reconcile finds the rows that differ by comparing digests. The digests are worked out from the columns at every
-- read, because a stored one would go stale whenever another writer, such as an earlier release, edits the schedule.

-- Returns 96 bits of the SHA-256 of a value's text. jsonb has one text for each value, which sdk/fingerprint.ts writes
-- too.
create function FUNCTION_SET.digest_of(p_value jsonb) returns text language sql stable
  return left(encode(sha256(convert_to(p_value::text, 'UTF8')), 'base64'), 16);

-- Returns null for stored text that is not valid JSON, so that one damaged row cannot fail a statement (P10).
create function FUNCTION_SET.jsonb_or_null(p_text text) returns jsonb language plpgsql immutable as $$
begin
  return p_text::jsonb;
exception when data_exception then
  return null;
end $$;
