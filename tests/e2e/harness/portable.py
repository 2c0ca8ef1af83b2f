"""AppImages and tarballs, of Debian's L3afpad or of a script."""

import functools
import io
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from .debian import ARCHITECTURE, Site, write_files
from .host import need

MACHINES = {"amd64": 62, "arm64": 183}
EDITOR = "l3afpad"
APP_RUN = f'#!/bin/sh\nexec "$APPDIR/usr/bin/{EDITOR}" "$@"\n'
TELLTALE = '#!/bin/sh\necho "$0" "$@" $MOOD > ~/ran\n'


@functools.cache
def editor_files() -> bytes:
    """The package's files, as a plain tar archive."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "download", EDITOR], cwd=folder, check=True, capture_output=True)
        return subprocess.check_output(["dpkg-deb", "--fsys-tarfile", *Path(folder).glob("*.deb")])


def program_for(architecture: str) -> bytes:
    """An ELF file that does nothing, with the header of that architecture."""
    program = bytearray(Path("/bin/false").read_bytes())
    program[18:20] = MACHINES[architecture].to_bytes(2, "little")
    return bytes(program)


def appimage_of(folder: Path, *options: str, architecture: str = ARCHITECTURE) -> bytes:
    """Type 2: a runtime with the format's mark, and then a squashfs. This runtime only fails."""
    need(shutil.which("mksquashfs"), "mksquashfs, of squashfs-tools")
    runtime = bytearray(program_for(architecture))
    runtime[8:11] = b"AI\x02"
    with tempfile.TemporaryDirectory() as scratch:
        image = Path(scratch, "image")
        command = ["mksquashfs", folder, image, "-all-root", "-quiet", *options]
        subprocess.run(command, check=True, capture_output=True)
        return bytes(runtime) + image.read_bytes()


def editor_appimage(folder: Path) -> bytes:
    write_files(folder, {"AppRun": APP_RUN})
    subprocess.run(["tar", "-x", "-C", folder], input=editor_files(), check=True)
    (folder / f"{EDITOR}.desktop").symlink_to(f"usr/share/applications/{EDITOR}.desktop")
    return appimage_of(folder)


def member(name: str, kind: bytes, target: str = "") -> tarfile.TarInfo:
    made = tarfile.TarInfo(name)
    made.type, made.linkname = kind, target
    return made


def tarball_of(*members, compression: str = "gz") -> bytes:
    """Each is what `member` gives, or a file's name, content and mode."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=f"w:{compression}") as archive:
        for each in members:
            if isinstance(each, tarfile.TarInfo):
                archive.addfile(each)
                continue
            name, content, mode = each
            data = content.encode() if isinstance(content, str) else content
            file = tarfile.TarInfo(name)
            file.size, file.mode, file.uid = len(data), mode, 1000
            archive.addfile(file, io.BytesIO(data))
    return packed.getvalue()


def served(site: Site, content: bytes, **more) -> dict:
    """As an item of app.json's `appimages`, or with `program` of its `tarballs`."""
    where = site.download(f"download-{len(site.files)}", content)
    return {**where, "architecture": ARCHITECTURE, **more}


def install_of(site: Site, content: bytes, **more) -> dict:
    """As the install of a request."""
    kind = "tarball" if "program" in more else "appimage"
    return {"kind": kind, **served(site, content, **more)}
