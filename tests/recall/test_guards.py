import pytest

from trueloom.recall.domain.search.guards import Difference, difference, read

DIFFERENT = {
    Difference.NUMBER: [
        ("revenue in 2023", "revenue in 2024"),
        ("Q3 churn", "Q4 churn"),
        ("price for two seats", "price for three seats"),
        ("what changed in v1.2?", "what changed in v1.3?"),
        ("what happened in june", "what happened in july"),
        ("upgrade from 2 to 5", "upgrade from 5 to 2"),
        ("a fee on $100", "a fee on €100"),
        ("revenue", "revenue in 2024"),
        ("sales in march", "sales in april"),
        ("the first invoice", "the invoice"),
        ("When did we first meet?", "When did we last meet?"),
        ("a plan for fifteen seats", "a plan for sixteen seats"),
        ("a refund after sixty days", "a refund after ninety days"),
        ("the budget for the fall", "the budget for the spring"),
    ],
    Difference.NAME: [
        ("Where does Alice live?", "Where does Alicia live?"),
        ("Alice's phone number", "Anna's phone number"),
        ("Is plan A ready?", "Is plan B ready?"),
        ("How do we build the C++ client?", "How do we build the C# client?"),
        ("Is the Austrian office open?", "Is the office in Australia open?"),
        ("上海的办公室在哪里", "北京的办公室在哪里"),
    ],
    Difference.POLARITY: [
        ("how do I enable 2FA", "how do I disable 2FA"),
        ("how do I lock my card", "how do I unlock my card"),
        ("how do I mute alerts", "how do I unmute alerts"),
        ("the gross margin", "the net margin"),
        ("the internal address", "the external address"),
        ("the debit limit", "the credit limit"),
        ("turn alerts on", "turn alerts off"),
        ("which plans include support", "which plans don't include support"),
        ("what is the upload limit", "what is the download limit"),
        ("the highest price", "the lowest price"),
        ("what did we do before the launch", "what did we do after the launch"),
    ],
    Difference.DIRECTION: [
        ("transfer from savings to checking", "transfer from checking to savings"),
        ("flights to paris from rome", "flights from paris to rome"),
        ("convert celsius to fahrenheit", "how do I convert fahrenheit into celsius"),
        ("did ann pay bob", "did bob pay ann"),
        ("What did Ann give to Bob?", "Which gift has Bob handed Ann?"),
        ("How much do I owe Ann?", "How much does Ann owe me?"),
        ("Was Ann hired by Bob?", "Did Ann hire Bob?"),
    ],
    Difference.KIND: [
        ("When did we move?", "Why did we move?"),
        ("When did she paint?", "What did she paint?"),
        ("Who runs the audit?", "Where is the audit?"),
    ],
}
SAME = [
    ("When did Ann adopt Rex?", "On what date was Rex adopted by Ann?"),
    ("What do Ann and Bob share?", "What do Bob and Ann have in common?"),
    ("transfer from savings to checking", "move money to checking from savings"),
    ("What happened on 3 June, 2023?", "On June 3rd 2023, what took place?"),
    ("price for 2 seats", "price for two seats"),
    ("How do I turn alerts off?", "How can I switch off the alerts?"),
    ("Which bike is Ann's?", "which bike belongs to ann"),
    ("Who paid when she was ill?", "When she was ill, who paid?"),
    ("What is the dog's name?", "What is our puppy's name?"),
    ("May I expense a taxi?", "Can I expense a taxi?"),
    ("What did I tell Ann?", "What was it that I told Ann?"),
]


@pytest.mark.parametrize(
    ("kind", "one", "other"), [(kind, *pair) for kind in DIFFERENT for pair in DIFFERENT[kind]]
)
def test_near_questions_that_ask_for_different_things_are_told_apart(kind, one, other):
    assert difference(read(one), read(other)) is kind
    assert difference(read(other), read(one)) is kind


def test_a_word_that_opens_a_phrase_is_no_name_however_the_notes_spell_it():
    one, other = (read(q).knowing(lambda _: True) for q in ("Besides tea, what?", "What but tea?"))
    assert difference(one, other) is None


@pytest.mark.parametrize(("one", "other"), SAME)
def test_paraphrases_pass(one, other):
    assert difference(read(one), read(other)) is None
    assert difference(read(other), read(one)) is None
