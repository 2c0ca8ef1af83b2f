#!/bin/sh
# Sets up apt's state for this layer, and brings the package lists up to date.
set -eu
cd /run/build/scratch
mkdir -p sources.list.d cache log lists/partial ../downloads/archives/partial

# The image's lists spare most of the download.
find /var/lib/apt/lists -maxdepth 1 -type f -exec cp -p -t lists {} +
if [ -s ../host/sources.list ]; then
    cp ../host/sources.list .
else
    find /etc/apt -maxdepth 1 -name sources.list -exec cp -t . {} +
    cp -R /etc/apt/sources.list.d/. sources.list.d
fi
if [ -e ../in/added.sources ]; then
    cp ../in/added.sources sources.list.d
fi
exec apt-get -c /run/build/in/apt.conf -c /run/build/host/apt.conf update
