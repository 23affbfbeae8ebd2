-- A run can be snoozed without end, so of its snoozed attempts only those among the last twenty stay on record.
create function tickless_v2.add_report(p_attempts jsonb, p_attempt integer, p_report jsonb) returns jsonb
language sql stable
  return case when p_report is null then p_attempts else
    case when p_attempts -> (p_attempt - 20)::text ? 'snoozed' then p_attempts - (p_attempt - 20)::text else p_attempts end
    || jsonb_build_object(p_attempt, coalesce(p_attempts -> p_attempt::text, '{}') || p_report) end;
