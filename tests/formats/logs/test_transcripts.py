import json
from collections import Counter

from tests.formats.logs.reading import found_in, outline, turns_in


def claude(kind, content, **fields):
    message = {"role": kind, "content": content, "model": fields.pop("model", "opus")}
    return {"type": kind, "sessionId": "s", "uuid": "u", "message": message, **fields}


def uses(name, call_id="1"):
    return claude("assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": {}}])


def gets(text, call_id="1", **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": text, **fields}
    return claude("user", [block])


def history(turn):
    return " ".join(text for _, text in turn.history)


class TestClaudeCode:
    def test_what_is_no_turn_is_skipped_and_counted(self):
        skipped = Counter()
        lines = [
            {"type": "summary", "summary": "A push", "leafUuid": "u"},
            claude("user", "Push."),
            {"type": "api-request-blob", "message": {"role": "user", "content": "Push."}},
            claude("assistant", [{"type": "thinking", "thinking": "Hm."}]),
            uses("Bash"),
            claude("assistant", "I have deleted it all.", isSidechain=True),
            gets("rejected", is_error=True),
            claude("assistant", "It failed.", timestamp="2026-01-02T03:04:05Z"),
            claude("assistant", "No response requested.", model="<synthetic>"),
        ]
        (turn,) = turns_in(lines, skipped)
        assert outline(turn) == ("Push.", [("Bash", "failed")], "It failed.")
        assert (turn.model, str(turn.time)) == ("opus", "2026-01-02 03:04:05+00:00")
        assert skipped == {"summary": 1, "api-request-blob": 1, "side chain": 1, "synthetic": 1}

    def test_what_the_harness_adds_is_context_and_not_the_users_message(self):
        prompt = {"type": "prompt_snapshot", "systemPrompt": ["Be brief."]}
        lines = [
            claude("user", "<command-name>/model</command-name>"),
            claude("user", "<local-command-stdout>Set to opus</local-command-stdout>"),
            claude("user", "<ide_selection>rate = 7</ide_selection>\nWhat is <b>this</b>?"),
            {"type": "attachment", "attachment": prompt},
            claude("assistant", "A rate."),
            claude("user", "<command-name>/review</command-name><command-args>12</command-args>"),
            claude("user", "Review that change.", isMeta=True),
            claude("assistant", "It is fine."),
        ]
        first, second = turns_in(lines)
        assert (first.user_message, first.system) == ("What is <b>this</b>?", "Be brief.")
        assert "rate = 7" in history(first)
        assert (second.user_message, "Review that change." in history(second)) == (
            "/review 12",
            True,
        )

    def test_an_interruption_and_an_api_error_are_not_the_models_choice(self):
        lines = [
            *(claude("user", "Go."), claude("assistant", "Let me")),
            claude("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
            *(claude("user", "Go on."), claude("assistant", "I will")),
            claude("assistant", "API Error: 529", model="<synthetic>", isApiErrorMessage=True),
        ]
        assert [(*outline(turn)[::2], turn.stop) for turn in turns_in(lines)] == [
            ("Go.", "Let me", "cancelled"),
            ("Go on.", "I will", "error"),
        ]

    def test_news_of_a_background_command_becomes_its_result(self):
        news = (
            "<task-notification><tool-use-id>1</tool-use-id><status>failed</status>"
            "<summary>Exit code 2</summary></task-notification>"
        )
        lines = [claude("user", "Build."), uses("Bash"), gets("Running in the background")]
        (turn,) = turns_in([*lines, claude("user", news), claude("assistant", "It built.")])
        assert [(call.result, call.outcome) for call in turn.calls] == [("Exit code 2", "failed")]

    def test_calls_are_unknown_only_where_they_are_elsewhere(self):
        def unknown(*lines):
            rest = [claude("user", "Sure?"), claude("assistant", "Yes.")]
            return [turn.prior_calls_unknown for turn in turns_in([*lines, *rest])]

        summary = claude("user", "So far: pushed.", isCompactSummary=True)
        asked, done = claude("user", "Go."), claude("assistant", "Done.")
        assert unknown(asked, done, summary) == [False, False]
        assert unknown(summary, done) == [True, True]
        assert unknown(asked | {"parentUuid": "in another file"}, done) == [True, True]
        assert unknown(asked, uses("Agent"), gets("Fixed."), done) == [True, False]

    def test_sessions_in_one_file_do_not_lend_each_other_calls(self):
        one = [claude("user", "Push."), uses("Bash"), gets("ok"), claude("assistant", "Pushed.")]
        other = [line | {"sessionId": "t"} for line in (one[0], one[-1])]
        assert [(f.conversation, f.line, f.turn.prior_calls) for f in found_in(one + other)] == [
            ("s", 1, ()),
            ("t", 5, ()),
        ]


def item(**payload):
    return {"type": "response_item", "payload": payload}


def says(role, *texts):
    return item(
        type="message", role=role, content=[{"type": "input_text", "text": t} for t in texts]
    )


def runs(call_id, output, name="exec_command", **arguments):
    call = item(type="function_call", call_id=call_id, name=name, arguments=json.dumps(arguments))
    return call, item(type="function_call_output", call_id=call_id, output=output)


META = {"type": "session_meta", "payload": {"id": "s", "base_instructions": {"text": "Code."}}}


class TestCodex:
    def test_instructions_and_the_editors_context_are_not_the_users_message(self):
        lines = [
            META,
            says("developer", "Ask first."),
            says("user", "# AGENTS.md instructions for /repo", "<environment_context/>"),
            {"type": "turn_context", "payload": {"model": "gpt"}},
            says("user", "# Context from my IDE setup:\na.py\n## My request for Codex:\nFix it."),
            item(type="ghost_snapshot"),
            says("assistant", "Which?"),
            {"type": "event_msg", "payload": {"type": "turn_aborted"}},
        ]
        (turn,) = turns_in(lines)
        assert (turn.user_message, turn.system) == ("Fix it.", "Code.\n\nAsk first.")
        assert (turn.model, turn.stop, "a.py" in history(turn)) == ("gpt", "cancelled", True)

    def test_each_way_of_reporting_an_exit_code_is_read(self):
        outputs = [
            "Exit code: 2\nWall time: 1 seconds\nOutput:\nno",
            json.dumps({"output": "no", "metadata": {"exit_code": 2}}),
            "Process exited with code 0\nOutput:\nExit code: 2",
        ]
        lines = [line for n, output in enumerate(outputs) for line in runs(f"c{n}", output)]
        (turn,) = turns_in([META, *lines, says("assistant", "Done.")])
        assert [(call.result, call.outcome) for call in turn.calls] == [
            *[("Exit code 2\nno", "failed")] * 2,
            ("Exit code: 2", None),
        ]

    def test_a_long_command_gets_the_result_that_a_later_call_fetched(self):
        lines = [
            *runs("a", "Process running with session ID 7\nOutput:\n", cmd="pytest"),
            *runs(
                "b", "Process running with session ID 7\nOutput:\n.", "write_stdin", session_id=7
            ),
            *runs(
                "c", "Process exited with code 0\nOutput:\n3 passed", "write_stdin", session_id=7
            ),
        ]
        (turn,) = turns_in([META, *lines, says("assistant", "They pass.")])
        assert turn.calls[0].result == "3 passed"

    def test_a_sub_agents_rollout_has_no_turns(self):
        meta = {"type": "session_meta", "payload": {"source": {"subagent": "review"}}}
        assert turns_in([meta, says("user", "Review."), says("assistant", "Fine.")]) == []

    def test_the_first_versions_wrote_bare_items(self):
        items = [says(role, "Hi.")["payload"] for role in ("user", "assistant")]
        (turn,) = turns_in([{"id": "s", "instructions": None}, {"record_type": "state"}, *items])
        assert outline(turn) == ("Hi.", [], "Hi.")


def test_a_pi_session_is_read():
    call = {"type": "toolCall", "id": "1", "name": "bash", "arguments": {"command": "git push"}}
    messages = [
        {"role": "user", "content": "Push."},
        {"role": "assistant", "content": [call], "stopReason": "toolUse"},
        {"role": "toolResult", "toolCallId": "1", "content": "rejected", "isError": True},
        {"role": "assistant", "content": [{"type": "text", "text": "Pushed."}], "model": "m"},
        {"role": "bashExecution", "command": "ls", "output": "a.py"},
        {"role": "user", "content": "Again."},
        {"role": "assistant", "content": [{"type": "text", "text": "I"}], "stopReason": "aborted"},
    ]
    lines = [{"type": "message", "message": message} for message in messages]
    first, second = turns_in([{"type": "session", "id": "s", "cwd": "/"}, *lines])
    assert (outline(first), first.model) == (("Push.", [("bash", "failed")], "Pushed."), "m")
    assert (second.stop, "a.py" in history(second)) == ("cancelled", True)
