import asyncio
import io

import PIL.Image

from controller import photos
from tests.eyes.room import Room


def picture(colour="red", size=(60, 40), kind="JPEG", mode="RGB", **options):
    file = io.BytesIO()
    PIL.Image.new(mode, size, colour).save(file, kind, **options)
    return file.getvalue()


class PhotoRoom(Room):
    def __init__(self, data_dir, description="A red kite over a beach", **settings):
        super().__init__(data_dir, ["vlm"], **{"cameras": ()} | settings)
        self.vlm.answers["PhotoDescription"] = {"description": description, "answer": ""}

    async def until_done(self, command):
        task = asyncio.ensure_future(command)
        while not task.done():
            await self.controller.settle()
            await asyncio.wait([task], timeout=0.005)
        return task.result()

    async def show(self, *contents, text="What is this?"):
        return await self.until_done(photos.ask(self.commands, text, contents or [picture()]))

    async def pending(self):
        return await photos.pending(self.commands)

    async def retry(self):
        [request] = await self.pending()
        return await self.until_done(photos.retry(self.commands, request.id))
