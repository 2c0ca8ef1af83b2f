#!/bin/sh
# release.sh ROOT SUITE [OPTION...]: makes a bare release in ROOT. It runs on the host's own files.
set -eu
root=$1 suite=$2
shift 2
set -- "$@" "$suite" "$root"
if [ -s /run/build/host/sources.list ]; then
    set -- "$@" /run/build/host/sources.list
fi

# The hooks keep the packages for a retry. mmdebstrap gives them the root as $1.
# shellcheck disable=SC2016
mmdebstrap --mode=root --variant=apt --format=directory --keyring=/run/build/in/keyring.gpg \
    --skip=check/qemu,check/signed-by,chroot/mount/sys,cleanup/apt/lists \
    --aptopt='#include "/run/build/host/apt.conf";' \
    --aptopt='Acquire::Retries::Delay "false";' \
    --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/man/*/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*/*/*.mo' \
    --setup-hook='mkdir -p "$1/var/cache/apt/archives"' \
    --setup-hook='cp -a /run/build/downloads/. "$1/var/cache/apt/archives"' \
    --extract-hook='cp -au "$1/var/cache/apt/archives/." /run/build/downloads' \
    "$@"

# Nothing of the host stays. The empty files are where downloads get the host's own.
cd "$root"
rm -f etc/apt/apt.conf.d/99mmdebstrap etc/dpkg/dpkg.cfg.d/99mmdebstrap
rm -f etc/hostname etc/hosts etc/resolv.conf
touch etc/hostname etc/hosts etc/resolv.conf
