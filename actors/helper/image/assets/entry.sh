#!/bin/sh
# entry.sh check|read|write FILE: finds a desktop entry where a launcher would.
set -eu
for folder in /usr/local/share/applications /usr/share/applications; do
    [ -f "$folder/$2" ] || continue
    case $1 in
    read) cat "$folder/$2" ;;
    write) cat > "$folder/$2" ;;
    esac
    exit 0
done

added=$(find /usr/local/share/applications /usr/share/applications -maxdepth 1 -name '*.desktop' \
    2> /dev/null | grep -vxFf /usr/share/carrel/base-entries | sed 's|.*/||; s|\.desktop$||' |
    sort -u | paste -sd , | sed 's/,/, /g')
printf 'E: the install has no desktop entry %s. The entries that it added are: %s\n' \
    "$2" "${added:-none}" >&2
exit 1
