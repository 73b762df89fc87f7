import json
import os

import pytest

from tests.client.turns import slugs, text_of
from trueloom.client import Client, ToolCall, file_tools
from trueloom.client.functions import settle

SECRET = "the secret outside"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "secret.txt").write_text(SECRET)
    (tmp_path / "project-two").mkdir()
    (tmp_path / "project-two/secret.txt").write_text(SECRET)
    (tmp_path / "project/src").mkdir(parents=True)
    (tmp_path / "project/setup.py").write_text("first line\nThe Launch is near\n")
    (tmp_path / "project/src/app.py").write_text("print(1)\n")
    return tmp_path / "project"


async def use(root, name, **arguments):
    functions = {function.definition.name: function for function in file_tools(root)}
    return await settle(ToolCall(name, json.dumps(arguments), id="1"), functions)


async def search(root, pattern, **arguments):
    return (await use(root, "search_files", pattern=pattern, **arguments)).result.split("\n")


async def judged(root, call, text):
    tools = [function.definition for function in file_tools(root)]
    async with Client(gate=False, retry=False) as loom:
        reply = loom.stream_reply([call, text], user_message="What is in it?", tools=tools)
        await text_of(reply)
    return slugs(reply.verdicts[0])


async def test_a_listing_names_every_entry(root):
    (root / ".env").touch()
    assert (await use(root, "list_files")).result == "Complete listing:\n.env\nsetup.py\nsrc/"


async def test_search_finds_contents_and_names_in_any_case(root):
    assert await search(root, "launch") == ["Complete search:", "setup.py:2: The Launch is near"]
    assert await search(root, "APP.PY") == ["Complete search:", "src/app.py"]
    assert await search(root, "launch", path="src") == ["No matches. The search is complete."]


async def test_a_wildcard_that_finds_nothing_is_explained(root):
    (result,) = await search(root, "*.py")
    assert "* matched only itself" in result


@pytest.mark.parametrize(
    "pattern",
    ["first|print", 'it\'s "so"', "$(touch made)", "`touch made`", "; touch made", ".*", "-r ../"],
)
async def test_a_pattern_is_only_ever_text(root, pattern, monkeypatch):
    monkeypatch.chdir(root)
    (root / "odd.txt").write_text(f"a {pattern} b")
    assert await search(root, pattern) == ["Complete search:", f"odd.txt:1: a {pattern} b"]
    assert not (root / "made").exists()


@pytest.mark.parametrize("tool", ["list_files", "search_files"])
@pytest.mark.parametrize(
    "path", ["..", "src/../..", "../project-two", "{parent}", "out", "out/project-two", "leak.txt"]
)
async def test_no_path_or_link_leads_out(root, tool, path):
    (root / "out").symlink_to(root.parent)
    (root / "leak.txt").symlink_to(root.parent / "secret.txt")
    pattern = {"pattern": "secret"} if tool == "search_files" else {}
    call = await use(root, tool, path=path.format(parent=root.parent), **pattern)
    assert call.outcome == "failed"
    assert "outside the folder" in call.result or "links are not followed" in call.result


async def test_search_passes_links_and_pipes_by_and_says_so(root):
    (root / "out").symlink_to(root.parent)
    (root / "leak.txt").symlink_to(root.parent / "secret.txt")
    os.mkfifo(root / "pipe")
    (head,) = await search(root, "secret")
    assert head == "Partial search: links and unreadable files were left out."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_a_file_reads_the_same_however_it_was_saved(root, encoding):
    (root / "menu.txt").write_bytes("Café one\r\ncafé two".encode(encoding))
    assert (await search(root, "CAFÉ"))[1:] == ["menu.txt:1: Café one", "menu.txt:2: café two"]


async def test_a_name_cannot_pass_for_two_entries(root):
    (root / "src/a\nb.py").touch()
    assert (await use(root, "list_files", path="src")).result.endswith(":\na\\nb.py\napp.py")


async def test_too_many_matches_make_a_partial_result(root):
    (root / "many.txt").write_text("hit\n" * 101)
    head, *matches = await search(root, "hit")
    assert (head, len(matches)) == ("Partial search: it stopped at 100 matches.", 100)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".", "There is no setup.py.", ["tool_contradiction"]),
        (".", "The file tox.ini exists.", ["tool_contradiction"]),
        (".", "The file setup.py exists.", []),
        (".", "There is no tox.ini.", []),
        ("src", "The file src/main.py exists.", ["tool_contradiction"]),
        ("empty", "The file empty/main.py exists.", ["tool_contradiction"]),
    ],
)
async def test_the_gate_holds_a_reply_to_a_complete_listing(root, path, text, expected):
    (root / "empty").mkdir()
    assert await judged(root, await use(root, "list_files", path=path), text) == expected


async def test_the_gate_does_not_rely_on_a_partial_listing(root):
    for number in range(1000):
        (root / f"{number}.txt").touch()
    listing = await use(root, "list_files")
    assert listing.result.startswith("Partial listing: the first 1000 of 1002 entries.")
    assert await judged(root, listing, "The file setup.py exists.") == []


async def test_the_gate_lets_an_empty_search_be_reported(root):
    call = await use(root, "search_files", pattern="budget")
    assert await judged(root, call, "I couldn't find any file about the budget.") == []
