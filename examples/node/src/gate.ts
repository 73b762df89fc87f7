import type { Start } from "./gen/trueloom/gate/v1/events.js";
import type { DeepPartial, StreamReplyRequest } from "./gen/trueloom/gate/v1/gate.js";
import type { Verdict } from "./gen/trueloom/gate/v1/verdict.js";
import { FinishReason } from "./gen/trueloom/type/v1/assessment.js";
import type { Reply } from "./model.js";
import { gate } from "./trueloom.js";

/** Sends a reply through the gate and prints what the gate releases. */
export async function stream(start: DeepPartial<Start>, reply: Reply): Promise<Verdict> {
  let prefix = "agent: ";
  for await (const { release, hold, verdict } of gate.streamReply(requests(start, reply))) {
    if (release) {
      process.stdout.write(prefix + release.text);
      prefix = "";
    } else if (hold) {
      console.log("gate: holding", hold.shape);
    } else if (verdict) {
      printVerdict(verdict);
      return verdict;
    }
  }
  throw new Error("the stream ended without a verdict");
}

async function* requests(
  start: DeepPartial<Start>,
  reply: Reply,
): AsyncIterable<DeepPartial<StreamReplyRequest>> {
  yield { start };
  for await (const output of reply) {
    yield typeof output === "string" ? { rawDelta: wtf8(output) } : { toolCall: output };
  }
  yield { finish: { reason: FinishReason.FINISH_REASON_STOP } };
}

/** UTF-8 that keeps half a surrogate pair, which `Buffer.from` would turn into U+FFFD. */
function wtf8(text: string): Uint8Array {
  return Buffer.concat(
    Array.from(text, (character) => {
      if (character.isWellFormed()) return Buffer.from(character);
      const half = character.charCodeAt(0);
      return Buffer.of(0xed, 0x80 | ((half >> 6) & 0x3f), 0x80 | (half & 0x3f));
    }),
  );
}

function printVerdict({ shownBytes, assessment, action, placeholder }: Verdict): void {
  if (shownBytes > 0) console.log();
  for (const { slug } of assessment?.findings ?? []) console.log("gate: found", slug);
  console.log("gate:", action);
  if (placeholder) console.log("notice:", placeholder.text);
}
