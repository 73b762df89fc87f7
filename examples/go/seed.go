package main

import (
	"context"
	"fmt"

	recallv1 "example.com/shop/gen/trueloom/recall/v1"
	tailorv1 "example.com/shop/gen/trueloom/tailor/v1"
)

const getOrder = `{
  "name": "get_order",
  "description": "Look up where an order is and when it arrives.",
  "annotations": {"readOnlyHint": true},
  "inputSchema": {"type": "object", "properties": {"number": {"type": "integer"}}}
}`

// seed stores a tool, a rule and a note. Running it again changes nothing.
func (t *trueloom) seed(ctx context.Context) error {
	tools := &tailorv1.ImportToolsRequest{Definitions: []string{getOrder}}
	if _, err := t.tailor.ImportTools(ctx, tools); err != nil {
		return fmt.Errorf("import the tool: %w", err)
	}
	rules := &tailorv1.ImportRulesRequest{Rules: []*tailorv1.Rule{
		{Id: "arrival-day", Text: "When asked where an order is, give the day that it arrives."},
	}}
	if _, err := t.tailor.ImportRules(ctx, rules); err != nil {
		return fmt.Errorf("import the rule: %w", err)
	}
	note := &recallv1.CreateNoteRequest{
		Context:  newTurn("seed"),
		Note:     &recallv1.NewNote{SourceId: "parcels", Text: "My parcels go to the side door."},
		Personal: true,
		Commit:   true,
	}
	if _, err := t.recall.CreateNote(ctx, note); err != nil {
		return fmt.Errorf("create the note: %w", err)
	}
	return nil
}
