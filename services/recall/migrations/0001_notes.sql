CREATE EXTENSION IF NOT EXISTS vector;

-- Which embedder made every vector below. One row, written at the first start.
CREATE TABLE recall.embedder (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    identity text NOT NULL,
    reindexing boolean NOT NULL DEFAULT false
);

-- A shelf is a space's shared notes or one actor's personal notes. Every write locks its row and
-- raises `clock`, so a replica catches up by reading the notes changed since the clock it last saw.
CREATE TABLE recall.shelves (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text NOT NULL,
    personal boolean NOT NULL,
    name text COLLATE "C" NOT NULL,
    clock bigint NOT NULL DEFAULT 1,
    erased boolean NOT NULL DEFAULT false,
    seed text NOT NULL DEFAULT '',
    capabilities jsonb NOT NULL DEFAULT '[]',
    UNIQUE (tenant, personal, name)
);

-- `state` and `revision` point at the text that the note shows. An erased note keeps a blank row,
-- whose `write_key` (a hash of the caller's id) refuses a late repeat of the write.
CREATE TABLE recall.notes (
    shelf_id bigint NOT NULL REFERENCES recall.shelves,
    number bigint NOT NULL,
    tenant text NOT NULL,
    id text NOT NULL,
    write_key bytea NOT NULL,
    changed bigint NOT NULL,
    state text NOT NULL CHECK (state IN ('held', 'committed', 'discarded', 'retracted', 'erased')),
    revision integer NOT NULL,
    source_id text NOT NULL,
    author text NOT NULL,
    time timestamptz NOT NULL,
    thread text NOT NULL,
    capability text,
    approval_mode text,
    PRIMARY KEY (shelf_id, number),
    UNIQUE (id, tenant),
    UNIQUE (write_key, shelf_id)
);
CREATE INDEX notes_by_change ON recall.notes (shelf_id, changed, number);
CREATE INDEX notes_by_time ON recall.notes (shelf_id, state, time, number);

CREATE TABLE recall.revisions (
    shelf_id bigint NOT NULL,
    number bigint NOT NULL,
    revision integer NOT NULL,
    state text NOT NULL
        CHECK (state IN ('held', 'committed', 'discarded', 'retracted', 'superseded')),
    text text NOT NULL,
    reason text NOT NULL,
    request_id text NOT NULL,
    actor_id text NOT NULL,
    conversation_id text NOT NULL,
    turn_id text NOT NULL,
    create_time timestamptz NOT NULL,
    state_time timestamptz NOT NULL,
    state_actor_id text NOT NULL,
    state_reason text NOT NULL,
    PRIMARY KEY (shelf_id, number, revision),
    FOREIGN KEY (shelf_id, number) REFERENCES recall.notes ON DELETE CASCADE
);
CREATE INDEX revisions_held ON recall.revisions (shelf_id) WHERE state = 'held';

-- The parts of each held or committed text. A held text is embedded when written, so that a commit
-- never waits for the embedder.
CREATE TABLE recall.passages (
    shelf_id bigint NOT NULL,
    number bigint NOT NULL,
    revision integer NOT NULL,
    position integer NOT NULL,
    text text NOT NULL,
    embedding vector NOT NULL,
    PRIMARY KEY (shelf_id, number, revision, position),
    FOREIGN KEY (shelf_id, number, revision) REFERENCES recall.revisions ON DELETE CASCADE
);
ALTER TABLE recall.passages ALTER embedding SET STORAGE MAIN;

-- An entry sits on its note's shelf, so it is seen by exactly those who see the note. `embedding`
-- is null only during a reindex.
CREATE TABLE recall.playbook (
    shelf_id bigint NOT NULL,
    number bigint NOT NULL,
    scope text NOT NULL,
    question_key bytea NOT NULL,
    question text NOT NULL,
    score double precision NOT NULL CHECK (score BETWEEN 0 AND 1),
    actor_id text NOT NULL,
    update_time timestamptz NOT NULL,
    embedding vector,
    PRIMARY KEY (shelf_id, number, scope, question_key),
    FOREIGN KEY (shelf_id, number) REFERENCES recall.notes ON DELETE CASCADE
);
ALTER TABLE recall.playbook ALTER embedding SET STORAGE MAIN;

-- `groups` is null once erased. The row stays, so that no version number is cited for two views.
CREATE TABLE recall.manifestations (
    shelf_id bigint NOT NULL REFERENCES recall.shelves,
    version integer NOT NULL,
    request_id text NOT NULL,
    actor_id text NOT NULL,
    groups jsonb,
    create_time timestamptz NOT NULL,
    PRIMARY KEY (shelf_id, version)
);
