import { createChannel, createClientFactory, Metadata } from "nice-grpc";

import { GateServiceDefinition } from "./gen/trueloom/gate/v1/gate.js";
import { RecallServiceDefinition } from "./gen/trueloom/recall/v1/recall.js";
import { RetryServiceDefinition } from "./gen/trueloom/retry/v1/retry.js";
import { TailorServiceDefinition } from "./gen/trueloom/tailor/v1/tailor.js";

const { TRUELOOM_SERVER: server, TRUELOOM_KEY: key } = process.env;

// `trueloom up` serves all four on one port.
export const channel = createChannel(server || "127.0.0.1:7447", undefined, {
  "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
  "grpc.keepalive_time_ms": 20_000,
  "grpc.keepalive_timeout_ms": 10_000,
});

const clients = createClientFactory().use((call, options) => {
  const metadata = Metadata(key ? { authorization: `Bearer ${key}` } : {});
  return call.next(call.request, { ...options, metadata });
});

export const gate = clients.create(GateServiceDefinition, channel);
export const retry = clients.create(RetryServiceDefinition, channel);
export const tailor = clients.create(TailorServiceDefinition, channel);
export const recall = clients.create(RecallServiceDefinition, channel);
