#!/bin/sh
# criu.sh ROOT SUITE: unpacks CRIU and its libraries in ROOT. It runs on the host's own files.
set -eu
root=$1
set -- "$2" "$root"
if [ -s /run/build/host/sources.list ]; then
    set -- "$@" /run/build/host/sources.list
fi

mmdebstrap --mode=root --variant=extract --include=criu --format=directory \
    --keyring=/run/build/in/keyring.gpg --skip=check/qemu,check/signed-by \
    --aptopt='#include "/run/build/host/apt.conf";' \
    --aptopt='Acquire::Retries::Delay "false";' \
    "$@"

# Nothing of the host stays.
cd "$root"
test -x usr/sbin/criu
rm -rf dev etc var usr/share
