#!/bin/sh
# alsa.sh FILE: packs ALSA's plug-ins anew as FILE, with only those that lead to PulseAudio.
# PulseAudio depends on that package, and the others would bring over 100 MiB of video codecs.
set -eu
work=$(mktemp -d -p /run/build/scratch)
cd "$work"
apt-get -c /run/build/in/apt.conf -c /run/build/host/apt.conf download libasound2-plugins
dpkg-deb --raw-extract ./*.deb tree
find tree \( -name '*.so' -o -name '*.conf' \) ! -type d ! -name '*pulse*' -delete
find tree/DEBIAN -type f ! -name control -delete
# With a lower version, an install that names the package gets the whole one.
sed -i -e 's/^Depends:.*/Depends: libpulse0/' -e 's/^Version:.*/&~carrel/' tree/DEBIAN/control
dpkg-deb --root-owner-group --build tree "$1"
