"""Folders as tar archives."""

import shutil
import tarfile
from pathlib import Path, PurePosixPath
from typing import IO

from ._errors import ExecutionFailure


def pack(folder: Path, archive: IO[bytes]) -> None:
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for entry in sorted(folder.iterdir()):
            tar.add(entry, entry.name)


def unpack(archive: Path, folder: Path, strip: int = 0) -> None:
    """Into a folder that is new or empty. The content came from a computer, so is not trusted.

    tarfile's own filters would do, but Debian 12's Python lacks them.
    """
    folder.mkdir(parents=True, exist_ok=True)
    links = []
    with tarfile.open(archive) as tar:
        for member in tar:
            name = PurePosixPath(member.name)
            if name.is_absolute() or ".." in name.parts:
                raise ExecutionFailure(f"The server's archive names {name}, which is outside it.")
            path = folder.joinpath(*name.parts[strip:])
            (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if member.issym():
                links.append((path, member.linkname))
            elif content := tar.extractfile(member):
                with path.open("xb") as file:
                    shutil.copyfileobj(content, file)
                path.chmod(member.mode & 0o755 | 0o600)
    for path, target in links:  # last, so that nothing is written through one
        path.symlink_to(target)
