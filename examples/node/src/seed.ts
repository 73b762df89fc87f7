import { recall, tailor } from "./trueloom.js";

const getOrder = {
  name: "get_order",
  description: "Look up where an order is and when it arrives.",
  annotations: { readOnlyHint: true },
  inputSchema: { type: "object", properties: { number: { type: "integer" } } },
};

/** Stores a tool, a rule and a note. Running it again changes nothing. */
export async function seed(): Promise<void> {
  await tailor.importTools({ definitions: [JSON.stringify(getOrder)] });
  await tailor.importRules({
    rules: [
      { id: "arrival-day", text: "When asked where an order is, give the day that it arrives." },
    ],
  });
  await recall.createNote({
    context: { actorId: "ada" },
    note: { sourceId: "parcels", text: "My parcels go to the side door." },
    personal: true,
    commit: true,
  });
}
