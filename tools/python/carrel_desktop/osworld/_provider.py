"""carrel as one of OSWorld's providers, and as the manager that goes with it."""

from contextlib import suppress

import httpx

from .. import Carrel, CarrelError, Computer, ExecutionFailure, Snapshot
from .._result import Json
from . import BUNDLE

_SERVER_PORT = 5000


class Provider:
    """OSWorld's "path to a VM" is a bundle's path."""

    computer: Computer

    def __init__(self) -> None:
        self._carrel: Carrel | None = None
        self._screen = "1920x1080"
        self._saved: dict[str, Snapshot] = {}
        self._next: Snapshot | None = None
        self._server_pid: int | None = None

    def get_vm_path(self, screen_size: tuple[int, int], **_: object) -> str:
        self._screen = "{}x{}".format(*screen_size)
        return str(BUNDLE)

    def start_emulator(self, path_to_vm: str, *_: object) -> None:
        self._carrel = self._carrel or Carrel()
        if self._next:
            self.computer = self._carrel.start(self._next, ports=[_SERVER_PORT])
        else:
            self.computer = self._carrel.start(
                path_to_vm, screen=self._screen, ports=[_SERVER_PORT]
            )
        self.computer.move(500, 500, space="norm")  # in a corner, pyautogui's fail-safe stops it
        self._server_pid = None
        self.take_faults()

    @property
    def _address(self) -> str:
        return str(self.computer.started.ports[str(_SERVER_PORT)])

    def get_ip_address(self, path_to_vm: str) -> str:
        return f"{self._address}:0:0:0"  # Chrome's, VNC's and VLC's ports are not served

    def save_state(self, path_to_vm: str, snapshot_name: str) -> None:
        self._saved[snapshot_name] = self.computer.snapshot()

    def revert_to_snapshot(self, path_to_vm: str, snapshot_name: str) -> None:
        """The harness starts the next computer itself."""
        self._next = self._saved.get(snapshot_name)
        with suppress(CarrelError):  # one that is lost needs no close
            self.computer.close()

    def stop_emulator(self, path_to_vm: str) -> None:
        carrel, self._carrel = self._carrel, None
        if carrel:
            carrel.close()

    def take_faults(self) -> list[Json]:
        """The steps that have failed since the last call. Raises if the server was ever away."""
        try:
            with httpx.Client(trust_env=False, verify=False, timeout=60) as plain:
                answer = plain.post(f"http://{self._address}/carrel/faults").json()
        except (httpx.HTTPError, ValueError) as error:
            raise ExecutionFailure(f"The computer's OSWorld server is gone: {error}") from error
        if self._server_pid not in (None, answer["pid"]):
            raise ExecutionFailure("The computer's OSWorld server has ended during the episode.")
        self._server_pid = answer["pid"]
        return list(answer["faults"])
