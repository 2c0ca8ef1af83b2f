#!/bin/sh
# venv.sh FOLDER REQUIREMENTS: makes an app's Python environment from the downloaded packages.
set -eu
mkdir -p "$1"
cd "$1"
python3 -m venv --clear --without-pip .venv
python3 -m pip --python .venv/bin/python install --disable-pip-version-check --no-cache-dir \
    --prefer-binary --use-pep517 --no-index --find-links /run/build/downloads/python/packages \
    --requirement "$2"
