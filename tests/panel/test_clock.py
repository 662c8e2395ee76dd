import subprocess
import sys

# In a process of its own, since NiceGUI has one application to a process.
JUMPING = """
import asyncio, time
from nicegui import app, core
import ui.pages

async def main():
    core.loop, calls = asyncio.get_running_loop(), asyncio.Queue()
    app.config.binding_refresh_interval = None
    app.start()

    def refresh():
        time.time = lambda: 0.0
        calls.put_nowait(None)

    app.timer(0.01, refresh)
    for _ in range(2):
        await asyncio.wait_for(calls.get(), 10)

asyncio.run(main())
"""


def test_a_timer_goes_on_when_the_clock_jumps_back_during_its_work(pytestconfig):
    subprocess.run([sys.executable, "-c", JUMPING], cwd=pytestconfig.rootpath, check=True)
