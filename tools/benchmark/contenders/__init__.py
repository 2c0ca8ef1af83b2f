"""Those that drive a screen side by side. To add a peer, write its class and list it here."""

from .agentenv import Agentenv
from .carrel import Carrel
from .contender import Contender
from .cua import Cua
from .floor import Floor
from .xdotool import Xdotool


class Modal(Contender):
    name = "modal-computer-use"

    def start(self) -> None:
        self.refuse("it has no adapter: its package could not be had when this was written")


CONTENDERS: list[type[Contender]] = [Carrel, Floor, Xdotool, Cua, Agentenv, Modal]
