ALTER TABLE retry.turns
    -- The gate withheld the rest of the reply whether or not a retry was granted.
    ADD COLUMN blocked     boolean NOT NULL DEFAULT false,
    -- Text at fault had been shown before the gate reported.
    ADD COLUMN fault_shown boolean NOT NULL DEFAULT false;

ALTER TABLE retry.tickets
    ADD COLUMN correction    boolean NOT NULL DEFAULT false,
    ADD COLUMN failed_writes text[] NOT NULL DEFAULT '{}';

-- Public: one row a ticket, with the reply that earned it and the retry's last attempt, if any.
CREATE OR REPLACE VIEW retry.pairs AS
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
       second.outcome = 'clean' AND NOT second.flagged AS rescued,
       ticket.correction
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
