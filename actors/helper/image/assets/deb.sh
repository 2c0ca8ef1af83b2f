#!/bin/sh
# deb.sh SHA256: checks that a download is a package for this machine, and names it so for apt.
set -eu
file=/run/build/downloads/$1
if ! found=$(dpkg-deb --field "$file" Architecture); then
    echo 'E: it is not a Debian package' >&2
    exit 1
fi
own=$(dpkg --print-architecture)
if [ "$found" != "$own" ] && [ "$found" != all ]; then
    printf "E: the package's architecture is %s, but this host runs %s\n" "$found" "$own" >&2
    exit 1
fi
ln -sf "$file" "/run/build/scratch/$1.deb"
