#!/bin/sh
# apt-get with this layer's settings. Its progress needs a descriptor that dpkg can do without.
exec apt-get -c /run/build/in/apt.conf -o APT::Status-Fd=3 "$@" 3>&2
