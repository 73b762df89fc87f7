// Shop runs one support conversation through Trueloom, with a scripted model.
package main

//go:generate go build -o bin/ tool
//go:generate buf generate

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"slices"
	"time"

	gatev1 "example.com/shop/gen/trueloom/gate/v1"
	recallv1 "example.com/shop/gen/trueloom/recall/v1"
	retryv1 "example.com/shop/gen/trueloom/retry/v1"
	tailorv1 "example.com/shop/gen/trueloom/tailor/v1"
	typev1 "example.com/shop/gen/trueloom/type/v1"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	loom, err := connect()
	if err != nil {
		return err
	}
	defer loom.Close()
	ctx, cancel := context.WithTimeout(withKey(context.Background()), time.Minute)
	defer cancel()

	if err := loom.seed(ctx); err != nil {
		return err
	}
	conversation := rand.Text()
	if err := loom.answer(ctx, newTurn(conversation), "Where is my order 1042?"); err != nil {
		return err
	}
	return loom.remember(ctx, newTurn(conversation), "Where do my parcels go?")
}

func newTurn(conversation string) *typev1.TurnContext {
	return &typev1.TurnContext{ConversationId: conversation, TurnId: rand.Text(), ActorId: "ada"}
}

// answer fits a turn, gates the model's reply and, given a ticket, answers again.
func (t *trueloom) answer(ctx context.Context, turn *typev1.TurnContext, message string) error {
	fmt.Println("user:", message)
	fit, err := t.tailor.FitTurn(ctx, &tailorv1.FitTurnRequest{Context: turn, UserMessage: message})
	if err != nil {
		return fmt.Errorf("fit the turn: %w", err)
	}
	start := &gatev1.Start{Context: turn, Model: "scripted", UserMessage: message, CanCorrect: true}
	for _, routed := range fit.Tools {
		fmt.Println("tailor: tool", routed.Tool.Name)
		start.Tools = append(start.Tools, routed.Tool)
	}
	for _, law := range fit.Sermon {
		fmt.Println("tailor: rule", law.Rule.Id)
	}

	verdict, err := t.stream(ctx, start, scriptedModel(fit, start.Tools, ""))
	if err != nil {
		return fmt.Errorf("gate the reply: %w", err)
	}
	ticket := verdict.GetRetry().GetTicket()
	if ticket == nil {
		return nil
	}

	// The retry may show no text and call no tool until this has succeeded.
	begun, err := t.retry.BeginRetry(ctx, &retryv1.BeginRetryRequest{
		TicketId: ticket.Id, LeaseToken: ticket.LeaseToken, RequestId: rand.Text(),
	})
	if err != nil {
		return fmt.Errorf("begin the retry: %w", err)
	}
	fmt.Println("retry:", begun.Ticket.State)
	start.Context = newTurn(turn.ConversationId)
	start.Context.Ticket = begun.Ticket
	// CanCorrect promised this: after a write, the model gets only the tools that read.
	tools := slices.DeleteFunc(slices.Clone(start.Tools), func(tool *typev1.Tool) bool {
		return ticket.Correction && !tool.GetAnnotations().GetReadOnly()
	})
	if _, err := t.stream(ctx, start, scriptedModel(fit, tools, ticket.Nudge)); err != nil {
		return fmt.Errorf("gate the retry: %w", err)
	}

	ended, err := t.retry.GetTicket(ctx, &retryv1.GetTicketRequest{TicketId: ticket.Id})
	if err != nil {
		return fmt.Errorf("read the ticket: %w", err)
	}
	fmt.Println("retry:", ended.Ticket.State)
	return nil
}

// remember answers from the notes. No model phrases the readout.
func (t *trueloom) remember(ctx context.Context, turn *typev1.TurnContext, question string) error {
	fmt.Println("user:", question)
	found, err := t.recall.SearchNotes(ctx, &recallv1.SearchNotesRequest{Context: turn, Query: question})
	if err != nil {
		return fmt.Errorf("search the notes: %w", err)
	}
	fmt.Println("recall:", found.Readout)
	return nil
}
