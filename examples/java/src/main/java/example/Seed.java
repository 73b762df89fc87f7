package example;

import trueloom.recall.v1.CreateNoteRequest;
import trueloom.recall.v1.NewNote;
import trueloom.tailor.v1.ImportRulesRequest;
import trueloom.tailor.v1.ImportToolsRequest;
import trueloom.tailor.v1.Rule;
import trueloom.type.v1.TurnContext;

/** Stores a tool, a rule and a note. Running it again changes nothing. */
final class Seed {
  private static final String GET_ORDER =
      """
      {
        "name": "get_order",
        "description": "Look up where an order is and when it arrives.",
        "annotations": {"readOnlyHint": true},
        "inputSchema": {"type": "object", "properties": {"number": {"type": "integer"}}}
      }""";

  static void store(Trueloom loom) {
    loom.tailor.importTools(ImportToolsRequest.newBuilder().addDefinitions(GET_ORDER).build());

    var rule =
        Rule.newBuilder()
            .setId("arrival-day")
            .setText("When asked where an order is, give the day that it arrives.");
    loom.tailor.importRules(ImportRulesRequest.newBuilder().addRules(rule).build());

    var note =
        NewNote.newBuilder().setSourceId("parcels").setText("My parcels go to the side door.");
    loom.recall.createNote(
        CreateNoteRequest.newBuilder()
            .setContext(TurnContext.newBuilder().setActorId("ada"))
            .setNote(note)
            .setPersonal(true)
            .setCommit(true)
            .build());
  }
}
