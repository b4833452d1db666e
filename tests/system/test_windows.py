"""The decisions for Windows, which are pure, and so are tested on every platform."""

import errno

import pytest

from mutaflow.model.errors import UsageError
from mutaflow.system import windows

SHELL, NPM = r"C:\Windows\system32\cmd.exe", r"C:\Program Files\nodejs\npm.cmd"


@pytest.mark.parametrize(
    ("path", "start", "relative"),
    [
        (r"C:\shop\src\A.cs", r"c:\Shop", "src/A.cs"),
        (r"C:\Users\a\x.props", r"C:\shop", "../Users/a/x.props"),
        (r"D:\nuget\a\..\x.props", r"C:\shop", "D:/nuget/x.props"),
        (r"\\server\share\x.props", r"C:\shop", "//server/share/x.props"),
    ],
)
def test_a_path_on_another_drive_stays_absolute(path, start, relative):
    assert windows.relative(path, start) == relative


def test_a_workspace_is_outside_appdata_and_leaves_the_project_200_characters():
    cache = windows.cache_folder(r"C:\Users\alice.cooper")
    assert cache == r"C:\Users\alice.cooper\.mutaflow"
    assert 260 - len(rf"{cache}\{windows.WORKSPACES}\{'0' * windows.CLONE_DIGITS}\w12345\tree") >= 200


def test_a_program_is_sought_only_with_a_suffix_that_windows_can_start():
    assert r"C:\tools\dotnet-stryker.exe" in windows.program_names(r"C:\tools\dotnet-stryker")
    assert windows.program_names("npm") == ["npm.com", "npm.exe", "npm.bat", "npm.cmd"]
    assert windows.program_names("python3.13")[1] == "python3.13.exe"
    assert windows.program_names("NPM.CMD") == ["NPM.CMD"]


@pytest.mark.parametrize(
    ("argument", "spelt"),
    [
        ("vitest@4", "vitest@4"),
        ("", '""'),
        ("a@^1&b", '"a@^1&b"'),
        ('{"a": "b|c"}', '"{""a"": ""b|c""}"'),
        ("C:\\a b\\", '"C:\\a b\\\\"'),
        (r"a\"b", r'"a\\""b"'),
        ("%PATH%", '"%%cd:~,%PATH%%cd:~,%"'),
    ],
)
def test_a_batch_file_gets_its_arguments_as_text(argument, spelt):
    line = windows.batch_command_line(SHELL, [NPM, argument])
    assert line == f'"{SHELL}" /e:on /v:off /d /s /c ""{NPM}" {spelt}"'


def test_a_line_break_for_a_batch_file_is_refused_and_not_lost():
    with pytest.raises(UsageError, match="after a line break"):
        windows.batch_command_line(SHELL, [NPM, "one\ntwo"])


def test_an_invalid_argument_is_a_dead_pipe_only_on_windows():
    errors = OSError(errno.EPIPE, ""), OSError(errno.EINVAL, ""), OSError(errno.ENOSPC, "")
    assert [windows.is_a_dead_pipe(error, "win32") for error in errors] == [True, True, False]
    assert [windows.is_a_dead_pipe(error, "linux") for error in errors] == [True, False, False]


def test_piped_output_is_utf_8_unless_the_user_chose_otherwise():
    cases = ("win32", False, ""), ("win32", True, ""), ("win32", False, "cp1252"), ("linux", False, "")
    assert [windows.output_encoding(*case) for case in cases] == ["utf-8", None, None, None]
