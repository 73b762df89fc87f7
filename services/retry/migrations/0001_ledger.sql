-- A conversation's row is the lock that orders every decision about it, and later its tombstone.
CREATE TABLE retry.conversations (
    tenant          text NOT NULL,
    conversation_id text NOT NULL,
    erased          boolean NOT NULL DEFAULT false,
    -- No ticket is open, so a turn that needs no decision is recorded without a look at them.
    -- It may stay false for a while after the last ticket has ended.
    quiet           boolean NOT NULL DEFAULT true,
    PRIMARY KEY (tenant, conversation_id)
);

-- When `RouteTurn` heard of a human turn. Replies can end out of order, so reports cannot tell.
CREATE TABLE retry.arrivals (
    tenant          text NOT NULL,
    conversation_id text NOT NULL,
    turn_id         text NOT NULL,
    create_time     timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (tenant, conversation_id, turn_id)
);
CREATE INDEX arrivals_by_time ON retry.arrivals (tenant, create_time);

CREATE TABLE retry.turns (
    tenant            text NOT NULL,
    conversation_id   text NOT NULL,
    turn_id           text NOT NULL,
    attempt           integer NOT NULL,
    actor_id          text NOT NULL,
    origin            text NOT NULL,
    private           boolean NOT NULL,
    model             text NOT NULL,
    task              text NOT NULL,
    mode              text NOT NULL,
    action            text NOT NULL,
    shape             text,
    score             double precision NOT NULL,
    sentinel_followed boolean NOT NULL,
    finish            text NOT NULL,
    outcome           text NOT NULL,
    reason            text NOT NULL,
    -- Each of these four is null when empty, as it is for most turns.
    unchecked         text[],
    findings          jsonb,
    writes            jsonb,
    metadata          jsonb,
    -- Null for a private turn, and past the retention of text.
    user_message      text,
    reply             text,
    traceparent       text NOT NULL,
    auto_retry_of     text,
    flagged           boolean NOT NULL DEFAULT false,
    create_time       timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (tenant, conversation_id, turn_id, attempt),
    CONSTRAINT private_turns_have_no_text
        CHECK (NOT private OR (user_message IS NULL AND reply IS NULL))
);
CREATE INDEX turns_by_time ON retry.turns (tenant, create_time);
CREATE INDEX turns_by_conversation ON retry.turns (tenant, conversation_id, create_time);
CREATE INDEX turns_with_findings ON retry.turns (tenant, create_time) WHERE findings IS NOT NULL;
CREATE INDEX turns_with_text ON retry.turns (tenant, create_time) WHERE reply IS NOT NULL;

CREATE TABLE retry.tickets (
    tenant            text NOT NULL,
    id                text NOT NULL,
    conversation_id   text NOT NULL,
    turn_id           text NOT NULL,
    attempt           integer NOT NULL,
    actor_id          text NOT NULL,
    private           boolean NOT NULL,
    automatic         boolean NOT NULL,
    flagged           boolean NOT NULL,
    failed_model      text NOT NULL,
    model             text NOT NULL,
    nudge             text NOT NULL,
    slugs             text[] NOT NULL,
    writes            jsonb NOT NULL,
    metadata          jsonb NOT NULL,
    traceparent       text NOT NULL,
    state             text NOT NULL,
    holder            text NOT NULL,
    lease_token       text NOT NULL,
    lease_expire_time timestamptz NOT NULL,
    expire_time       timestamptz NOT NULL,
    begin_id          text,
    retry_turn_id     text,
    -- The nudge and the writes quote the turn, so their retention runs from the turn's own time.
    turn_time         timestamptz NOT NULL,
    create_time       timestamptz NOT NULL,
    PRIMARY KEY (tenant, id),
    CONSTRAINT one_ticket_a_turn UNIQUE (tenant, conversation_id, turn_id)
);
CREATE INDEX tickets_by_time ON retry.tickets (tenant, create_time);
CREATE INDEX tickets_with_text ON retry.tickets (tenant, turn_time) WHERE nudge <> '';
CREATE INDEX open_tickets ON retry.tickets (tenant, create_time)
    WHERE state IN ('pending', 'leased', 'begun');

-- Only what a tenant has set. The rest comes from the server's settings.
CREATE TABLE retry.policies (
    tenant    text PRIMARY KEY,
    overrides jsonb NOT NULL
);

-- The router's state is `experience` plus the `lessons` not yet folded into it. A report only
-- appends a lesson, so reports never queue behind one model's row.
CREATE TABLE retry.lessons (
    tenant            text NOT NULL,
    id                bigint GENERATED ALWAYS AS IDENTITY,
    task              text NOT NULL,
    model             text NOT NULL,
    clean             boolean NOT NULL,
    failed_model      text,
    sentinel_followed boolean,
    PRIMARY KEY (tenant, id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

CREATE TABLE retry.experience (
    tenant      text NOT NULL,
    topic       text NOT NULL,
    name        text NOT NULL,
    tallies     jsonb NOT NULL,
    update_time timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, topic, name)
);

-- Public: one row a ticket, with the reply that earned it and the retry's last attempt, if any.
CREATE VIEW retry.pairs AS
SELECT ticket.tenant,
       ticket.conversation_id,
       ticket.id AS ticket_id,
       ticket.state,
       ticket.automatic AS auto_retry,
       ticket.flagged,
       ticket.private,
       first.task,
       first.turn_id AS first_turn_id,
       first.model AS first_model,
       ticket.slugs AS first_slugs,
       first.reply AS first_reply,
       first.create_time AS first_time,
       second.turn_id AS retry_turn_id,
       second.model AS retry_model,
       second.reply AS retry_reply,
       second.create_time AS retry_time,
       second.outcome = 'clean' AND NOT second.flagged AS rescued
FROM retry.tickets AS ticket
JOIN retry.turns AS first USING (tenant, conversation_id, turn_id, attempt)
LEFT JOIN LATERAL (
    SELECT turn_id, model, reply, create_time, outcome, flagged FROM retry.turns
    WHERE (tenant, conversation_id, turn_id)
        = (ticket.tenant, ticket.conversation_id, ticket.retry_turn_id)
      AND action <> 'coach'
    ORDER BY attempt DESC
    LIMIT 1
) AS second ON true;
