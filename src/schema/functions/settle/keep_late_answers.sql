-- A callback or a cancel came first and stands, but the request's own answer still belongs in the history.
create function tickless_v2.keep_late_answers(p_outcomes tickless_v2.outcome[]) returns void language plpgsql as $$
begin
  update tickless.executions e set
    attempts = e.attempts || jsonb_build_object(o.attempt, o.report || coalesce(e.attempts -> o.attempt::text, '{}')),
    publish_status = case when e.publish_status = 'published' then e.publish_status else o.publish_status end,
    run_url = coalesce(e.run_url, o.run_url)
  from unnest(p_outcomes) o
  where e.id = o.id and o.claim_token is not null and o.publish_status is not null;
end $$;
