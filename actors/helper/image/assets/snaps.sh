#!/bin/sh
# snaps.sh PACKAGE...: fails if one of them, or one that they bring, only stands for a snap.
set -eu
settings=/run/build/in/apt.conf
brought=$(apt-get -c $settings --simulate install "$@" 2> /dev/null |
    sed -n 's/^Inst \([^ ]*\) \(\[[^ ]*\] \)\{0,1\}(\([^ ]*\) .*/\1=\3/p')
# Where apt finds no way to install them, the next step says why, unless a stub is the reason.
# shellcheck disable=SC2046,SC2086 # each line is one word
[ -z "$brought" ] || set -- $brought $(printf '%s\n' "$@" | grep '^/')
apt-cache -c $settings --no-all-versions show "$@" 2> /dev/null | awk '
    /^Package: / { name = $2 }
    /^Version: ([0-9]+:)?1snap1/ || /^Pre-Depends:.* snapd([ ,]|$)/ ||
    /^Description[^:]*: .*[Tt]ransitional.* snap([^a-z]|$)/ {
        print "A stub for a snap: " name
        exit 1
    }' >&2
