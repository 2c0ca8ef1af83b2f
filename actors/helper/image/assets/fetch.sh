#!/bin/sh
# fetch.sh URL SHA256: downloads a file, and keeps it under its checksum if that is right.
set -eu
cd /run/build/downloads
[ ! -e "$2" ] || exit 0
/usr/lib/apt/apt-helper -q -c /run/build/host/apt.conf -o Acquire::Retries::Delay=false \
    download-file "$1" "$PWD/$2.part"
found=$(sha256sum < "$2.part" | cut -d ' ' -f 1)
if [ "$found" != "$2" ]; then
    rm "$2.part"
    printf 'E: the sha256 of %s is %s, not %s\n' "$1" "$found" "$2" >&2
    exit 1
fi
mv "$2.part" "$2"
