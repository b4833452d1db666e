"""With this folder on PYTHONPATH, Python appends each program that it starts to the file named by PROCESS_LOG."""

import os
import sys
from typing import Any

STARTS = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.system"}


def log_start(event: str, arguments: tuple[Any, ...]) -> None:
    if event in STARTS:
        # On Windows, Popen gives no executable, only the command line.
        program = os.fsdecode(arguments[0] or arguments[1])
        with open(os.environ["PROCESS_LOG"], "a", encoding="utf-8") as log:
            print(os.path.basename(program), file=log)


sys.addaudithook(log_start)
