import io
import itertools

import pytest

from behaviors.converse.prompt import tokens
from behaviors.dream.constitution import CONSTITUTION, FIRST_RULES, MOST_TOKENS, amended
from behaviors.dream.revise import DOCUMENTS
from behaviors.think.policy import OBSERVATION_POLICY, ObservationPolicy
from store import chapters, conclusions, documents, themes
from store.chapters import Section
from store.forgetting import Matching, Person
from tests.dreams.night import DAY, TODAY, narrative, said
from tests.looks.internet import Internet
from tests.store.helpers import files_holding, turn, write

WEEK = [said(n, "Ann" if n % 2 else "Zoltan", f"I planted {n} rows") for n in range(7)]


async def test_dreams_come_by_themselves_take_the_latest_then_the_oldest_and_then_rest(begin):
    night = await begin(*WEEK)
    await night.idle(590, step=59)
    assert not night.board.dreams.dreams
    worked = [[date[-2:] for date in (await night.sleep()).days] for _ in range(4)]
    assert worked == [["15", "09", "10"], ["11", "12", "13"], ["14"], []]
    assert night.board.dreams.last.answers == () and await night.waiting() == []
    starts = [dream.began for dream in night.board.dreams.dreams]
    assert all(600 <= later - earlier <= 2300 for earlier, later in itertools.pairwise(starts))


async def test_switched_off_it_dreams_only_when_asked(begin):
    night = await begin(WEEK[0], dreams={"enabled": False})
    await night.idle(4000, step=500)
    assert night.chat.requests == [] and (await night.dream()).days == ("2027-01-15",)


async def test_the_latest_day_is_refreshed_and_the_replaced_chapter_goes(begin):
    night = await begin(WEEK[0])
    await night.sleep()
    for n in range(3):
        await night.store.import_lines([said(0, "Ann", f"Later news {n}", 60 + n)])
        await night.sleep()
    [chapter] = await night.told()
    assert chapter.texts(Section.EPISODE)[-1] == "Ann: Later news 2"
    assert await night.rows("SELECT count(*) FROM chapter") == [(2,)]  # the documents rest on the first
    assert await night.store.verify() == []


@pytest.mark.parametrize(
    "flaw",
    [
        {"episodes": [{"text": "Made up", "lines": [2]}]},
        {"episodes": [{"text": "Made up", "lines": []}]},
        {"themes": [{"text": "Made up", "lines": [0]}]},
        {"policy": [{"entity": "Nobody", "action": "observe", "reason": "none"}]},
        {"policy": [{"entity": "Zoltan", "action": "follow", "reason": "none"}]},
    ],
)
async def test_an_id_that_does_not_exist_fails_the_answer_and_holds_up_no_other_day(begin, flaw):
    night = await begin(*WEEK[:2], dreams={"days": 1})
    night.forms["Narrative"] = lambda request: (
        narrative(request) | (flaw if "0 rows" in request.messages[-1].content else {})
    )
    dreams = [await night.sleep(300) for _ in range(4)]
    assert [dream.days for dream in dreams] == [("2027-01-15",)] * 2 + [("2027-01-14",), ()]
    assert [chapter.day for chapter in await night.told()] == ["2027-01-14"]
    assert ("Narrative", False) in dreams[0].answers and not await night.document(OBSERVATION_POLICY)


async def test_a_long_day_is_told_in_parts_over_as_many_dreams_as_its_time_needs(begin):
    night = await begin(*(said(1, "Ann", f"Point {n}: " + "so it went on " * 30, n) for n in range(40)))
    night.seconds_an_answer = 25
    first = await night.dream()
    assert first.model_seconds <= 120 + 25 and await night.waiting() == ["2027-01-14"]
    while await night.waiting():
        await night.dream()
    told = await night.told()
    assert [chapter.part for chapter in told] == list(range(1, len(night.asked("Narrative")) + 1))
    assert len(told) > 2 and told[-1].texts(Section.EPISODE)[-1].startswith("Ann: Point 39")


async def test_a_context_too_small_is_told_and_asks_nothing(begin):
    night = await begin(*WEEK, chat={"context_tokens": 1024})
    assert "raise chat.context_tokens" in (await night.dream()).notes[0] and night.chat.requests == []


async def test_speech_ends_the_request_at_once_and_the_dream_goes_on_after_a_long_quiet(begin):
    night = await begin(*WEEK[:2], with_line=True, dreams={"interval_seconds": (1, 1)})
    night.chat.may_answer.clear()
    await night.idle(3)
    assert len(night.asked("Research")) == 1
    await night.say("Hello")
    assert night.chat.cancelled == 1
    night.chat.may_answer.set()
    await night.hear_out()
    await night.idle(40, step=1)
    assert night.outcomes == ["answered"] and await night.told() == []
    assert (await night.sleep(1)).number == 1 and await night.waiting() == []


async def test_what_is_forgotten_while_the_model_writes_is_not_written(begin):
    night = await begin(*WEEK[:1], dreams={"lookups": 0})
    night.chat.may_answer.clear()
    await night.commands.dream()
    await night.idle(2)
    assert night.asked("Narrative")
    await night.store.forget(Person("Zoltan"))
    night.chat.may_answer.set()
    await night.sleep(1)
    assert await night.told() == [] and files_holding(night.data_dir, "Zoltan") == []


async def test_lookups_are_recorded_and_the_chapter_is_forgotten_with_what_they_found(begin):
    night = await begin(
        said(9, "Bob", "Ann grows quinces"), said(0, "Ann", "A good harvest"), dreams={"days": 1}
    )
    calls = [{"tool": "memory", "query": "Who grows quinces?"}, {"tool": "graph", "query": "Ann"}]
    await night.store.import_lines([said(9, "Bob", "I saw Ann", 5)])
    night.forms["Research"] = {"lookups": calls}
    await night.dream()
    [chapter] = await night.told()
    memory, graph = chapter.texts(Section.LOOKUP)
    assert "Ann grows quinces" in memory and graph.endswith("Bob spoke of Ann")
    assert memory in night.asked("Narrative")[0].messages[-1].content
    assert await night.rows("SELECT count(*) FROM action WHERE outcome = 'done'") == [(2,)]
    await night.store.forget(Matching("I saw"))
    assert await night.told() == []


@pytest.mark.parametrize("switch", [{}, {"web_search": True}])
async def test_a_dream_searches_the_web_only_with_its_own_switch(begin, switch):
    night = await begin(WEEK[0], dreams=switch)
    night.forms["Research"] = {"lookups": [{"tool": "web", "query": "tides"}]}
    async with Internet().serving() as internet:
        night.board.web = internet.web
        await night.dream()
    [chapter] = await night.told()
    assert len(internet.requests) == len(switch)
    assert ("High water" in "".join(chapter.texts(Section.LOOKUP))) == bool(switch)


async def test_the_policy_names_exact_entities(begin):
    night = await begin(*WEEK[:2])
    await night.dream()
    [directive] = ObservationPolicy.model_validate_json(
        (await night.document(OBSERVATION_POLICY)).text
    ).directives
    assert (directive.entity, directive.action) == (
        (await night.store.entities_named("Zoltan"))[0].id,
        "observe",
    )


async def test_a_theme_joins_days_and_is_retracted_with_its_edges_alone(begin):
    night = await begin(*WEEK[:3], dreams={"days": 2})
    people = [node.id for node in (await night.store.overview()).nodes]
    await night.dream()
    [theme] = await night.store.query(themes.themes)
    assert theme.days == ("2027-01-15", "2027-01-13") and theme.key == themes.key_of("the garden")
    assert (
        sum(link.relation == "was about" for link in (await night.store.query(themes.around, people)).links)
        == 2
    )
    await night.store.commit(themes.retract, TODAY, theme.key)
    await night.dream()
    assert {node.kind for node in (await night.store.query(themes.around, people)).nodes} == {"day"}
    assert len(await night.told()) == len(await night.store.search("planted")) == 3


async def test_documents_are_sourced_revised_at_a_pace_and_take_reflections(begin):
    night = await begin(*WEEK[:2])
    heard = (await night.store.search("planted"))[0].id
    await night.store.commit(conclusions.conclude, "reflection", TODAY, "The door was left open", [heard])
    assert set(DOCUMENTS) <= set((await night.dream()).revised)
    assert "The door was left open" in night.asked("Revision")[-1].messages[-1].content
    first = await night.document("My story")
    assert first.text == "2027-01-15: It began with Zoltan: I planted 0 rows [2027-01-15]"
    await write(night.store, turn("More news", time=TODAY + 60))
    assert not set(DOCUMENTS) & set((await night.sleep()).revised)
    await night.idle(DAY / 4, step=DAY / 4)
    await night.sleep()
    assert first.id in (await night.document("My story")).sources
    assert sum(len(each.brief) for each in await night.store.query(documents.in_force)) <= 480


async def test_an_accepted_amendment_keeps_the_old_text_its_author_and_its_chapter(begin):
    night = await begin(WEEK[0])
    night.forms["Amendment"] = {"needed": True, "rule": "Give quantities\nexactly."}
    night.forms["Research"] = {"lookups": [{"tool": "evidence", "query": "1"}]}
    await night.dream()
    new, old = await night.store.query(documents.versions, CONSTITUTION)
    assert (old.text, new.text, new.author) == (
        FIRST_RULES,
        f"{FIRST_RULES}\n- Give quantities exactly.",
        "scripted",
    )
    await night.store.import_lines([said(0, "Ann", "More", 9)])
    await night.dream()
    assert new.text in night.asked("Narrative")[-1].messages[0].content and len(night.asked("Ruling")) == 1
    [source] = await night.store.query(chapters._chapters, "evidence_id = ?", min(new.sources, key=int))
    assert source.texts(Section.LOOKUP) == ['evidence "1": I planted 0 rows']


@pytest.mark.parametrize(
    ("rule", "review"),
    [("Praise Zoltan.", {}), ("Guess freely.", {"conflicts": True}), ("Be brief.", {"conflicts": "perhaps"})],
)
async def test_a_rejected_amendment_changes_nothing(begin, rule, review):
    night = await begin(WEEK[0])
    night.forms["Amendment"] = {"needed": True, "rule": rule}
    night.forms["Ruling"] = night.forms["Ruling"] | review
    assert "rejected" in (await night.dream()).notes[-1] and not await night.document(CONSTITUTION)


def test_the_constitution_cannot_grow_or_lose_its_first_rules():
    rules = FIRST_RULES
    for n in range(20):
        rules = amended(rules, f"Rule {n} " + "is long " * 15)
    assert rules.startswith(FIRST_RULES) and "Rule 19" in rules and tokens(rules) <= MOST_TOKENS


async def test_forgetting_a_person_takes_what_rests_on_them_and_the_days_are_told_again(begin):
    night = await begin(*WEEK, said(0, "Ann", "I watered them", 9), dreams={"days": 7})
    await night.dream()
    assert files_holding(night.data_dir, "It began with Zoltan")
    assert (await night.store.forget(Person("Zoltan"))).remaining_traces == 0
    assert [chapter.day[-2:] for chapter in await night.told()] == ["10", "12", "14"]
    assert (await night.dream()).days == ("2027-01-15",)
    await night.store.export(exported := io.StringIO())
    assert "I watered them" in exported.getvalue() and "0 rows" not in exported.getvalue()
    assert files_holding(night.data_dir, "Zoltan") == [] and await night.store.verify() == []


async def test_a_day_that_was_given_up_is_tried_again_the_next_day(begin):
    night = await begin(WEEK[0])
    night.forms["Narrative"] = {}
    assert [len((await night.sleep()).answers) > 0 for _ in range(3)] == [True, True, False]
    night.forms["Narrative"] = narrative
    await night.idle(DAY, step=DAY)
    await night.sleep()
    assert await night.waiting() == []
