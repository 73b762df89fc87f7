-- Stats are read from counts by hour and by day, so their cost does not grow with the ledger.
-- Triggers keep the counts true, whichever release or statement changes a turn.

ALTER TABLE retry.turns
    -- What takes the place of a blocked reply.
    ADD COLUMN fallback    text,
    -- The rest say what came of the turn's ticket, so that a turn can be counted by itself.
    ADD COLUMN retry_model text,
    ADD COLUMN rescued     boolean NOT NULL DEFAULT false,
    ADD COLUMN corrected   boolean NOT NULL DEFAULT false,
    ADD COLUMN abandoned   boolean NOT NULL DEFAULT false;

CREATE OR REPLACE FUNCTION retry.forget_activity() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.activity := NULL;
    NEW.signals := NULL;
    NEW.fallback := NULL;
    RETURN NEW;
END
$$;

CREATE VIEW retry.sequels AS
SELECT ticket.tenant, ticket.conversation_id, ticket.turn_id, ticket.attempt,
       pair.retry_model,
       coalesce(pair.rescued, false) AS rescued,
       ticket.correction AS corrected,
       ticket.state IN ('failed', 'expired') AS abandoned
FROM retry.tickets AS ticket
JOIN retry.pairs AS pair ON (pair.tenant, pair.ticket_id) = (ticket.tenant, ticket.id);

UPDATE retry.turns AS turn
SET (retry_model, rescued, corrected, abandoned)
    = (sequel.retry_model, sequel.rescued, sequel.corrected, sequel.abandoned)
FROM retry.sequels AS sequel
WHERE (turn.tenant, turn.conversation_id, turn.turn_id, turn.attempt)
    = (sequel.tenant, sequel.conversation_id, sequel.turn_id, sequel.attempt);

UPDATE retry.turns AS turn SET rescued = true
FROM retry.turns AS later
WHERE (turn.tenant, turn.conversation_id, turn.turn_id)
    = (later.tenant, later.conversation_id, later.turn_id)
  AND turn.action = 'coach' AND turn.retry_model IS NULL
  AND later.attempt > turn.attempt AND later.outcome = 'clean';

CREATE FUNCTION retry.note_sequel() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    first_turn text := NEW.turn_id;
BEGIN
    IF TG_TABLE_NAME = 'turns' THEN
        first_turn := NEW.auto_retry_of;
    END IF;
    UPDATE retry.turns AS turn
    SET (retry_model, rescued, corrected, abandoned)
        = (sequel.retry_model, sequel.rescued, sequel.corrected, sequel.abandoned)
    FROM retry.sequels AS sequel
    WHERE (sequel.tenant, sequel.conversation_id, sequel.turn_id)
        = (NEW.tenant, NEW.conversation_id, first_turn)
      AND (turn.tenant, turn.conversation_id, turn.turn_id, turn.attempt)
        = (sequel.tenant, sequel.conversation_id, sequel.turn_id, sequel.attempt);
    RETURN NULL;
END
$$;
CREATE TRIGGER note_sequel AFTER INSERT OR UPDATE OF flagged ON retry.turns
    FOR EACH ROW WHEN (NEW.auto_retry_of IS NOT NULL) EXECUTE FUNCTION retry.note_sequel();
CREATE TRIGGER note_sequel AFTER UPDATE ON retry.tickets
    FOR EACH ROW WHEN ((OLD.state IN ('failed', 'expired')) <> (NEW.state IN ('failed', 'expired')))
    EXECUTE FUNCTION retry.note_sequel();

CREATE FUNCTION retry.note_coaching_worked() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE retry.turns SET rescued = true
    WHERE (tenant, conversation_id, turn_id) = (NEW.tenant, NEW.conversation_id, NEW.turn_id)
      AND attempt < NEW.attempt AND action = 'coach' AND retry_model IS NULL;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_coaching_worked AFTER INSERT ON retry.turns
    FOR EACH ROW WHEN (NEW.attempt > 1 AND NEW.outcome = 'clean')
    EXECUTE FUNCTION retry.note_coaching_worked();

-- When a ticket fails or expires, the backend shows what was held, unless it was blocked.
CREATE FUNCTION retry.fate(turn retry.turns) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN turn.outcome <> 'faulty' THEN NULL
        WHEN turn.mode = 'shadow' OR turn.action = 'deliver' OR turn.fault_shown THEN 'shown'
        WHEN turn.rescued THEN 'mended'
        WHEN turn.abandoned AND NOT turn.blocked THEN 'shown'
        ELSE 'withheld'
    END
$$;

-- All that one turn adds to the stats. A row with no slug is about the reply as a whole.
CREATE FUNCTION retry.counts_of(turn retry.turns)
RETURNS TABLE (slug text, measure text, detail text, n bigint) LANGUAGE sql IMMUTABLE AS $$
    SELECT '', measure, detail, 1::bigint
    FROM (VALUES
        ('replies', turn.reason, true),
        ('faulty', retry.fate(turn), turn.outcome = 'faulty'),
        ('flagged', '', turn.flagged),
        ('sentinel_followed', '', turn.sentinel_followed),
        ('retries', turn.retry_model, turn.retry_model IS NOT NULL),
        ('rescued', turn.retry_model, turn.retry_model IS NOT NULL AND turn.rescued),
        ('corrections', turn.retry_model, turn.retry_model IS NOT NULL AND turn.corrected),
        ('awaiting_review', '',
            turn.review IS NULL AND retry.is_suspect(turn.findings, turn.flagged, turn.suspicion)),
        ('missed', '', turn.review = 'missed_fault'),
        (CASE WHEN turn.review = 'missed_fault' OR turn.review = 'right' AND turn.findings IS NOT NULL
              THEN 'fault_labels' ELSE 'clean_labels' END,
            '', turn.review IS NOT NULL AND turn.activity IS NOT NULL)
    ) AS counted (measure, detail, applies)
    WHERE applies
    UNION ALL
    SELECT slug, measure, '', n
    FROM (
        SELECT finding ->> 'slug' AS slug,
               count(*) AS findings,
               count(finding ->> 'correct') AS reviewed,
               count(*) FILTER (WHERE finding -> 'correct' = 'true') AS correct,
               bool_or(finding -> 'retries' = 'true') AND turn.retry_model IS NOT NULL AS retried
        FROM jsonb_array_elements(turn.findings) AS finding
        GROUP BY 1
    ) AS found, LATERAL (VALUES
        ('replies', 1), ('findings', findings), ('reviewed', reviewed), ('correct', correct),
        ('retries', retried::int), ('rescued', (retried AND turn.rescued)::int)
    ) AS counted (measure, n)
    WHERE turn.findings IS NOT NULL AND n > 0
$$;

CREATE TABLE retry.counts (
    tenant     text NOT NULL,
    span       text NOT NULL CHECK (span IN ('hour', 'day')),
    start_time timestamptz NOT NULL,
    model      text NOT NULL,
    slug       text NOT NULL,
    measure    text NOT NULL,
    detail     text NOT NULL,
    n          bigint NOT NULL,
    PRIMARY KEY (tenant, span, start_time, model, slug, measure, detail)
) WITH (fillfactor = 80);

-- What is not yet folded into `counts`. A report only appends, so none waits for another's row.
CREATE TABLE retry.count_changes (
    tenant     text NOT NULL,
    start_time timestamptz NOT NULL,
    model      text NOT NULL,
    slug       text NOT NULL,
    measure    text NOT NULL,
    detail     text NOT NULL,
    n          bigint NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

INSERT INTO retry.count_changes
SELECT tenant, date_trunc('hour', create_time, 'UTC'), model, slug, measure, detail, sum(n)
FROM retry.turns AS turn, retry.counts_of(turn)
GROUP BY 1, 2, 3, 4, 5, 6;

-- The argument is 1 for rows that come and -1 for rows that go. An update is one of each.
CREATE FUNCTION retry.count_turns() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO retry.count_changes
    SELECT tenant, date_trunc('hour', create_time, 'UTC'), model, slug, measure, detail,
           sum(n) * TG_ARGV[0]::int
    FROM changed AS turn, retry.counts_of(turn)
    GROUP BY 1, 2, 3, 4, 5, 6;
    RETURN NULL;
END
$$;
CREATE TRIGGER count_inserted AFTER INSERT ON retry.turns
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION retry.count_turns('1');
CREATE TRIGGER count_updated AFTER UPDATE ON retry.turns
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION retry.count_turns('1');
CREATE TRIGGER uncount_updated AFTER UPDATE ON retry.turns
    REFERENCING OLD TABLE AS changed EXECUTE FUNCTION retry.count_turns('-1');
CREATE TRIGGER uncount_deleted AFTER DELETE ON retry.turns
    REFERENCING OLD TABLE AS changed EXECUTE FUNCTION retry.count_turns('-1');
