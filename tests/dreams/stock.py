"""What dreams leave in a store, put there with no model."""

from store import chapters, days, outliving, portraits
from store.chapters import Basis, Chapter, Passage, Section


async def narrate_and_portray(store, text="It was a day."):
    """Each day gets a chapter that cites its first item, which also gets a portrait's vector and a lapse."""
    for day in await store.query(days.survey):
        happenings = await store.query(days.happenings, day)
        ids, cast = [each.id for each in happenings], {each.who.id for each in happenings if each.who}
        passages = (Passage(Section.EPISODE, text, (ids[0],)), Passage(Section.THEME, text, (ids[0],)))
        chapter = Chapter(day.date, 1, day.times[1], "a test", text, passages)
        await store.commit(chapters.keep, chapter, Basis(day, ("digest",), tuple(ids), tuple(cast)))
        await store.commit(portraits.keep, ids[0], 0, {"model": b""})
        await store.commit(_hand_down, int(ids[0]))


def _hand_down(_, evidence):
    with outliving.handing_down([evidence]):
        pass
