#!/bin/sh
# Lets the user become root. sudo then runs a command in its own place, so signals reach that.
set -eu

cat > /etc/sudoers.d/carrel <<'END'
Defaults !fqdn, !use_pty, !pam_session, !pam_setcred, !pam_acct_mgmt, !log_allowed, !mail_badpass
Defaults env_keep += "DISPLAY"
user ALL=(ALL:ALL) NOPASSWD: ALL
END
chmod 440 /etc/sudoers.d/carrel
