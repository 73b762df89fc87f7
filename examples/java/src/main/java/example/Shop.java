package example;

import java.util.UUID;
import trueloom.gate.v1.Start;
import trueloom.recall.v1.SearchNotesRequest;
import trueloom.retry.v1.BeginRetryRequest;
import trueloom.retry.v1.GetTicketRequest;
import trueloom.tailor.v1.FitTurnRequest;
import trueloom.type.v1.Ticket;
import trueloom.type.v1.TurnContext;

/** Runs one support conversation through Trueloom, with a scripted model. */
public record Shop(Trueloom loom, String conversationId) {
  public static void main(String[] args) {
    try (var loom = new Trueloom()) {
      Seed.store(loom);
      var shop = new Shop(loom, newId());
      shop.answer("Where is my order 1042?");
      shop.remember("Where do my parcels go?");
    }
  }

  /** Fits a turn, gates the model's reply and, given a ticket, answers again. */
  private void answer(String message) {
    System.out.println("user: " + message);
    var turn = newTurn().build();
    var fit =
        loom.tailor.fitTurn(
            FitTurnRequest.newBuilder().setContext(turn).setUserMessage(message).build());
    var start = Start.newBuilder().setContext(turn).setModel("scripted").setUserMessage(message);
    start.setCanCorrect(true);
    for (var routed : fit.getToolsList()) {
      System.out.println("tailor: tool " + routed.getTool().getName());
      start.addTools(routed.getTool());
    }
    for (var law : fit.getSermonList()) {
      System.out.println("tailor: rule " + law.getRule().getId());
    }

    var tools = start.getToolsList();
    var verdict = GatedReply.stream(loom, start.build(), new ScriptedModel(fit, tools, ""));
    if (!verdict.getRetry().hasTicket()) {
      return;
    }

    var ticket = begin(verdict.getRetry().getTicket());
    System.out.println("retry: " + ticket.getState());
    start.setContext(newTurn().setTicket(ticket));
    if (ticket.getCorrection()) {
      // setCanCorrect promised this: after a write, the model gets only the tools that read.
      tools = tools.stream().filter(tool -> tool.getAnnotations().getReadOnly()).toList();
    }
    GatedReply.stream(loom, start.build(), new ScriptedModel(fit, tools, ticket.getNudge()));

    var ended =
        loom.retry.getTicket(GetTicketRequest.newBuilder().setTicketId(ticket.getId()).build());
    System.out.println("retry: " + ended.getTicket().getState());
  }

  /** The retry may show no text and call no tool until this has succeeded. */
  private Ticket begin(Ticket granted) {
    var request =
        BeginRetryRequest.newBuilder()
            .setTicketId(granted.getId())
            .setLeaseToken(granted.getLeaseToken())
            .setRequestId(newId());
    return loom.retry.beginRetry(request.build()).getTicket();
  }

  /** Answers from the notes. No model phrases the readout. */
  private void remember(String question) {
    System.out.println("user: " + question);
    var request = SearchNotesRequest.newBuilder().setContext(newTurn()).setQuery(question);
    System.out.println("recall: " + loom.recall.searchNotes(request.build()).getReadout());
  }

  private TurnContext.Builder newTurn() {
    return TurnContext.newBuilder()
        .setConversationId(conversationId)
        .setTurnId(newId())
        .setActorId("ada");
  }

  private static String newId() {
    return UUID.randomUUID().toString();
  }
}
