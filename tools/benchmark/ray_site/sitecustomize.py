"""Each Python of the test cluster loads this. Ray would find its address by a route to 8.8.8.8."""

import os

from ray._private import services

vars(services)["node_ip_address_from_perspective"] = lambda _=None: os.environ["NODE_ADDRESS"]
