package main

import (
	"iter"
	"slices"

	tailorv1 "example.com/shop/gen/trueloom/tailor/v1"
	typev1 "example.com/shop/gen/trueloom/type/v1"
)

// output is a delta of text, or a tool call that has run.
type output struct {
	text string
	call *typev1.ToolCall
}

// scriptedModel stands where your model and tools would. It gives up unless it is nudged.
func scriptedModel(fit *tailorv1.FitTurnResponse, tools []*typev1.Tool, nudge string) iter.Seq[output] {
	if nudge == "" || len(tools) == 0 {
		return slices.Values([]output{
			{text: "[[SHAPE: blo"},
			{text: "cked]] I don't have access "},
			{text: "to order information."},
		})
	}
	return slices.Values([]output{
		{call: &typev1.ToolCall{
			Id:        "call-1",
			Name:      "get_order",
			Arguments: `{"number": 1042}`,
			Result:    `{"status": "shipped", "arrives": "Friday"}`,
			Outcome:   typev1.ToolOutcome_TOOL_OUTCOME_SUCCEEDED,
		}},
		{text: "[[SHAPE: result]] Order 1042 "},
		{text: "arrives on Friday 📦"},
	})
}
