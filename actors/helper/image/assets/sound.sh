#!/bin/sh
# Sets up one silent device, at half volume. Its server is started by the first program that asks.
set -eu
mkdir -p /etc/pulse/client.conf.d /etc/pulse/daemon.conf.d /usr/local/libexec

# Without the mark of the app that asked, the server does not count as that app still running.
cat > /usr/local/libexec/carrel-sound <<'END'
#!/bin/sh
unset CARREL_PROGRAM
PULSE_STATE_PATH=/run/user/1000/pulse exec pulseaudio "$@"
END
chmod 755 /usr/local/libexec/carrel-sound

cat > /etc/pulse/client.conf.d/carrel.conf <<'END'
autospawn = yes
daemon-binary = /usr/local/libexec/carrel-sound
cookie-file = /run/user/1000/pulse-cookie
END

# The server stays, since it holds the volume.
cat > /etc/pulse/daemon.conf.d/carrel.conf <<'END'
default-script-file = /etc/pulse/carrel.pa
exit-idle-time = -1
high-priority = no
realtime-scheduling = no
END

# With rewinds, a sound would wait for up to two seconds before it began.
cat > /etc/pulse/carrel.pa <<'END'
load-module module-null-sink sink_name=speakers norewinds=1 sink_properties=device.description=Speakers
set-sink-volume speakers 32768
load-module module-suspend-on-idle timeout=1
load-module module-native-protocol-unix auth-cookie-enabled=0
END

printf 'pcm.!default { type pulse }\nctl.!default { type pulse }\n' > /etc/asound.conf
