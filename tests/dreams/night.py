"""The real controller with a chat model that fills in the forms of a dream from what it is shown."""

import json
import re

from store import chapters, documents
from store.records import ImportRecord
from tests.eyes.room import Room

DAY = 86_400
TODAY = 1_800_000_000  # when the room's clock starts


def lines_of(request):
    return re.findall(r"^(\d+)\. (.*)$", request.messages[-1].content, re.MULTILINE)


def narrative(request):
    """It quotes the lines, so that whatever was said shows in all that is derived from it."""
    lines = lines_of(request)
    told = {
        "summary": f"It began with {lines[0][1]}"[:290],
        "episodes": [{"text": text[:150], "lines": [int(number)]} for number, text in lines[-3:]],
        "themes": [{"text": "Gardens", "lines": [1]}],
        "arc": f"It ended with {lines[-1][1]}"[:150],
        "doubts": [],
        "threads": [f"Ask about {lines[0][1]}"[:110]],
    }
    if directive := request.schema["$defs"].get("Directive"):
        entity = directive["properties"]["entity"]
        first = entity.get("const") or entity["enum"][0]
        told["policy"] = [{"entity": first, "action": "observe", "reason": "was here"}]
    return told


def revision(request):
    number, text = next(line for line in lines_of(request) if not line[1].startswith("Written earlier"))
    return {"statements": [{"text": text[:110], "lines": [int(number)]}]}


FORMS = {
    "Research": {"lookups": []},
    "Narrative": narrative,
    "Revision": revision,
    "Amendment": {"needed": False, "rule": ""},
    "Ruling": {"is_about_narrating": True, "is_personal": False, "conflicts": False},
}


def said(days_ago, speaker, text, seconds=0):
    return ImportRecord(TODAY - days_ago * DAY + seconds, speaker, text)


class Night(Room):
    def __init__(self, data_dir, dreams=None, **settings):
        super().__init__(data_dir, cameras=(), dreams=dreams or {}, **settings)
        self.forms, self.seconds_an_answer = dict(FORMS), 0
        talk = self.chat.stream

        async def stream(request):
            if request.schema and request.schema["title"] in self.forms:
                answer = self.forms[request.schema["title"]]
                answer = answer(request) if callable(answer) else answer
                self.chat.script = {request.messages[-1].content: json.dumps(answer)}
                self.clock.seconds += self.seconds_an_answer
            async for piece in talk(request):
                yield piece

        self.chat.stream = stream

    def asked(self, form):
        return [
            request for request in self.chat.requests if request.schema and request.schema["title"] == form
        ]

    async def dream(self):
        """As the panel's button."""
        await self.commands.dream()
        return await self.sleep(step=1)

    async def sleep(self, step=60):
        """Until the next dream has ended."""
        journal, before = self.board.dreams, [each.number for each in self.board.dreams.dreams if each.ended]
        for _ in range(100):
            await self.idle(step, step)
            if journal.dreams and journal.last.ended and journal.last.number not in before:
                return journal.last
        raise AssertionError("no dream ended")

    async def waiting(self):
        return [day.date for day, is_told in await self.store.query(chapters.history) if not is_told]

    async def told(self):
        return (await self.store.query(chapters.latest, 1000))[::-1]

    async def document(self, name):
        return await self.store.query(documents.current, name)
