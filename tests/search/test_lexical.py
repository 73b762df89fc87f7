import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueloom.search.lexical import Bm25, spell_out, terms
from trueloom.search.passages import passages


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Running the tests", "run test"),
        ("Café", "cafe"),
        ("Dana’s PDFs", "dana pdf"),
        ("ＡＢＣ", "abc"),
        ("list_pull_requests", "listPullRequests"),
    ],
)
def test_spellings_of_one_thing_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


def test_an_identifier_is_split_and_kept_whole():
    assert terms("HTTPServer") == ["http", "server", "httpserver"]
    assert spell_out("mcp_getAll-recipes") == "mcp get All recipes"


def test_chinese_gives_characters_and_pairs():
    assert terms("查天气ok") == ["查", "查天", "天", "天气", "气", "ok"]


def test_stop_words_go_unless_asked_for():
    assert terms("what did I tell you") == ["tell"]
    assert len(terms("what did I tell you", keep_stop_words=True)) == 5


@given(st.text())
def test_no_term_holds_a_space_or_ascii_punctuation(text):
    assert all(t and not set(t) & set(" \n\0'\"&|!():*\\<>") for t in terms(text))


def test_a_rare_term_outweighs_a_common_one_and_not_every_term_is_needed():
    index = Bm25([["cat", "pet"], ["dog", "pet"], ["fish", "pet"], []])
    cat, dog, _, empty = index.scores(["cat", "pet", "unicorn"])
    assert cat > 2 * dog > empty == 0


def test_an_extended_index_scores_as_a_fresh_one():
    index = Bm25([["cat"], ["dog"]])
    index.scores(["cat"])
    index.extend(1, ["cat", "cat"])
    fresh = Bm25([["cat"], ["dog", "cat", "cat"]])
    assert list(index.scores(["cat"])) == list(fresh.scores(["cat"]))


@given(st.text("ab 天。.\n", max_size=300), st.integers(4, 60))
def test_passages_fit_their_limit_and_lose_only_blank_space(text, limit):
    parts = passages(text, limit)
    assert parts
    assert all(len(part.encode()) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_passages_end_at_sentences():
    assert passages("One two. Three four. Five.", limit=21) == ["One two. Three four.", "Five."]
