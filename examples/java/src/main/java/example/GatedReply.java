package example;

import com.google.protobuf.ByteString;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;
import trueloom.gate.v1.Finish;
import trueloom.gate.v1.Start;
import trueloom.gate.v1.StreamReplyRequest;
import trueloom.gate.v1.StreamReplyResponse;
import trueloom.gate.v1.Verdict;
import trueloom.type.v1.FinishReason;

/** Sends a reply through the gate and prints what the gate releases. */
final class GatedReply implements StreamObserver<StreamReplyResponse> {
  private final CompletableFuture<Verdict> verdict = new CompletableFuture<>();
  private String prefix = "agent: ";

  static Verdict stream(Trueloom loom, Start start, ScriptedModel model) {
    var reply = new GatedReply();
    var gate = loom.gate.streamReply(reply);
    gate.onNext(request().setStart(start).build());
    model.reply(
        delta -> gate.onNext(request().setRawDelta(wtf8(delta)).build()),
        call -> gate.onNext(request().setToolCall(call).build()));
    var finish = Finish.newBuilder().setReason(FinishReason.FINISH_REASON_STOP);
    gate.onNext(request().setFinish(finish).build());
    gate.onCompleted();
    return reply.verdict.join();
  }

  @Override
  public void onNext(StreamReplyResponse response) {
    switch (response.getEventCase()) {
      case RELEASE -> {
        System.out.print(prefix + response.getRelease().getText());
        prefix = "";
      }
      case HOLD -> System.out.println("gate: holding " + response.getHold().getShape());
      case VERDICT -> {
        print(response.getVerdict());
        verdict.complete(response.getVerdict());
      }
      default -> {} // A newer gate may send events that these stubs do not know.
    }
  }

  @Override
  public void onError(Throwable error) {
    verdict.completeExceptionally(error);
  }

  @Override
  public void onCompleted() {
    verdict.completeExceptionally(new IllegalStateException("the stream ended without a verdict"));
  }

  private static StreamReplyRequest.Builder request() {
    return StreamReplyRequest.newBuilder();
  }

  /** UTF-8 that keeps half a surrogate pair, which {@code getBytes} would turn into "?". */
  private static ByteString wtf8(String text) {
    return ByteString.copyFrom(text.codePoints().mapToObj(GatedReply::wtf8).toList());
  }

  private static ByteString wtf8(int point) {
    if (Character.getType(point) != Character.SURROGATE) {
      return ByteString.copyFromUtf8(Character.toString(point));
    }
    return ByteString.copyFrom(
        new byte[] {(byte) 0xed, (byte) (0x80 | point >> 6 & 0x3f), (byte) (0x80 | point & 0x3f)});
  }

  private static void print(Verdict verdict) {
    if (verdict.getShownBytes() > 0) {
      System.out.println();
    }
    for (var finding : verdict.getAssessment().getFindingsList()) {
      System.out.println("gate: found " + finding.getSlug());
    }
    System.out.println("gate: " + verdict.getAction());
    if (verdict.hasPlaceholder()) {
      System.out.println("notice: " + verdict.getPlaceholder().getText());
    }
  }
}
