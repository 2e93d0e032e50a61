"""Forks a real server for each "path port" on standard input, so that none waits for imports."""

import gc
import os
import sys
import tempfile
from pathlib import Path

import anyio
import uvicorn

import tsactive as ta
from tsactive.web.app import create_app
from tsactive.web.server import listen, serve


def warm_up(folder):
    data = Path(folder, "data.csv")
    data.write_text("id,time,x\n" + "".join(f"{i // 9},{i},{i % 7}\n" for i in range(90)))
    uvicorn.Config(create_app(ta.Session(Path(folder, "s.db"), data, [0]))).load()
    anyio.run(anyio.sleep, 0)
    gc.freeze()


with tempfile.TemporaryDirectory() as folder:
    warm_up(folder)
for line in sys.stdin:
    path, port = line.rsplit(" ", 1)
    if not os.fork():
        serve(ta.Session(path), listen(int(port)), lambda url: print(os.getpid(), url, flush=True))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
