import pytest
from hypothesis import given
from hypothesis import strategies as st

from behaviors.converse.clauses import Clauses
from behaviors.converse.plain_speech import plain


def cut(pieces):
    clauses = Clauses()
    return [clause for piece in pieces for clause in clauses.feed(piece)] + clauses.finish()


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee comes at 9 a.m. tomorrow.", "It is 3.5 km away."],
        ["Sure,", "I can help,", "if you like."],
        ["We need some milk,", "eggs, tea, fresh jam,", "I should think."],
        ["It costs about 1,250 dollars at 10:30 on example.com today."],
        ["We could ask J. R. Smith,", "e.g. on Monday."],
        ["She said it was 5.", "Then she left."],
        ["The answer is no.", "Ask me again later."],
        ["今天天气很好。", "我们出去吧。"],
    ],
)
def test_breaks_fall_at_punctuation_and_never_inside_an_abbreviation_or_number(expected):
    text = " ".join(expected)
    assert cut(text) == cut([text]) == expected


def test_a_comma_releases_its_clause_without_waiting_for_the_next_token():
    assert Clauses().feed("I think so,") == ["I think so,"]


def test_a_long_stretch_with_no_punctuation_is_released_before_the_first_clause_has_played():
    words = ["I", " think", " so,", *[" word"] * 30]
    assert [len(clause.split()) for clause in cut(words)] == [3, 12, 18]
    assert [len(clause.split()) for clause in cut(["Sure,", *[" word"] * 13])] == [1, 3, 10]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("## **Good** _morning_ 👍🏽", "Good morning"),
        ("1. Boil it\n2. Serve it", "1. Boil it 2. Serve it"),
        ("I worked out the sum: 12. Anything else?", "I worked out the sum: 12. Anything else?"),
        ("See [the map](http://a.b/c).", "See the map."),
        ("It is 21 °C, and 2 * 3 < 7.", "It is 21 °C, and 2 * 3 < 7."),
        ("Run ```rm -rf``` never.", "Run never."),
        ('{"a": {"b": 1}} Done.', "Done."),
        ("🎉 ...", ""),
    ],
)
def test_markup_is_not_spoken(text, spoken):
    assert " ".join(cut(text)) == " ".join(cut([text])) == spoken


PIECES = st.lists(
    st.sampled_from(["word", "Dr.", "3.5", " ", " ", ",", ".", "?", "\n", "<think>x y</think>"])
)


@given(PIECES, st.integers(1, 9))
def test_no_letter_is_lost_and_no_thought_leaks_however_the_stream_is_cut(pieces, size):
    text = "".join(pieces)
    spoken = "".join(cut(text[at : at + size] for at in range(0, len(text), size)))
    assert list(filter(str.isalpha, spoken)) == list(
        filter(str.isalpha, text.replace("<think>x y</think>", ""))
    )


@given(st.text())
def test_any_text_is_safe_to_clean(text):
    assert plain(text).isprintable()
    assert all(cut([text]))
