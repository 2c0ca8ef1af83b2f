"""OSWorld's harness on carrel. It needs `carrel-desktop[osworld]`, in an environment of its own.

`carrel_desktop.osworld.env.DesktopEnv` takes the place of OSWorld's class of that name.
"""

from pathlib import Path

from ._support import Unsupported

BUNDLE = Path(__file__).with_name("bundle")

__all__ = ["BUNDLE", "Unsupported"]
