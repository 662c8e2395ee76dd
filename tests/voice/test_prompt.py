from behaviors.converse.history import STALE_SECONDS, History
from behaviors.converse.prompt import INSTRUCTIONS, Exchange, Situation, build_messages, tokens, within_budget
from behaviors.scene import Scene
from store.records import Hit, TurnRecord


def test_an_overgrown_prompt_keeps_the_instructions_and_the_latest_turn():
    memories = within_budget([Hit(str(n), None, n, "Ann", "long " * 900, 1) for n in range(50)])
    history = [Exchange(str(n), f"question {n} " * 60, "answer " * 60) for n in range(50)]
    messages = build_messages(Situation("Where is it?", 0, Scene(), memories, history), budget=3000)
    assert sum(tokens(message.content) for message in messages) <= 3000
    assert messages[0].content == INSTRUCTIONS and messages[-1].content.endswith("Where is it?")
    assert memories and "question 49" in messages[-3].content
    assert [message.role for message in messages[1:]] == ["user", "assistant"] * (len(messages) // 2 - 1) + [
        "user"
    ]


def test_the_prompt_begins_the_same_way_for_several_turns_and_afresh_after_a_long_silence():
    history, firsts = History(), []
    for n in range(12):
        history.add(TurnRecord(str(n), 0, "typed", f"question {n}", "answer", "answered"), now=n)
        firsts.append(history.for_prompt(n)[0].turn_id)
    assert len(set(firsts)) == 3
    assert history.for_prompt(12 + STALE_SECONDS) == ()


def test_digits_are_counted_as_a_token_each():
    messages = build_messages(Situation("1234567890" * 700 + "?", 0, Scene()), budget=2000)
    assert 1500 < len(messages[-1].content) < 2000 and messages[-1].content.endswith("?")
