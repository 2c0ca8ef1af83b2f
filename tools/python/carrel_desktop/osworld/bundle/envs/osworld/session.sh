#!/bin/sh
set -eu
cd
mkdir -p Desktop Documents Downloads Music Pictures Videos
touch .Xauthority # pyautogui fails without it
