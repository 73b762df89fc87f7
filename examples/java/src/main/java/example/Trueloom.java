package example;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import trueloom.gate.v1.GateServiceGrpc;
import trueloom.gate.v1.GateServiceGrpc.GateServiceStub;
import trueloom.recall.v1.RecallServiceGrpc;
import trueloom.recall.v1.RecallServiceGrpc.RecallServiceBlockingStub;
import trueloom.retry.v1.RetryServiceGrpc;
import trueloom.retry.v1.RetryServiceGrpc.RetryServiceBlockingStub;
import trueloom.tailor.v1.TailorServiceGrpc;
import trueloom.tailor.v1.TailorServiceGrpc.TailorServiceBlockingStub;

/** The four services, which {@code trueloom up} serves on one port. */
final class Trueloom implements AutoCloseable {
  private final ManagedChannel channel =
      ManagedChannelBuilder.forTarget(
              System.getenv().getOrDefault("TRUELOOM_SERVER", "127.0.0.1:7447"))
          .usePlaintext()
          .defaultLoadBalancingPolicy("round_robin")
          .keepAliveTime(20, SECONDS)
          .keepAliveTimeout(10, SECONDS)
          .intercept(MetadataUtils.newAttachHeadersInterceptor(headers()))
          .build();

  final GateServiceStub gate = GateServiceGrpc.newStub(channel);
  final RetryServiceBlockingStub retry = RetryServiceGrpc.newBlockingStub(channel);
  final TailorServiceBlockingStub tailor = TailorServiceGrpc.newBlockingStub(channel);
  final RecallServiceBlockingStub recall = RecallServiceGrpc.newBlockingStub(channel);

  private static Metadata headers() {
    var headers = new Metadata();
    var key = System.getenv("TRUELOOM_KEY");
    if (key != null) {
      headers.put(
          Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + key);
    }
    return headers;
  }

  @Override
  public void close() {
    channel.shutdownNow();
  }
}
