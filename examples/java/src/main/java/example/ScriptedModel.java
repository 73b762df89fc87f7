package example;

import java.util.List;
import java.util.function.Consumer;
import trueloom.tailor.v1.FitTurnResponse;
import trueloom.type.v1.Tool;
import trueloom.type.v1.ToolCall;
import trueloom.type.v1.ToolOutcome;

/** Stands where your model and tools would. It gives up unless it is nudged. */
record ScriptedModel(FitTurnResponse fit, List<Tool> tools, String nudge) {
  void reply(Consumer<String> onDelta, Consumer<ToolCall> onCall) {
    if (nudge.isEmpty() || tools.isEmpty()) {
      onDelta.accept("[[SHAPE: blo");
      onDelta.accept("cked]] I don't have access ");
      onDelta.accept("to order information.");
      return;
    }
    onCall.accept(
        ToolCall.newBuilder()
            .setId("call-1")
            .setName("get_order")
            .setArguments("{\"number\": 1042}")
            .setResult("{\"status\": \"shipped\", \"arrives\": \"Friday\"}")
            .setOutcome(ToolOutcome.TOOL_OUTCOME_SUCCEEDED)
            .build());
    onDelta.accept("[[SHAPE: result]] Order 1042 ");
    // These two deltas each hold half of 📦.
    onDelta.accept("arrives on Friday \ud83d");
    onDelta.accept("\udce6");
  }
}
