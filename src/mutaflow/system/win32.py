"""The calls into Windows itself: job objects, and the time of a file's last change.

Only Windows imports this. `windows.py` has the decisions.
"""

import ctypes
import sys
from ctypes import wintypes
from functools import cache

assert sys.platform == "win32"

SUSPENDED_IN_ITS_OWN_GROUP = 0x4 | 0x200
"""The flags of a new child. It starts nothing before it is in its job, and Ctrl+C reaches us alone."""

_KILL_ON_CLOSE = 0x2000
_EXTENDED_LIMITS = 9
_TO_ADOPT = 0x0001 | 0x0100 | 0x0800
"""The rights to end a process, to put it into a job, and to resume it."""
_READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING, _FOLDERS_TOO = 0x80, 7, 3, 0x02000000
_UNIX_EPOCH = 116_444_736_000_000_000
"""The start of 1970, in Windows's ticks of 100 ns."""

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_ntdll = ctypes.WinDLL("ntdll")


class _Handle(wintypes.HANDLE):
    """ctypes would turn a plain handle into an int, and then cut that to 32 bits."""


_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = _kernel.CreateFileW.restype = _Handle
_INVALID_HANDLE = _Handle(-1).value
_jobs: dict[int, _Handle] = {}
"""The job of each child, by its pid. It holds the child's descendants, even once the child has ended."""


def adopt(pid: int) -> None:
    """Puts a suspended child into a job of its own, and lets it run."""
    process = _kernel.OpenProcess(_TO_ADOPT, False, pid)
    _jobs[pid] = _kernel.CreateJobObjectW(None, None)
    try:
        for job in (_job_that_ends_with_us(), _jobs[pid]):
            if not _kernel.AssignProcessToJobObject(job, process):
                raise ctypes.WinError(ctypes.get_last_error())
    finally:
        _ntdll.NtResumeProcess(process)
        _kernel.CloseHandle(process)


def end_job(pid: int) -> None:
    """Kills a child and all its descendants."""
    if job := _jobs.get(pid):
        _kernel.TerminateJobObject(job, 1)


def release(pid: int) -> None:
    """Forgets a child's job. What is left in it still ends with us."""
    if job := _jobs.pop(pid, None):
        _kernel.CloseHandle(job)


@cache
def _job_that_ends_with_us() -> _Handle:
    job: _Handle = _kernel.CreateJobObjectW(None, None)
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose fifth word is LimitFlags.
    limits = (wintypes.DWORD * (36 if ctypes.sizeof(_Handle) == 8 else 28))()
    limits[4] = _KILL_ON_CLOSE
    _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
    return job


def change_time_ns(path: str) -> int:
    """When a file was last changed in any way, or 0 if that is not known. `os.stat` gives its creation instead."""
    file = _kernel.CreateFileW(path, _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, _FOLDERS_TOO, None)
    if file.value == _INVALID_HANDLE:
        return 0
    # FILE_BASIC_INFO, whose fourth time is ChangeTime.
    basic = (ctypes.c_int64 * 5)()
    _kernel.GetFileInformationByHandleEx(file, 0, basic, ctypes.sizeof(basic))
    _kernel.CloseHandle(file)
    return max(0, int(basic[3]) - _UNIX_EPOCH) * 100
