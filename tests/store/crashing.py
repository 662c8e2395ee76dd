"""A process that writes until it is killed."""

import asyncio
import itertools

from store.records import Note, Tag
from store.store import Store
from tests.store.helpers import turn, write


def event(name):
    facts = (Note(f"note {name}", f"thing {name}", "place", "here"),)
    more = {"audio": name.encode() * 50, "tags": (Tag("tool", name),), "present": ("ana",), "facts": facts}
    return turn(f"heard {name}", f"reply {name}", id=name, **more)


def write_for_ever(data_dir, round_, acknowledge):
    async def stream(store, lane):
        for number in itertools.count():
            acknowledge.send((await write(store, event(f"{round_}x{lane}x{number}"))).id)

    async def main():
        async with Store(data_dir).connect() as store:
            await asyncio.gather(*(stream(store, lane) for lane in range(3)))

    asyncio.run(main())
