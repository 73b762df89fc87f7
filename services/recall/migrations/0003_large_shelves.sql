-- A shelf too large for a replica's memory is searched through the tables below. They are derived:
-- an indexer fills them in the order of the shelf's changes, and has reached (indexed_clock,
-- indexed_number). A small shelf has no rows in them, and pays nothing for their indexes.
ALTER TABLE recall.shelves
    ADD COLUMN indexed_clock bigint NOT NULL DEFAULT 0,
    ADD COLUMN indexed_number bigint NOT NULL DEFAULT 0,
    ADD COLUMN unindexed_passages bigint NOT NULL DEFAULT 0;
UPDATE recall.shelves s SET unindexed_passages = counted.passages
FROM (SELECT shelf_id, count(*) AS passages FROM recall.passages GROUP BY 1) counted
WHERE s.id = counted.shelf_id;
CREATE INDEX shelves_by_unindexed ON recall.shelves (unindexed_passages);
CREATE INDEX shelves_indexed ON recall.shelves (id) WHERE indexed_clock > 0;

-- A row goes with its passage, so retraction and erasure need not know of this table. Each of
-- `keys` starts with the shelf's id. `direction` is the embedding, brought to one size.
CREATE TABLE recall.indexed_passages (
    shelf_id bigint NOT NULL,
    number bigint NOT NULL,
    revision integer NOT NULL,
    position integer NOT NULL,
    author text NOT NULL,
    thread text NOT NULL,
    time timestamptz NOT NULL,
    length integer NOT NULL,
    keys tsvector NOT NULL,
    direction halfvec(384) NOT NULL,
    PRIMARY KEY (shelf_id, number, revision, position),
    FOREIGN KEY (shelf_id, number, revision, position) REFERENCES recall.passages ON DELETE CASCADE
);
ALTER TABLE recall.indexed_passages ALTER direction SET STORAGE MAIN;
CREATE INDEX indexed_by_direction ON recall.indexed_passages USING hnsw (direction halfvec_ip_ops);
-- Every search would have to read a list of pending entries.
CREATE INDEX indexed_by_key ON recall.indexed_passages USING gin (keys) WITH (fastupdate = off);
CREATE INDEX indexed_by_time ON recall.indexed_passages (shelf_id, time);
CREATE INDEX indexed_by_author ON recall.indexed_passages (shelf_id, author);
CREATE INDEX indexed_by_thread ON recall.indexed_passages (shelf_id, thread, number, position)
    WHERE thread <> '';

-- How many of those rows have each key, which BM25 needs and the text index cannot tell. A key that
-- no row has any more is deleted, since it is a word of a note.
CREATE TABLE recall.key_counts (
    key text COLLATE "C" PRIMARY KEY,
    passages bigint NOT NULL
) WITH (fillfactor = 70);

CREATE FUNCTION recall.count_keys() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO recall.key_counts AS counts
    SELECT key, count(*) * TG_ARGV[0]::integer
    FROM changed, unnest(tsvector_to_array(keys)) AS key GROUP BY key
    ON CONFLICT (key) DO UPDATE SET passages = counts.passages + excluded.passages;
    IF TG_OP = 'DELETE' THEN
        DELETE FROM recall.key_counts
        WHERE passages <= 0 AND key IN (SELECT unnest(tsvector_to_array(keys)) FROM changed);
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER count_added_keys AFTER INSERT ON recall.indexed_passages
    REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION recall.count_keys('1');
CREATE TRIGGER count_removed_keys AFTER DELETE ON recall.indexed_passages
    REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION recall.count_keys('-1');
