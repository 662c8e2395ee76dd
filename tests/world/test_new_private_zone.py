"""Drawing a private zone takes the earlier pictures that may show it."""

from config.zones import Zone
from store.photo_records import KeptFrame, LookRecord
from store.sight_records import ReadingRecord, TextFragment
from tests.eyes.room import Room, cup
from tests.store.helpers import files_holding, turn, write

WORDS = (TextFragment("Dear diary", 0.9, ((0, 0), (1, 1)), "reader"),)


async def test_pictures_that_may_show_it_go_and_the_rest_stays(tmp_path):
    async with Room(tmp_path).running(with_line=False) as room:
        await room.visit(cup(0.3))
        now = room.clock.wall()
        look = LookRecord(now, "model", "A bed.", (KeptFrame(now, "door", b"a frame of the bed"),))
        await write(
            room.store,
            turn("What do you see?", audio=b"the question", looks=(look,)),
            ReadingRecord(now, "door", None, WORDS, b"a crop by the door"),
            ReadingRecord(now, "hall", None, WORDS, b"a crop in the hall"),
        )
        snapshots = "SELECT count(*) FROM evidence WHERE kind = 'snapshot'"
        assert await room.rows(snapshots) == [(1,)]

        await room.commands.draw_zone(Zone(camera="door", name="bed", box=(0, 0, 0.45, 1), private=True))

        assert await room.rows(snapshots) == [(0,)]
        pictures = ("a frame of the bed", "a crop by the door", "a crop in the hall", "the question")
        kept = [each for each in pictures if files_holding(room.store.data_dir, each)]
        assert kept == ["a crop in the hall", "the question"]
        assert await room.store.verify() == []
