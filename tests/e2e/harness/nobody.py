"""A server that is run by an ordinary user."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from .host import BUILD, need

NOBODY = 65534

# In a mount namespace of its own: what a host gives an ordinary user, then carrel as that user.
AS_NOBODY = f"""
set -e
home=$0 build=$1; shift
mount --bind "$home/ids" /etc/subuid
mount --bind "$home/ids" /etc/subgid
mount --bind "$build" "$home/build"
mount -t tmpfs tmpfs /dev/net
mknod -m 666 /dev/net/tun c 10 200
while [ $# -gt 0 ]; do mount --bind "$1" "$2"; shift 2; done
cd "$home"
exec setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups build/carrel
"""


def records(folder: Path):
    for record in folder.glob("*/layer.json"):
        yield record
        yield from records(record.parent)


@contextmanager
def ordinary_user(cache: Path, build=BUILD):
    """Options for a server that is run by an ordinary user. It has the range of ids that root's
    images have, so that it can borrow the layers of that cache."""
    need(os.getuid() == 0, "root, to become another user", could_have=False)
    home = Path(tempfile.mkdtemp(prefix="nobody-", dir="/var/tmp"))
    binds = []
    for record in records(cache / "layers"):
        twin = home / "cache" / record.parent.relative_to(cache)
        (twin / "fs").mkdir(parents=True, exist_ok=True)
        shutil.copy(record, twin)
        binds += [(record.parent / "fs").resolve(), twin / "fs"]
    (home / "build").mkdir()
    (home / "ids").write_text(f"nobody:{binds[0].stat().st_uid}:65536\n")
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home], check=True)
    env = {"CARREL_PROVIDER": "local", "HOME": home, "CARREL_CACHE_DIR": home / "cache"}
    env |= {"CARREL_RUN_DIR": home / "run", "CARREL_STATE_DIR": home / "state"}
    yield env, ["unshare", "--mount", "sh", "-c", AS_NOBODY, home, build, *binds]
    shutil.rmtree(home)
