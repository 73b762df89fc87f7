-- An id is often an email address, so the tombstone keeps only its digest.
CREATE TABLE retry.erased_actors (
    tenant text NOT NULL,
    digest bytea NOT NULL,
    PRIMARY KEY (tenant, digest)
);

-- A write asks this first. The lock keeps the answer true until that write commits.
CREATE FUNCTION retry.is_erased(of_tenant text, actor_id text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF actor_id = '' THEN
        RETURN false;
    END IF;
    PERFORM pg_advisory_xact_lock_shared(hashtextextended(actor_id, hashtext(of_tenant)));
    RETURN EXISTS (
        SELECT FROM retry.erased_actors
        WHERE tenant = of_tenant AND digest = sha256(convert_to(actor_id, 'UTF8'))
    );
END
$$;

-- Waits for the actor's writes in flight. Every later one sees the tombstone.
CREATE FUNCTION retry.mark_erased(of_tenant text, actor_id text) RETURNS void
LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(hashtextextended(actor_id, hashtext(of_tenant)));
    INSERT INTO retry.erased_actors VALUES (of_tenant, sha256(convert_to(actor_id, 'UTF8')))
    ON CONFLICT DO NOTHING;
$$;
