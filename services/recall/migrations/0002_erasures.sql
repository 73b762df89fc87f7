-- Erasures are numbered across the database. Each replica watches for numbers that it has not seen,
-- and drops what it holds of those shelves in memory.
ALTER TABLE recall.shelves ADD COLUMN last_erasure bigint NOT NULL DEFAULT 0;
CREATE INDEX shelves_by_erasure ON recall.shelves (last_erasure);
