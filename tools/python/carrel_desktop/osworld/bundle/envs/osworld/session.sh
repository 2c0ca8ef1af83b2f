#!/bin/sh
set -eu
cd
mkdir -p Desktop Documents Downloads Music Pictures Videos

# Unless this has an entry, even one that fits nothing, pyautogui spoils each command's output.
printf '\001\000\000\004none\000\0010\000\004none\000\000' >.Xauthority
