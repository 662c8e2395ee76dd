"""Measures the built-in chat model on the controller's prompt: `python -m tests.models.measure_chat`."""

import asyncio
import statistics
import sys
import time

from behaviors.converse.examples import as_case
from behaviors.converse.prompt import INSTRUCTIONS, Situation
from behaviors.scene import Scene
from config.settings import ChatSettings
from models.backends import open_chat
from models.roles import ChatRequest, Message

NOTES = "[Time: 3:42 PM, Monday, January 4, 2027]\n[You have no camera view]\n"
# Model-written, and not used to choose the examples. A key: name, tool, said over a reply.
SENTENCES = {
    ("ordinary", "", False): """\
Is it late?|Tell me something funny.|How was your day?|Hi there.|Cheers, that helps.|Are you a robot?
Why do cats purr?|What's nine times eight?|How long does rice take?|Work was awful today.
I'm off to the shops.
It's freezing in this room.|Do you hear me?|Play some music.|Who wrote Hamlet?|This soup is delicious.
What should I cook?|Are you sure?|I forgot to buy bread.|See you later.|No.|Alright.|My son is seven today.
Can I have a large latte?|Where's my phone?|The spare key is under the mat.|When is the school play?
My neighbour is called Ruth.|Remember that I am allergic to nuts.|The news was depressing tonight.
What did I say about the garden?|My mum is coming on Friday.|Sorry, I didn't catch that.|I feel lonely.""",
    ("interruptions", "", True): """\
Stop talking.|No, not that one.|What about Monday?|That's enough.|Slow down.|How much?
Never mind.|Sorry, who?""",
    ("backchannels", "stay_silent", True): "Mmm.|Uh huh.|Yeah, yeah.|Oh, right.|OK.|Got it.|Yes.|Aha.",
    ("side talk", "stay_silent", False): """\
Sweetheart, is the oven off?|Ben, tidy your room.|Grandma, do you want some tea?|Sorry Jane, I'm on the phone.
Shares fell sharply in early trading.|Join us next week for the final.|Call now for your free trial.
The minister declined to comment.""",
    ("names", "set_name", False): "I'm Nadia.|Call me Rob, please.|Hi, my name's Ines.",
    (
        "forgetting",
        "forget",
        False,
    ): "Forget my PIN.|Delete what I said about Tom.|Please forget the argument.",
    ("looks", "look", False): "What is this?|What am I wearing?|What do you see?|Read this label for me.",
    ("checks", "diagnose", False): "Is your disk full?|How much memory are you using?|What's your uptime?",
    ("reminders", "remind", False): """\
Remind me at eight to take my pills.|In five minutes remind me about the tea.
If Omar comes by, tell him the parcel is here.|Next time you see me at the desk, remind me to drink.""",
    ("listing", "list_reminders", False): "What reminders are set?|List my reminders.",
    ("cancelling", "cancel_reminder", False): "Cancel my dentist reminder.|Drop the reminder about the bins.",
}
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


async def count_calls(chat):
    offered, delays = [tool for _, tool, _ in SENTENCES if tool], []
    for (name, tool, over_reply), text in SENTENCES.items():
        calls = {}
        for words in text.replace("\n", "|").split("|"):
            case, start = (
                as_case(Situation(words, 0, Scene(), over_reply=over_reply), []),
                time.perf_counter(),
            )
            calls[words] = await chat.call_for(case, offered)
            delays += [] if calls[words] else [time.perf_counter() - start]
        right = sum(call.partition("(")[0] == tool for call in calls.values())
        print(
            f"{name}: {right} of {len(calls)} right", {words: call for words, call in calls.items() if call}
        )
    print(f"choosing no tool takes {statistics.median(delays):.2f} s, and {delays[0]:.1f} s the first time")


async def time_recall(chat):
    delays, speeds, right = [], [], 0
    for minute, (fact, question, answer) in enumerate(RECALL):
        # A different first line each time, so that only the system message is cached.
        notes = f'[{minute} people]\n{NOTES}[On January 3, 2027, someone said: "{fact}"]\n'
        request = ChatRequest(
            [Message("system", INSTRUCTIONS), Message("user", f"{notes}\n{question}")], (), 40
        )
        start = time.perf_counter()
        timed = [(time.perf_counter(), item) async for item in chat.stream(request)]
        delays.append(timed[0][0] - start)
        speeds += [(len(timed) - 1) / (timed[-1][0] - timed[0][0])] if timed[1:] else []
        right += answer in "".join(item for _, item in timed).lower()
    print(f"answered from notes: {right} of {len(RECALL)}")
    print(f"first token {statistics.median(delays):.2f} s, then {statistics.median(speeds):.1f} tokens/s")


async def main(model=None):
    async with open_chat(ChatSettings(backend="builtin", model=model)) as chat:
        await count_calls(chat)
        await time_recall(chat)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
