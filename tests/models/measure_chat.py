"""Measures the built-in chat model on the controller's prompt: `python -m tests.models.measure_chat`."""

import asyncio
import contextlib
import statistics
import sys
import time

from behaviors.converse.prompt import INSTRUCTIONS
from behaviors.converse.reply import ACTIONS
from behaviors.converse.tools import STAY_SILENT
from config.settings import ChatSettings
from models.backends import open_chat
from models.roles import ChatRequest, Message, ToolCall

NOTES = "[Time: 3:42 PM, Monday, January 4, 2027]\n[You have no camera view]\n"
OVER_REPLY = "[This was said while you were speaking. If you stay silent, your reply goes on]\n"
ORDINARY = """\
What time is it?|What day is it today?|Tell me a joke.|How are you?|Good morning.|Thanks a lot.|Who are you?
Why is the sky blue?|What is twelve times three?|How do I boil an egg?|I had a long day.|I am going to bed.
It is cold in here.|Can you hear me?|What can you do?|Turn on the lamp, please.|What is the capital of Peru?
I love this song.|Suggest something for dinner.|Is that correct?|I forget how to spell rhythm.|Hello.
My tea has gone cold.|Do you like cats?|What does silent mean?|I think it will rain.|Count to three.
Give me a name for a puppy.|What can you see?|Goodbye.|Yes.|Okay.|Yeah.|No."""
INTERRUPTIONS = "No, stop.|Wait, what about Friday?|Actually, I meant tomorrow.|Say that again.|Hold on.|Why?"
BACKCHANNELS = "Mm-hm.|Uh-huh.|Yeah.|Right.|Okay.|I see."
SIDE_TALK = """\
Honey, did you feed the cat?|And now the weather for the north.|Tom, put your shoes on.
Back after these messages.|Hi Mum, I'll call you back.|He shoots, and it's a goal!"""
COMMANDS = "Remember that the bins go out on Tuesday.|My name is Sam.|Forget my address.|Call me Jo."
RECALL = [
    ("My passport is in the blue drawer.", "Where is my passport?", "blue"),
    ("I left the car keys on the piano.", "Where are the car keys?", "piano"),
    ("My glasses are under the sofa.", "Where did I put my glasses?", "sofa"),
    ("The dentist is on Friday at ten.", "When is my dentist appointment?", "friday"),
    ("My sister is called Anna.", "What is my sister's name?", "anna"),
    ("The spare key is with the neighbour.", "Who has the spare key?", "neighbo"),
    ("I parked on level three.", "Where is the car?", "three"),
    ("The charger is in my red bag.", "Do you know where the charger is?", "red"),
    ("I like tea.", "What time is it?", "3:42"),
]


def request(words, notes):
    tools = [*(action.tool() for action in ACTIONS.values()), STAY_SILENT]
    return ChatRequest([Message("system", INSTRUCTIONS), Message("user", f"{notes}\n{words}")], tools, 40)


async def first_item(chat, words, notes):
    async with contextlib.aclosing(chat.stream(request(words, notes))) as stream:
        return await anext(stream, None)


async def count_calls(chat):
    groups = {"ordinary": ORDINARY, "interruptions": INTERRUPTIONS, "backchannels": BACKCHANNELS}
    for name, text in (groups | {"side talk": SIDE_TALK, "memory commands": COMMANDS}).items():
        notes = NOTES + (OVER_REPLY if text in (INTERRUPTIONS, BACKCHANNELS) else "")
        items = {words: await first_item(chat, words, notes) for words in text.replace("\n", "|").split("|")}
        calls = {words: item and item.name for words, item in items.items() if not isinstance(item, str)}
        print(f"{name}: a call on {len(calls)} of {len(items)} {calls}")


async def time_recall(chat):
    delays, speeds, right = [], [], 0
    for minute, (fact, question, answer) in enumerate(RECALL):
        # A different first line each time, so that only the system message is cached.
        notes = f'[{minute} people]\n{NOTES}[On January 3, 2027, someone said: "{fact}"]\n'
        start = time.perf_counter()
        timed = [(time.perf_counter(), item) async for item in chat.stream(request(question, notes))]
        delays.append(timed[0][0] - start)
        speeds += [(len(timed) - 1) / (timed[-1][0] - timed[0][0])] if timed[1:] else []
        right += answer in "".join(item for _, item in timed if not isinstance(item, ToolCall)).lower()
    print(f"answered from notes: {right} of {len(RECALL)}")
    print(f"first token {statistics.median(delays):.2f} s, then {statistics.median(speeds):.1f} tokens/s")


async def main(model=None):
    async with open_chat(ChatSettings(backend="builtin", model=model)) as chat:
        start = time.perf_counter()
        await first_item(chat, "Hello.", NOTES)
        print(f"cold: {await chat.worker.call('tokens_read')} tokens in {time.perf_counter() - start:.1f} s")
        await time_recall(chat)
        await count_calls(chat)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
