-- Who taught it. Empty if the turn named nobody, and in rows from before this column.
ALTER TABLE tailor.examples ADD COLUMN actor_id text NOT NULL DEFAULT '';
ALTER TABLE tailor.sightings ADD COLUMN actor_id text NOT NULL DEFAULT '';

-- Each replica watches this count, and then drops what it holds of the erased turns.
ALTER TABLE tailor.tenants ADD COLUMN erasures bigint NOT NULL DEFAULT 0;

-- An id is often an email address, so the tombstone keeps only its digest.
CREATE TABLE tailor.erased_actors (
    tenant text NOT NULL,
    digest bytea NOT NULL,
    PRIMARY KEY (tenant, digest)
);
