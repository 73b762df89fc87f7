package main

import (
	"context"
	"fmt"
	"iter"

	gatev1 "example.com/shop/gen/trueloom/gate/v1"
	typev1 "example.com/shop/gen/trueloom/type/v1"
)

type request = gatev1.StreamReplyRequest

// stream sends a reply through the gate and prints what the gate releases.
func (t *trueloom) stream(ctx context.Context, start *gatev1.Start, reply iter.Seq[output]) (*gatev1.Verdict, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := t.gate.StreamReply(ctx)
	if err != nil {
		return nil, err
	}
	go send(call, start, reply)

	prefix := "agent: "
	for {
		response, err := call.Recv()
		if err != nil {
			return nil, err
		}
		switch event := response.Event.(type) {
		case *gatev1.StreamReplyResponse_Release:
			fmt.Print(prefix, event.Release.Text)
			prefix = ""
		case *gatev1.StreamReplyResponse_Hold:
			fmt.Println("gate: holding", event.Hold.Shape)
		case *gatev1.StreamReplyResponse_Verdict:
			printVerdict(event.Verdict)
			return event.Verdict, nil
		}
	}
}

// send returns no error: when a Send fails, Recv reports the cause.
func send(call gatev1.GateService_StreamReplyClient, start *gatev1.Start, reply iter.Seq[output]) {
	defer call.CloseSend()
	if call.Send(&request{Event: &gatev1.StreamReplyRequest_Start{Start: start}}) != nil {
		return
	}
	for out := range reply {
		if call.Send(asRequest(out)) != nil {
			return
		}
	}
	finish := &gatev1.Finish{Reason: typev1.FinishReason_FINISH_REASON_STOP}
	_ = call.Send(&request{Event: &gatev1.StreamReplyRequest_Finish{Finish: finish}})
}

func asRequest(out output) *request {
	if out.call != nil {
		return &request{Event: &gatev1.StreamReplyRequest_ToolCall{ToolCall: out.call}}
	}
	deltas := &gatev1.Deltas{Text: []string{out.text}}
	return &request{Event: &gatev1.StreamReplyRequest_Deltas{Deltas: deltas}}
}

func printVerdict(verdict *gatev1.Verdict) {
	if verdict.ShownBytes > 0 {
		fmt.Println()
	}
	for _, finding := range verdict.Assessment.Findings {
		fmt.Println("gate: found", finding.Slug)
	}
	fmt.Println("gate:", verdict.Action)
	if verdict.Placeholder != nil {
		fmt.Println("notice:", verdict.Placeholder.Text)
	}
}
