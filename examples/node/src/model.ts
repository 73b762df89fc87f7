import type { FitTurnResponse } from "./gen/trueloom/tailor/v1/turn.js";
import { type Tool, ToolCall, ToolOutcome } from "./gen/trueloom/type/v1/tool.js";

/** Deltas of text, and tool calls that have run. */
export type Reply = AsyncIterable<string | ToolCall>;

/** Stands where your model and tools would. It gives up unless it is nudged. */
export async function* scriptedModel(fit: FitTurnResponse, tools: Tool[], nudge?: string): Reply {
  if (!nudge || !tools.length) {
    yield* ["[[SHAPE: blo", "cked]] I don't have access ", "to order information."];
    return;
  }
  yield ToolCall.create({
    id: "call-1",
    name: "get_order",
    arguments: JSON.stringify({ number: 1042 }),
    result: JSON.stringify({ status: "shipped", arrives: "Friday" }),
    outcome: ToolOutcome.TOOL_OUTCOME_SUCCEEDED,
  });
  // The last two deltas each hold half of 📦.
  yield* ["[[SHAPE: result]] Order 1042 ", "arrives on Friday \ud83d", "\udce6"];
}
