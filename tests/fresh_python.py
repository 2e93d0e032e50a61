"""Running code in a new interpreter, for what depends on the process or its environment."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

_PRELUDE = "import numpy as np\nimport tsactive as ta\n"


def run_python(code, **environment):
    """What `code` prints. It has `np` and `ta`, can import the tests' modules, and must succeed."""
    paths = [environment.pop("PYTHONPATH", os.getenv("PYTHONPATH")), Path(__file__).parent]
    environment["PYTHONPATH"] = os.pathsep.join(str(path) for path in paths if path)
    done = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", _PRELUDE + dedent(code)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
