package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"

	gatev1 "example.com/shop/gen/trueloom/gate/v1"
	recallv1 "example.com/shop/gen/trueloom/recall/v1"
	retryv1 "example.com/shop/gen/trueloom/retry/v1"
	tailorv1 "example.com/shop/gen/trueloom/tailor/v1"
)

// trueloom holds the four services, which `trueloom up` serves on one port.
type trueloom struct {
	*grpc.ClientConn
	gate   gatev1.GateServiceClient
	retry  retryv1.RetryServiceClient
	tailor tailorv1.TailorServiceClient
	recall recallv1.RecallServiceClient
}

func connect() (*trueloom, error) {
	conn, err := grpc.NewClient(
		cmp.Or(os.Getenv("TRUELOOM_SERVER"), "127.0.0.1:7447"),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 20 * time.Second, Timeout: 10 * time.Second}),
	)
	if err != nil {
		return nil, err
	}
	return &trueloom{
		ClientConn: conn,
		gate:       gatev1.NewGateServiceClient(conn),
		retry:      retryv1.NewRetryServiceClient(conn),
		tailor:     tailorv1.NewTailorServiceClient(conn),
		recall:     recallv1.NewRecallServiceClient(conn),
	}, nil
}

func withKey(ctx context.Context) context.Context {
	if key := os.Getenv("TRUELOOM_KEY"); key != "" {
		return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key)
	}
	return ctx
}
