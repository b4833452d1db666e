"""The files of a small workspace."""

FILES = {"data/rows.csv": b"1,2", "bin/Lib.dll": b"library"}


def content_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write(file, data=b""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
