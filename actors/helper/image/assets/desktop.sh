#!/bin/sh
# Makes a release with the desktop's packages into a base.
set -eu

# Some container images already have a user with this id.
sed -i '/^[^:]*:[^:]*:1000:/d' /etc/passwd /etc/group
echo 'user:x:1000:1000:User:/home/user:/bin/bash' >> /etc/passwd
echo 'user:x:1000:' >> /etc/group
echo 'user:*:19000:0:99999:7:::' >> /etc/shadow
install -d -o 1000 -g 1000 /home/user
mkdir -p /opt/carrel /opt/agentenv/apps /usr/share/carrel /usr/share/applications

# The same in every computer, since apps write these into the files that a bundle saves.
echo 0123456789abcdef0123456789abcdef > /etc/machine-id
ln -sf /etc/machine-id /var/lib/dbus/machine-id
echo carrel > /etc/hostname
printf '127.0.0.1 localhost carrel\n::1 localhost\n' > /etc/hosts
# The resolver of the outbound network. With no network, a look-up fails at once.
echo 'nameserver 10.0.2.3' > /etc/resolv.conf

# The root is read-only in a computer.
rm -rf /var/tmp
ln -s /tmp /var/tmp

# On a desktop that it does not know, xdg-open guesses a type from the content alone, and waits for
# the app to end.
cat > /usr/local/bin/xdg-open <<'END'
#!/bin/sh
case ${1--} in
-*) exec /usr/bin/xdg-open "$@" ;;
esac
exec gio open "$@"
END
chmod 755 /usr/local/bin/xdg-open

# No package may start a service while it is installed.
printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d

find /usr/share/applications -name '*.desktop' > /usr/share/carrel/base-entries
find /run/build/scratch/lists -maxdepth 1 -type f -exec cp -pu -t /var/lib/apt/lists {} +

# This renews a stale font cache as fc-cache would, without its two seconds of sleep.
fc-list > /dev/null
