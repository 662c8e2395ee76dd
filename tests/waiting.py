"""Waiting for what a thread or a process does, with no fixed sleep."""

import asyncio


async def until(condition, seconds=20):
    async def poll():
        while not (result := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.005)
        return result

    return await asyncio.wait_for(poll(), seconds)
