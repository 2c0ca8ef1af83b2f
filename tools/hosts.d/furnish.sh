#!/bin/sh
# furnish.sh ROOT: makes a new Debian system into the machine of tools/hosts, and packs it as a disk
# in FOLDER. There the mirror's NAME has the ADDRESS.
set -eu
root=$1

chroot "$root" useradd --create-home --shell /bin/bash user
install -D -m 644 "$FOLDER/key.pub" "$root/etc/ssh/keys/user"
cd "$root"
echo 'AuthorizedKeysFile /etc/ssh/keys/%u' >etc/ssh/sshd_config.d/keys.conf
echo 'user ALL=(ALL) NOPASSWD: ALL' >etc/sudoers.d/user
echo machine >etc/hostname
echo '127.0.0.1 localhost machine' >etc/hosts
cat /etc/ssl/certs/ca-certificates.crt >etc/ssl/certs/ca-certificates.crt
rm -f usr/sbin/policy-rc.d
[ ! -e sbin/start-stop-daemon.REAL ] || mv sbin/start-stop-daemon.REAL sbin/start-stop-daemon
rm -f etc/apt/apt.conf.d/00mmdebstrap var/cache/apt/archives/*.deb

# Programs ask systemd-resolved, as on Ubuntu and Fedora. It asks a server that knows one name.
ln -sf ../run/systemd/resolve/stub-resolv.conf etc/resolv.conf
mkdir -p etc/systemd/resolved.conf.d
printf '[Resolve]\nDNS=127.0.0.2\nFallbackDNS=\n' >etc/systemd/resolved.conf.d/names.conf
cat >etc/systemd/system/names.service <<END
[Service]
ExecStart=dnsmasq -k --no-resolv --no-hosts --bind-interfaces --listen-address=127.0.0.2 --local=/#/ --host-record=$NAME,$ADDRESS
[Install]
WantedBy=multi-user.target
END
printf '[Match]\nType=ether\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\n' >etc/systemd/network/wire.network
chroot . systemctl enable names systemd-networkd systemd-resolved

# Under emulation these take minutes. The profiles are for programs that the machine does not have.
chroot . systemctl mask apt-daily.timer apt-daily-upgrade.timer ldconfig.service
find etc/apparmor.d -maxdepth 1 -type f ! -name slirp4netns -delete

cat boot/vmlinuz-* >"$FOLDER/vmlinuz"
cat boot/initrd.img-* >"$FOLDER/initrd.img"
# A bind mount shows the tree without what is mounted in it.
mount --bind . mnt
mke2fs -q -F -t ext4 -d mnt "$FOLDER/system.raw" 20G
umount mnt
