-- A replica's indexes are good for as long as these counters stand. The row is also the lock that
-- orders a tenant's writes.
CREATE TABLE tailor.tenants (
    tenant text PRIMARY KEY,
    tools_revision bigint NOT NULL DEFAULT 0,
    examples_revision bigint NOT NULL DEFAULT 0,
    rules_revision bigint NOT NULL DEFAULT 0,
    lanes_revision bigint NOT NULL DEFAULT 0
);

-- Search runs in each replica's memory, so a vector is only little-endian float32 bytes here and
-- needs no extension. `embedder` names the model that made it, and is null while there is none.
CREATE TABLE tailor.tools (
    tenant text NOT NULL,
    alias text COLLATE "C" NOT NULL,
    server text NOT NULL,
    name text NOT NULL,
    description text NOT NULL,
    input_schema text NOT NULL,
    annotations jsonb NOT NULL,
    embedder text,
    vector bytea,
    PRIMARY KEY (tenant, alias),
    UNIQUE (tenant, server, name)
);

-- An imported example has no conversation. `revision` lets a replica fetch only what is new.
CREATE TABLE tailor.examples (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text NOT NULL,
    conversation_id text NOT NULL,
    digest bytea NOT NULL,
    message text NOT NULL,
    tools text[] NOT NULL,
    revision bigint NOT NULL,
    embedder text,
    vector bytea,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (tenant, digest, conversation_id)
);
CREATE INDEX ON tailor.examples (tenant, revision);
CREATE INDEX ON tailor.examples (tenant, conversation_id);
CREATE INDEX ON tailor.examples (created_at) WHERE conversation_id <> '';

CREATE TABLE tailor.rules (
    tenant text NOT NULL,
    id text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    text text NOT NULL,
    status text NOT NULL,
    pinned boolean NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    embedder text,
    vector bytea,
    PRIMARY KEY (tenant, id)
);

CREATE TABLE tailor.rule_revisions (
    tenant text NOT NULL,
    id text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    text text NOT NULL,
    status text NOT NULL,
    pinned boolean NOT NULL,
    updated_at timestamptz NOT NULL,
    PRIMARY KEY (tenant, id, version)
);

CREATE TABLE tailor.prayers (
    tenant text NOT NULL,
    id text NOT NULL DEFAULT gen_random_uuid(),
    conversation_id text NOT NULL,
    turn_id text NOT NULL,
    actor_id text NOT NULL,
    rule_id text NOT NULL,
    reason text NOT NULL,
    state text NOT NULL DEFAULT 'pending',
    ruling text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now(),
    decided_at timestamptz,
    PRIMARY KEY (tenant, id),
    UNIQUE (tenant, conversation_id, turn_id, rule_id)
);
CREATE INDEX ON tailor.prayers (tenant, created_at, id);

-- A deleted lane keeps an empty row, which hides a shipped lane and blocks relearning.
CREATE TABLE tailor.lanes (
    tenant text NOT NULL,
    id text NOT NULL,
    triggers text[] NOT NULL DEFAULT '{}',
    tools text[] NOT NULL DEFAULT '{}',
    intent text NOT NULL DEFAULT '',
    kind text NOT NULL DEFAULT 'authored',
    demoted boolean NOT NULL DEFAULT false,
    deleted boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant, id)
);

-- One row for each word of a reported turn, under the id of the lane that the word would have.
CREATE TABLE tailor.sightings (
    id bigint GENERATED ALWAYS AS IDENTITY,
    tenant text NOT NULL,
    lane_id text NOT NULL,
    conversation_id text NOT NULL,
    used text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, lane_id, id)
);
CREATE INDEX ON tailor.sightings (tenant, conversation_id);
CREATE INDEX ON tailor.sightings (created_at);

CREATE TABLE tailor.fits (
    tenant text NOT NULL,
    conversation_id text NOT NULL,
    turn_id text NOT NULL,
    actor_id text NOT NULL,
    private boolean NOT NULL,
    message text,
    -- The message stands by itself: it is no follow-up, and a person wrote it.
    teachable boolean NOT NULL,
    tier text NOT NULL,
    lanes text[] NOT NULL,
    tools text[] NOT NULL,
    rules text[] NOT NULL,
    model_outcome text,
    skipped text[] NOT NULL,
    used text[],
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (tenant, conversation_id, turn_id),
    CHECK (NOT private OR message IS NULL)
);
CREATE INDEX ON tailor.fits (created_at);
CREATE INDEX ON tailor.fits (created_at) WHERE message IS NOT NULL;

CREATE TABLE tailor.erased_conversations (
    tenant text NOT NULL,
    conversation_id text NOT NULL,
    PRIMARY KEY (tenant, conversation_id)
);

CREATE VIEW tailor.lane_log AS
SELECT tenant, conversation_id, turn_id, actor_id, private, message, tier, lanes, tools, rules,
       model_outcome, skipped, used, created_at
FROM tailor.fits;
