#!/bin/sh
# app.sh NAME: makes an app's folder.
set -eu
folder=/opt/agentenv/apps/$1
mkdir -p "$folder"
cp -R /run/build/in/files/. "$folder"
rm -rf "$folder/.agentenv"
ln -s "/run/agentenv/state/$1" "$folder/.agentenv"
