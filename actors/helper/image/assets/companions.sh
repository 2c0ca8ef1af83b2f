#!/bin/sh
# companions.sh download PACKAGE... | install: adds what some packages only recommend, but cannot
# do without in a computer.
set -eu
settings=/run/build/in/apt.conf
list=/run/build/scratch/companions

companions_of() {
    case $1 in
    openjdk-*-jre) echo libatk-wrapper-java-jni ;; # Swing's accessibility tree
    firefox | firefox-esr | firefox-beta | firefox-devedition | firefox-nightly) echo libegl1 ;; # WebGL
    thunar | pcmanfm | pcmanfm-qt) echo gvfs ;; # the trash
    esac
}

if [ "$1" = download ]; then
    shift
    apt-get -c $settings --simulate install "$@" | while read -r verb name _; do
        [ "$verb" != Inst ] || companions_of "$name"
    done > $list
    # Where a companion does not fit the install, the app goes without.
    [ -s $list ] || exit 0
    xargs -a $list apt-get -c $settings --simulate install "$@" > /dev/null || : > $list
    set -- -c /run/build/host/apt.conf --download-only "$@"
else
    set --
fi
exec xargs -r -a $list apt-get -c $settings install "$@"
