import pytest

from behaviors.events import Sighted
from behaviors.sense.sight import WAITING_AUDITS
from config.settings import MemorySettings
from models.roles import ToolCall
from store.forgetting import Person, Span
from store.sight_recorder import GALLERY_SAMPLES
from tests.eyes.room import ANN, BOB, Room, direction, face, person
from tests.store.helpers import files_holding


@pytest.fixture
async def room(tmp_path):
    async with Room(tmp_path, ["faces", "vlm"]).running(with_line=False) as running:
        yield running


async def comes_and_goes(room, vector):
    [track] = await room.visit(person(), faces=[face(vector)])
    await room.visit()
    return track


async def test_someone_who_returns_is_known_by_name_and_a_stranger_is_not(room):
    first = await comes_and_goes(room, ANN)
    await room.store.rename(first.id, "Ann")
    assert (await comes_and_goes(room, BOB)).name == ""
    [again] = await room.visit(person(), faces=[face(direction(1, 0, 0.3))])
    assert (again.name, again.profile) == ("Ann", first.id) and again.id != first.id
    await room.type("Who am I?")
    assert "1 person (Ann)" in room.chat.prompt
    ann, bob = await room.cards()
    assert (len(ann.pictures), len(bob.pictures)) == (2, 1)
    assert [each.text for each in ann.sightings] == ["entered", "left", "entered"]
    assert [(each.label, each.text) for each in ann.merges] == [(again.id, "face similarity 0.96")]
    assert [each.label for each in ann.audits] == ["recognised"]
    assert await room.store.verify() == []


@pytest.mark.parametrize(
    "faces",
    [
        lambda number: [face(ANN, quality=0.5)],
        lambda number: [face((ANN, BOB)[number % 2])],
        lambda number: [face(ANN)] if number < 3 else [],
        lambda number: [face(ANN), face(BOB, left=0.12)],
    ],
    ids=["poor", "inconsistent", "too few", "two on one body"],
)
async def test_what_does_not_enrol(room, faces):
    await room.visit(person(), faces=lambda _: faces(len(room.lenses["faces"].requests)), seconds=8)
    assert len(room.lenses["faces"].requests) > 6
    assert await room.rows("SELECT * FROM sample") == []


@pytest.mark.parametrize(
    "doubtful", [direction(1, 0.95), direction(0.42, 0, 0.9)], ids=["margin", "threshold"]
)
async def test_an_unsure_match_stays_unknown_and_starts_no_gallery(room, doubtful):
    for vector in (ANN, BOB, doubtful):
        await comes_and_goes(room, vector)
    assert await room.rows("SELECT count(*) FROM sample UNION ALL SELECT count(*) FROM alias") == [(2,), (0,)]


async def test_two_who_are_seen_together_are_never_one(room):
    await room.visit(person(), person(0.6), faces=[face(ANN), face(ANN, 0.6)], seconds=8)
    assert len(await room.cards()) == 2


async def test_another_face_on_the_same_track_ends_it(room):
    [ann] = await room.visit(person(), faces=[face(ANN)])
    await room.store.rename(ann.id, "Ann")
    [other] = await room.visit(person(), faces=[face(BOB)], seconds=8)
    assert other.id != ann.id and other.name == ""


async def test_a_name_binds_only_to_the_one_person_in_view(tmp_path):
    async with Room(tmp_path).running() as room:
        room.chat.script = {"I am Ann.": ["Hello.", ToolCall("set_name", {"name": "Ann"})]}
        await room.visit(person(), person(0.6))
        await room.talk("I am Ann.")
        assert [track.name for track in room.board.tracks] == ["", ""]
        await room.visit(person())
        await room.talk("I am Ann.")
        assert [track.name for track in await room.visit(person())] == ["Ann"]


async def test_the_gallery_is_bounded_and_outlasts_raw_media(room):
    first = await comes_and_goes(room, ANN)
    [founding] = (await room.cards())[0].pictures
    for _ in range(GALLERY_SAMPLES + 1):
        await comes_and_goes(room, ANN)
    await room.store.tidy(MemorySettings(raw_media_hours=0, quota_megabytes=0.001))
    [card] = await room.cards()
    assert len(card.pictures) == GALLERY_SAMPLES and founding in card.pictures
    assert card.label.profile == first.id
    await room.store.tidy(MemorySettings(unnamed_days=1e-9))
    assert await room.cards() == () and not list((room.data_dir / "media").iterdir())


async def test_a_split_takes_its_face_and_its_encounters_along(room):
    await comes_and_goes(room, ANN)
    [second] = await room.visit(person(), faces=[face(ANN)])
    await room.store.unmerge(second.id)
    await room.commands.refresh_labels()
    [second] = await room.visit(person(), faces=[face(ANN)], seconds=12)
    assert second.profile == second.id
    assert [len(card.pictures) for card in await room.cards()] == [1, 1]


async def test_forgetting_takes_faces_aliases_and_audits_even_while_they_are_in_view(room):
    first = await comes_and_goes(room, ANN)
    await room.store.rename(first.id, "Annabel")
    await room.visit(person(), faces=[face(ANN)])
    assert (await room.store.forget(Person("Annabel"))).remaining_traces == 0
    [track] = await room.visit(person(), faces=[face(ANN)], seconds=12)
    await room.visit()
    assert track.name == ""
    for table in ("sample", "alias", "entity"):
        assert await room.rows(f"SELECT * FROM {table}") == []
    assert not list((room.data_dir / "media").iterdir()) and not files_holding(room.data_dir, "red coat")


async def test_dont_remember_me_holds_now_and_on_the_next_visit(room):
    await room.visit(person(), faces=[face(ANN)])
    assert "from now on" in await room.call("dont_remember_me")
    assert "erased" in await room.call("confirm_forgetting")
    await room.visit()
    await room.store.forget(Span(0))
    [track] = await room.visit(person(), faces=[face(ANN)])
    assert track.private and not (await room.type("My secret is marzipan.")).stored
    assert "nothing said now is kept" in room.chat.prompt
    assert "Refused" in await room.call("inspect_entity", what="person") and not room.vlm.requests
    await room.visit()
    assert await room.cards() == () and await room.store.turns() == []
    assert await room.rows("SELECT entity_id FROM sample") == [(None,)]
    assert not list((room.data_dir / "media").iterdir())
    assert not (await comes_and_goes(room, BOB)).private


async def test_someone_whose_face_was_not_seen_is_not_promised_for_good(room):
    await room.visit(person())
    told = await room.call("dont_remember_me")
    assert "face the camera" in told and "from now on" not in told


async def test_dont_remember_me_needs_one_person(room):
    await room.visit(person(), person(0.6))
    assert "unclear who" in await room.call("dont_remember_me")
    assert not any(track.private for track in room.board.tracks)


async def test_an_audit_is_evidence_and_geometry_stays_the_authority(room):
    room.vlm.answers["Continuity"]["same"] = False
    [before] = await room.visit(person())
    await room.visit(seconds=0.5)
    [after] = await room.visit(person())
    [card] = await room.cards()
    assert after.id == before.id and len(room.vlm.shown[0]) == 2
    assert card.audits[0].text == "Someone else (80%). Cues: red coat. Movement: a step left."


async def test_audits_wait_in_a_bounded_queue(room):
    room.vlm.may_answer.clear()
    for _ in range(5):
        await room.visit(person(), seconds=16)
        await room.visit(seconds=0.5)
    snapshot = room.controller.snapshot
    assert (snapshot.waiting_audits, snapshot.dropped_audits) == (WAITING_AUDITS, 2)


async def test_with_identity_off_no_picture_of_a_person_is_kept_or_compared(tmp_path):
    async with Room(tmp_path, ["vlm"], identity={"enabled": False}).running(with_line=False) as room:
        await room.visit(person())
        await room.visit(seconds=0.5)
        await room.visit(person())
        assert not room.vlm.requests and await room.rows("SELECT * FROM sample") == []


async def test_with_identity_off_people_are_counted_and_leave_no_row(tmp_path):
    async with Room(tmp_path, identity={"enabled": False}).running() as room:
        events = []
        room.controller.listeners.append(events.append)
        await room.visit(person())
        await room.talk("Who is here?")
        await room.visit()
        assert [event.entered for event in events if isinstance(event, Sighted)] == [True, False]
        assert "1 person" in room.chat.prompt and len(await room.stored()) == 1
        assert await room.rows("SELECT * FROM entity") == []
        assert await room.rows("SELECT * FROM observation") == []


async def test_two_lookalikes_who_arrive_together_are_not_both_the_known_one(room):
    known = await comes_and_goes(room, ANN)
    both = await room.visit(person(), person(0.6), faces=[face(ANN), face(ANN, 0.6)])
    assert [track.profile for track in both].count(known.id) == 1
    await room.visit(person(0.6), faces=[face(ANN, 0.6)], seconds=8)
    assert await room.rows("SELECT count(*) FROM alias") == [(1,)]


async def test_a_known_person_is_not_erased_for_resembling_a_private_one(room):
    known = await comes_and_goes(room, ANN)
    guest = await comes_and_goes(room, BOB)
    await room.store.opt_out(guest.id)
    await room.store.forget(Person(guest.id))
    assert (await comes_and_goes(room, direction(1.6, 1))).profile == known.id
    await room.store.forget(Person(known.id))
    assert (await comes_and_goes(room, direction(1, 1.6))).private


async def test_leaning_out_of_view_does_not_end_dont_remember_me(tmp_path):
    async with Room(tmp_path).running(with_line=False) as room:
        await room.visit(person())
        await room.call("dont_remember_me")
        await room.visit()
        await room.visit(person(0.6))
        answer = await room.type("My secret is marzipan.")
        assert (answer.record.outcome, answer.stored, answer.private) == ("answered", False, True)
        await room.visit(seconds=20)
        await room.visit(person())
        answer = await room.type("What was said?")
        assert answer.stored and not answer.private and "marzipan" not in room.chat.prompt


async def test_whoever_follows_a_private_person_is_told_apart_by_their_face(room):
    await room.visit(person(), faces=[face(ANN)])
    await room.call("dont_remember_me")
    await room.visit()
    [unseen] = await room.visit(person())
    [seen] = await room.visit(person(), faces=[face(BOB)])
    assert unseen.private and not seen.private and seen.id == unseen.id
    assert [len(card.sightings) for card in await room.cards() if card.label.profile == seen.id] == [1]
    assert await room.rows("SELECT count(*) FROM sample WHERE entity_id IS NULL") == [(1,)]


async def test_someone_who_was_just_forgotten_can_still_opt_out_for_good(room):
    [track] = await room.visit(person(), faces=[face(ANN)])
    await room.store.forget(Person(track.id))
    await room.idle(6)
    await room.call("dont_remember_me")
    await room.idle(8)
    await room.visit(seconds=20)
    assert (await comes_and_goes(room, ANN)).private
