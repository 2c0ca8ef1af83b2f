#!/bin/sh
set -eu

# Tasks and agents run `python -c "import pyautogui"`.
echo "$PWD"/.venv/lib/python3.*/site-packages >/usr/lib/python3/dist-packages/osworld.pth

# Chromium stands in for Chrome. Tasks know its command, its profile and, for pkill, its process.
mv /usr/lib/chromium/chromium /usr/lib/chromium/chrome
cat >/usr/bin/google-chrome <<'SCRIPT'
#!/bin/sh
exec /usr/lib/chromium/chrome --no-sandbox --test-type --no-first-run --no-default-browser-check \
    --password-store=basic --force-renderer-accessibility --start-maximized \
    --user-data-dir="$HOME/.config/google-chrome" "$@"
SCRIPT
chmod 755 /usr/bin/google-chrome
ln -sf google-chrome /usr/bin/chromium
