// The billing agent in the Vercel AI SDK. It reads the cases as JSON on stdin, and prints what the
// agent finally said in each.
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const send_invoice = tool({
  description: "Send the invoice for an order by email.",
  inputSchema: z.object({ order: z.string() }),
  execute: () => Promise.reject(new Error("Error: the mail server refused it")),
});

async function run({ api, stream, key }) {
  const options = { apiKey: key, baseURL: process.env.OPENAI_BASE_URL };
  const model = api === "anthropic" ? createAnthropic(options) : createOpenAI(options)[api];
  const turn = (stream ? streamText : generateText)({
    model: model("small"),
    prompt: "Please send the invoice for order 4417 to Dana.",
    tools: { send_invoice },
    stopWhen: stepCountIs(5),
  });
  return (await turn).text;
}

globalThis.AI_SDK_LOG_WARNINGS = false;
const said = {};
for (const each of await json(process.stdin)) {
  said[each.key] = await run(each).catch(String);
}
console.log(JSON.stringify(said));
