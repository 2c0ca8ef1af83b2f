"""A sandbox, a computer tool and a scorer for Inspect. They need `carrel-desktop[inspect]`."""

from ._sandbox import CarrelSandbox, Desktop
from ._task import graded, samples
from ._tool import computer

__all__ = ["CarrelSandbox", "Desktop", "computer", "graded", "samples"]
