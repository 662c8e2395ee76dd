import pytest

from config.faults import UsageFault
from store.records import ImportRecord, Naming, Note, SightingRecord
from tests.store.helpers import NOON, found, sql, turn, write


def place(where, subject="the passport", **more):
    return turn(
        f"It is in the {where}",
        facts=(Note(f"{subject} is in the {where}", subject, "place", where),),
        **more,
    )


async def claims_on(store, name):
    (node,) = await store.entities_named(name)
    return [claim for claim in (await store.profile(node.id)).claims if claim.attribute != "name"]


async def test_a_name_commits_with_its_turn_and_is_kept_for_the_conversation(store):
    await write(store, turn("Call me Sam", facts=(Naming("Sam"),)), turn("I like figs"))
    assert (await store.search("figs"))[0].speaker == "Sam"
    (node,) = await store.entities_named("sam")
    await write(store, turn("Make that Samuel", facts=(Naming("Samuel", node.id),)))
    await write(store, turn("And I am Ana", facts=(Naming("Ana"),)))
    assert (await store.profile(node.id)).names == ("Samuel", "Sam")
    assert (await store.search("figs"))[0].speaker == "Samuel"


async def test_words_go_to_the_only_person_in_view_and_to_nobody_among_two(store):
    await write(store, *(SightingRecord(NOON, "door", id, "person", True) for id in ("ana", "ben")))
    await write(store, turn("Figs", present=("ana",)), turn("Plums", present=("ana", "ben")))
    assert [record.speaker for record in await store.turns()] == [None, "ana"]


async def test_a_later_note_supersedes_and_the_old_one_stays_as_a_revision(store):
    first = await write(store, place("drawer", "my passport"))
    await write(store, place("safe"))
    new, old = await claims_on(store, "passport")
    assert (new.value, new.evidence.superseded_by) == ("safe", None)
    assert (old.value, old.evidence.superseded_by) == ("drawer", new.evidence.id)
    assert [source.turn_id for source in (await store.inspect(old.evidence.id)).sources] == [first.id]
    assert old.evidence in (await store.inspect(new.evidence.id)).revisions
    assert not any("drawer" in text for text in await found(store, "passport drawer", relevant_only=True))


async def test_one_persons_note_on_their_own_does_not_supersede_anothers(store):
    await write(
        store, place("drawer", "my passport", speaker="ana"), place("safe", "my passport", speaker="ben")
    )
    assert [claim.evidence.superseded_by for claim in await claims_on(store, "passport")] == [None, None]


async def test_repeating_something_leaves_it_said_by_someone_and_no_stronger(store):
    await write(store, turn("Hi", facts=(Naming("Sam"),)), *(place("attic") for _ in range(5)))
    claims = await claims_on(store, "passport")
    assert {claim.evidence.speaker for claim in claims} == {"Sam"}
    assert sum(claim.evidence.superseded_by is None for claim in claims) == 1


async def test_corrections_by_hand_chain(store):
    await write(store, place("drawer"))
    (old,) = await claims_on(store, "passport")
    second = await store.correct(old.evidence.id, "The passport is in the car")
    third = await store.correct(old.evidence.id, "The passport is at the embassy")
    claims = await claims_on(store, "passport")
    assert [claim.evidence.superseded_by for claim in claims] == [None, third, second]
    assert await found(store, "passport", relevant_only=True) == ["The passport is at the embassy"]
    assert await store.verify() == []


async def test_a_merge_changes_no_source_and_can_be_undone(store, data_dir):
    await store.import_lines(
        [ImportRecord(NOON, "Bob", "I keep bees"), ImportRecord(NOON, "Robert", "I sail")]
    )
    bob, robert = [(await store.entities_named(name))[0].id for name in ("Bob", "Robert")]
    sources = "SELECT * FROM evidence WHERE kind = 'said'"
    before = sql(data_dir, sources)
    await store.merge(bob, robert)
    await store.merge(robert, bob)  # one already, so this makes no loop
    await store.rename(bob, "Rob")
    assert (await store.search("bees"))[0].speaker == "Rob"
    assert (await store.profile(bob)).aliases == (bob,)
    assert [node.name for node in (await store.overview()).nodes] == ["Rob"]
    await store.unmerge(bob)
    assert (await store.search("bees"))[0].speaker == "Bob"
    assert sql(data_dir, sources) == before


async def test_wrong_edits_are_refused(store):
    await write(store, turn("Hello", speaker="ana"))
    for edit in (
        store.rename("nobody", "Sam"),
        store.rename("ana", " "),
        store.merge("ana", "nobody"),
        store.unmerge("ana"),
        store.correct("404", "words"),
    ):
        with pytest.raises(UsageFault):
            await edit


async def test_the_graph_is_bounded_and_every_link_opens_its_evidence(store):
    people = ["Ana", "Ben", "Cleo", "Dev"]
    await store.import_lines([ImportRecord(NOON + n, name, f"Line {n}") for n, name in enumerate(people)])
    (ana,) = await store.entities_named("Ana")
    near = await store.neighbourhood(ana.id, hops=2)
    assert ([node.name for node in near.nodes], near.truncated) == (people[:3], False)
    assert {item.text for link in near.links for item in await store.link_evidence(link)} == {
        "Line 1",
        "Line 2",
    }
    few = await store.overview(limit=2)
    assert (len(few.nodes), len(few.links), few.truncated) == (2, 1, True)
    around = await store.inspect(near.links[0].evidence_id)
    assert [item.speaker for item in around.episode] == people
