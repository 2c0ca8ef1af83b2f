#!/bin/sh
# After an install: makes well-known apps fit for a computer whose home is always new.
set -eu

if [ -d /etc/chromium.d ]; then
    # Its own sandbox needs user namespaces; --test-type hides the warning about going without.
    cat > /etc/chromium.d/carrel <<'END'
CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox --test-type --no-first-run --no-default-browser-check"
CHROMIUM_FLAGS="$CHROMIUM_FLAGS --password-store=basic --hide-crash-restore-bubble"
CHROMIUM_FLAGS="$CHROMIUM_FLAGS --force-renderer-accessibility --enable-unsafe-swiftshader"
export CHROMIUM_FLAGS
END
fi

for firefox in /usr/lib/firefox*/browser; do
    [ -d "$firefox" ] || continue
    mkdir -p "$firefox/defaults/preferences"
    ln -sf /opt/carrel/share/firefox/carrel.js "$firefox/defaults/preferences"
done

# Swing's bridge to AT-SPI is on no class path, and a Java that is told of it but cannot find it opens
# no window. So both are said in one place, and not in accessibility.properties. The real program
# finds its home from lib/ as it does from bin/.
for java in /usr/lib/jvm/java-*-openjdk-*; do
    if [ -L "$java" ] || [ ! -e "$java/lib/libatk-wrapper.so" ]; then
        continue
    fi
    dpkg-divert --quiet --local --rename --divert "$java/lib/java" "$java/bin/java"
    cat > "$java/bin/java" <<END
#!/bin/sh
exec $java/lib/java -Xbootclasspath/a:/usr/share/java/java-atk-wrapper.jar \\
    -Djavax.accessibility.assistive_technologies=org.GNOME.Accessibility.AtkWrapper "\$@"
END
    chmod 755 "$java/bin/java"
done

registry=/usr/lib/libreoffice/share/registry
if [ -d $registry ]; then
    version=$(dpkg-query --show libreoffice-common | sed -E 's/^[^:]*:([0-9]+\.[0-9]+).*/\1/')
    # No tip, no news of this version, and no recovery of what was open when a home was saved.
    cat > $registry/carrel.xcd <<END
<?xml version="1.0"?>
<oor:data xmlns:oor="http://openoffice.org/2001/registry">
  <dependency file="main"/>
  <oor:component-data oor:name="Common" oor:package="org.openoffice.Office">
    <node oor:name="Misc">
      <prop oor:name="ShowTipOfTheDay"><value>false</value></prop>
      <prop oor:name="FirstRun"><value>false</value></prop>
    </node>
  </oor:component-data>
  <oor:component-data oor:name="Recovery" oor:package="org.openoffice.Office">
    <node oor:name="RecoveryInfo"><prop oor:name="Enabled"><value>false</value></prop></node>
  </oor:component-data>
  <oor:component-data oor:name="Setup" oor:package="org.openoffice">
    <node oor:name="Product">
      <prop oor:name="ooSetupLastVersion"><value>$version</value></prop>
    </node>
  </oor:component-data>
</oor:data>
END
fi

# With a stale font cache, every program in every computer would scan the fonts again.
fc-list > /dev/null
