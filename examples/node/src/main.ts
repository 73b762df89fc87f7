// Runs one support conversation through Trueloom, with a scripted model.

import { randomUUID } from "node:crypto";

import { stream } from "./gate.js";
import { TurnContext } from "./gen/trueloom/type/v1/context.js";
import { scriptedModel } from "./model.js";
import { seed } from "./seed.js";
import { channel, recall, retry, tailor } from "./trueloom.js";

const conversationId = randomUUID();

function newTurn(): TurnContext {
  return TurnContext.create({ conversationId, turnId: randomUUID(), actorId: "ada" });
}

/** Fits a turn, gates the model's reply and, given a ticket, answers again. */
async function answer(context: TurnContext, message: string): Promise<void> {
  console.log("user:", message);
  const fit = await tailor.fitTurn({ context, userMessage: message });
  const tools = fit.tools.map((routed) => routed.tool!);
  for (const tool of tools) console.log("tailor: tool", tool.name);
  for (const { rule } of fit.sermon) console.log("tailor: rule", rule?.id);

  const start = { context, model: "scripted", userMessage: message, tools, canCorrect: true };
  const verdict = await stream(start, scriptedModel(fit, tools));
  const granted = verdict.retry?.ticket;
  if (!granted) return;

  // The retry may show no text and call no tool until this has succeeded.
  const { ticket } = await retry.beginRetry({
    ticketId: granted.id,
    leaseToken: granted.leaseToken,
    requestId: randomUUID(),
  });
  console.log("retry:", ticket?.state);
  // `canCorrect` promised this: after a write, the model gets only the tools that read.
  const allowed = tools.filter((tool) => !granted.correction || tool.annotations?.readOnly);
  const again = scriptedModel(fit, allowed, granted.nudge);
  await stream({ ...start, context: { ...newTurn(), ticket } }, again);

  const ended = await retry.getTicket({ ticketId: granted.id });
  console.log("retry:", ended.ticket?.state);
}

/** Answers from the notes. No model phrases the readout. */
async function remember(context: TurnContext, query: string): Promise<void> {
  console.log("user:", query);
  const { readout } = await recall.searchNotes({ context, query });
  console.log("recall:", readout);
}

try {
  await seed();
  await answer(newTurn(), "Where is my order 1042?");
  await remember(newTurn(), "Where do my parcels go?");
} finally {
  channel.close();
}
