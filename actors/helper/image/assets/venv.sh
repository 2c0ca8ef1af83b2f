#!/bin/sh
# venv.sh FOLDER REQUIREMENTS: makes an app's Python environment from the downloaded wheels.
set -eu
cd "$1"
python3 -m venv --clear --without-pip .venv
python3 -m pip --python .venv/bin/python install --disable-pip-version-check --no-cache-dir \
    --no-index --find-links /run/build/downloads/wheels --requirement "./$2"
