"""Waiting for a process that is not our child to be gone."""

import time

import psutil


def ends(pid):
    """A zombie counts as gone: in a container, nobody may be there to reap it."""
    deadline = time.monotonic() + 60
    try:
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    except psutil.NoSuchProcess:
        pass
    return True
