import pytest

from store import documents, social
from store.forgetting import Matching
from store.reviews import STRATEGY
from tests.eyes.room import ANN
from tests.mind.week import BREVITY, PREFERENCE, REVIEW, SAM, Household
from tests.voice.home import voice


@pytest.fixture
async def blind(tmp_path):
    async with Household(tmp_path / "data", lenses=(), cameras=()).running() as home:
        yield home


async def learned(home):
    await home.pass_time(50, 5)
    return {each.name: each.text for each in await home.store.query(documents.in_force)}


async def test_an_unknown_speakers_wish_joins_the_strategy_until_its_turn_is_forgotten(blind):
    await blind.tell(PREFERENCE)
    assert await learned(blind) == {STRATEGY: "- Very short answers"}
    assert "words a minute" in blind.chat.prompt and "answered" in blind.chat.prompt
    (dossier,) = await blind.store.query(social.dossiers)
    assert [said.text for said in dossier.revisions[0].utterances] == [PREFERENCE]
    await blind.type("Hello")
    assert "Very short answers" in blind.chat.requests[-1].messages[0].content
    await blind.store.forget(Matching("keep your answers"))
    await blind.type("Hello")
    assert "short answers" not in blind.chat.prompt


async def test_a_reply_is_forgotten_with_a_document_in_its_prompt(blind):
    await blind.type(PREFERENCE)
    await learned(blind)
    await blind.pass_time(1900, 100)  # so that the wish is no longer in the history
    await blind.type("Hello")
    assert (await blind.store.turns())[0].reply
    await blind.store.forget(Matching("keep your answers"))
    assert [(turn.heard, turn.reply) for turn in await blind.store.turns()] == [("Hello", "")]


async def test_a_profile_is_for_one_person_and_needs_them_to_be_alone(home):
    await home.enter(ANN, SAM)
    await home.tell(PREFERENCE)
    assert list(await learned(home)) == [STRATEGY]
    await home.leave()
    await home.meet(ANN, "Annika")
    await home.tell(PREFERENCE)
    assert (await learned(home))["Social profile"] == "Prefers: Very short answers"
    await home.leave()
    await home.enter(SAM)
    await home.type("Hello")
    assert "Prefers" not in home.chat.prompt


async def test_a_later_wish_replaces_the_one_that_it_overturns(blind):
    await blind.type(PREFERENCE)
    await learned(blind)
    lesson = {
        "quote": "more detail",
        "kind": "preference",
        "text": "Detail",
        "replaces": "Very short answers.",
    }
    blind.forms["Review"] = REVIEW | {"lesson": lesson}
    await blind.type("Give me more detail after all")
    assert await learned(blind) == {STRATEGY: "- Detail"}


@pytest.mark.parametrize(
    ("answer", "reviews"),
    [
        (REVIEW | {"lesson": BREVITY | {"replaces": ""}}, 1),  # they never said those words
        (REVIEW | {"personality": "neurotic"}, 0),
        ("I think they were happy.", 0),
    ],
)
async def test_what_is_unsupported_or_invalid_teaches_nothing(blind, answer, reviews):
    blind.forms["Review"] = answer
    await blind.type("It is raining")
    await blind.pass_time(600, 20)
    assert await learned(blind) == {}
    assert len(await blind.store.query(social.latest_reviews, 9)) == reviews
    assert len(blind.chat.asked("Review")) == 2 - reviews


async def test_a_follow_up_while_reflection_runs_is_as_quick_as_the_first_turn(blind):
    first = await blind.tell("Hello")
    await blind.wait(1)
    second = await blind.tell("Hello")
    assert not blind.chat.asked("Review")
    blind.chat.may_answer.clear()
    await blind.pass_time(50, 5)
    assert blind.chat.thinking
    speech = voice()
    await blind.say("Hello", speech[:3200])
    assert not blind.chat.thinking  # within 0.2 s of the first sound
    blind.chat.may_answer.set()
    await blind.play(speech[3200:])
    await blind.hear_out()
    assert blind.turns[-1].timings_ms["started"] == pytest.approx(first.timings_ms["started"], abs=20)
    assert second.timings_ms["started"] == pytest.approx(first.timings_ms["started"], abs=20)
    await learned(blind)
    assert len(await blind.store.query(social.latest_reviews, 9)) == 3
