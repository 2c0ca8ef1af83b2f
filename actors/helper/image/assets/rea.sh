#!/bin/sh
# rea.sh NODE NAME REA: installs the archives of Node.js, whose top folder is NAME, and of REA.
set -eu
mkdir -p /opt/rea/payload
tar -xf "$1" -C /opt/rea --no-same-owner
tar -xf "$3" -C /opt/rea/payload --no-same-owner
chmod -R a+rX /opt/rea
ln -sf "/opt/rea/$2/bin/node" /usr/local/bin/node

set -- /opt/rea/payload/*/scripts/rea.mjs
if [ $# -ne 1 ] || [ ! -f "$1" ]; then
    echo 'E: exactly one top folder of the archive must hold scripts/rea.mjs' >&2
    exit 1
fi
ln -s "$1" /opt/rea/rea.mjs
cat > /usr/local/bin/rea <<'END'
#!/bin/sh
exec /usr/local/bin/node /opt/rea/rea.mjs "$@"
END
chmod 755 /usr/local/bin/rea
