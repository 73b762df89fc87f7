ALTER TABLE retry.turns
    ADD COLUMN suspicion   double precision NOT NULL DEFAULT 0,
    ADD COLUMN shown_bytes integer,
    ADD COLUMN review      text,
    -- These two are null unless the turn is kept whole for a reviewer.
    ADD COLUMN activity    jsonb,
    ADD COLUMN signals     jsonb;

UPDATE retry.turns
SET review = CASE WHEN findings @> '[{"correct": true}]' THEN 'right' ELSE 'false_alarm' END
WHERE findings @> '[{"correct": true}]'
   OR findings @> '[{"correct": false}]' AND NOT findings @> '[{"correct": null}]';

-- The activity goes whenever the reply does, even if an earlier release is the one to drop it.
CREATE FUNCTION retry.forget_activity() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.activity := NULL;
    NEW.signals := NULL;
    RETURN NEW;
END
$$;
CREATE TRIGGER forget_activity BEFORE INSERT OR UPDATE ON retry.turns
    FOR EACH ROW WHEN (NEW.reply IS NULL) EXECUTE FUNCTION retry.forget_activity();

CREATE FUNCTION retry.is_suspect(findings jsonb, flagged boolean, suspicion double precision)
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN findings IS NOT NULL OR flagged OR suspicion >= 0.2;

-- Each list that a reviewer pages through has an index, which most turns stay out of.
CREATE INDEX suspect_turns ON retry.turns (tenant, create_time)
    WHERE retry.is_suspect(findings, flagged, suspicion);
CREATE INDEX suspect_turns_by_model ON retry.turns (tenant, model, create_time)
    WHERE retry.is_suspect(findings, flagged, suspicion);
CREATE INDEX sampled_turns ON retry.turns (tenant, create_time)
    WHERE activity IS NOT NULL AND NOT retry.is_suspect(findings, flagged, suspicion);
CREATE INDEX sampled_turns_by_model ON retry.turns (tenant, model, create_time)
    WHERE activity IS NOT NULL AND NOT retry.is_suspect(findings, flagged, suspicion);
CREATE INDEX reviewed_turns ON retry.turns (tenant, create_time) WHERE review IS NOT NULL;
CREATE INDEX turns_by_slug ON retry.turns
    USING gin (jsonb_path_query_array(findings, '$[*].slug') jsonb_path_ops)
    WHERE findings IS NOT NULL;
-- The planner must tell a rare slug, for which that index is best, from a common one.
CREATE STATISTICS retry.slugs ON (jsonb_path_query_array(findings, '$[*].slug')) FROM retry.turns;
ANALYZE retry.turns;
