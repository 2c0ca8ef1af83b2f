#!/bin/sh
# portable.sh FILE FOLDER [PROGRAM ENTRY]: unpacks an AppImage into the folder, or a tarball that has
# that program and is to have that entry. The installed desktop entry is named after the folder.
set -eu
file=$(realpath "$1")
folder=$2
name=${folder##*/}.desktop
entries=/usr/local/share/applications
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    printf 'E: %s\n' "$*" >&2
    exit 1
}

# Joins the first lines of its input with commas.
some() {
    sort | head -n 12 | paste -sd , | sed 's/,/, /g' | grep . || echo none
}

# bytes FILE OFFSET SIZE: in hexadecimal digits.
bytes() {
    od -An -v -tx1 -j "$2" -N "$3" "$1" 2> /dev/null | tr -d ' \n'
}

# number FILE OFFSET SIZE
number() {
    od -An -tu"$3" -j "$2" -N "$3" "$1" 2> /dev/null | tr -d ' ' | grep . || echo 0
}

is_elf() {
    [ "$(bytes "$1" 0 4)" = 7f454c46 ]
}

# check_architecture FILE WHAT
check_architecture() {
    is_elf "$1" || return 0
    case $(number "$1" 18 2) in
    3) found=i386 ;;
    40) found=armhf ;;
    62) found=amd64 ;;
    183) found=arm64 ;;
    *) found=unknown ;;
    esac
    own=$(dpkg --print-architecture)
    [ "$found" = "$own" ] || fail "the architecture of $2 is $found, but this host runs $own"
}

# Reads a listing in the form of `ls -l`.
refuse_special() {
    special=$(grep -m 1 '^[bcps]' "$1" | sed -E 's/^.* [0-9]{2}:[0-9]{2} //')
    [ -z "$special" ] || fail "it holds a special file (a device, pipe or socket): $special"
}

lies_inside() {
    case $(realpath -m -- "$1")/ in
    "$folder"/*) ;;
    *) return 1 ;;
    esac
}

is_program() {
    [ -f "$1" ] && [ -x "$1" ] && lies_inside "$1"
}

refuse_links_out() {
    # shellcheck disable=SC2016 # the inner shell expands them
    link=$(find "$folder" -type l -exec sh -c '
        for link; do
            case $(realpath -m -- "$link")/ in
            "$0"/*) ;;
            *) printf "%s -> %s\n" "${link#"$0"/}" "$(readlink "$link")" ;;
            esac
        done' "$folder" {} + | head -n 1)
    [ -z "$link" ] || fail "it holds a link that leads out of it: $link"
}

# apt reads each of these by the file's ending, where tar would need a program that may be absent.
decompress() {
    case $(bytes "$file" 0 4) in
    1f8b*) ending=gz ;;
    425a68*) ending=bz2 ;;
    fd377a58) ending=xz ;;
    28b52ffd) ending=zst ;;
    *) ending=tar ;;
    esac
    ln -s "$file" "$work/packed.$ending"
    /usr/lib/apt/apt-helper cat-file "$work/packed.$ending"
}

# tar writes nothing through a link that leads out, and a layer that fails is thrown away.
unpack_tarball() {
    failed=
    decompress 2> "$work/errors" | tar -xvv -C "$folder" --no-same-owner --no-same-permissions \
        > "$work/listing" 2>> "$work/errors" || failed=yes
    refuse_special "$work/listing"
    grep -q 'Removing leading .* from hard link targets' "$work/errors" &&
        fail "it holds a hard link that leads out of it: $(grep '^h' "$work/listing" |
            sed -E 's/^.* [0-9]{2}:[0-9]{2} //; s/ link to .*//' | some)"
    refuse_links_out
    [ -z "$failed" ] ||
        fail "it cannot be unpacked as a tar archive: $(head -n 2 "$work/errors" | paste -sd ' ')"
    [ -s "$work/listing" ] || fail 'it is not a tar archive, or an empty one'
}

# The file system begins where the runtime's section headers end. Any other kind is left to the
# runtime, which runs as a package's scripts do: as root, with no network.
unpack_appimage() {
    check_architecture "$file" 'the AppImage'
    offset=0
    if is_elf "$file"; then
        offset=$(($(number "$file" 40 8) + $(number "$file" 58 2) * $(number "$file" 60 2)))
    fi
    if [ "$(bytes "$file" "$offset" 4)" = 68737173 ]; then
        unsquashfs -lln -d '' -o "$offset" "$file" > "$work/listing" 2> "$work/errors" || :
        refuse_special "$work/listing"
        unsquashfs -q -n -no-xattrs -d "$root" -o "$offset" "$file" > "$work/errors" 2>&1 ||
            fail "its file system cannot be unpacked: $(grep . "$work/errors" | head -n 1)"
        return
    fi
    if [ "$(bytes "$file" 8 3)" != 414902 ] && ! grep -qa appimage-extract "$file"; then
        fail 'it is not an AppImage of type 2'
    fi
    install -m 755 "$file" "$folder/runtime"
    env -C "$folder" ./runtime --appimage-extract > /dev/null 2> "$work/errors" ||
        fail "it has no squashfs, and its --appimage-extract failed: $(tail -n 1 "$work/errors")"
    rm "$folder/runtime"
    [ -d "$root" ] || fail 'it has no squashfs, and its --appimage-extract left no squashfs-root'
    find "$folder" -printf '%M 00:00 %P\n' > "$work/listing"
    refuse_special "$work/listing"
}

# Each command runs AppRun in place of its program, which may follow `env` and its operands.
write_appimage_entry() {
    word='("([^"\\]|\\.)*"|[^[:space:]"])+'
    operand="(-[uC][[:space:]]+$word|-$word|\"[^\"=]+=([^\"\\\\]|\\\\.)*\"|[^[:space:]\"=]+=($word)?)"
    prefix="(([^[:space:]]*/)?env[[:space:]]+(${operand}[[:space:]]+)*)?"
    # The runtime would have set APPDIR, and some scripts guess it wrongly.
    variable=
    ! grep -qs APPDIR "$root/AppRun" || variable="env APPDIR=$root "
    icon=$(sed -n 's/\r$//; s/^Icon *= *\([A-Za-z0-9._+-]*\)$/\1/p' "$root/$name" | head -n 1)
    for ending in svg png xpm; do
        [ ! -f "$root/$icon.$ending" ] || icon=$root/$icon.$ending
    done
    sed -E -e 's/\r$//' -e '/^(TryExec|DBusActivatable) *=/d' \
        -e "s#^Exec *= *$prefix$word#Exec=\\1$variable$root/AppRun#" \
        -e "${icon:+0,/^Icon *=.*/s##Icon=$icon#}" "$root/$name"
}

[ ! -e "$folder" ] || fail "another app is in $folder already"
mkdir -p "$folder" $entries
if [ $# -gt 2 ]; then
    unpack_tarball
    is_program "$folder/$3" || fail "it has no executable $3. Its programs are: $(
        find "$folder" -type f -perm -u+x ! -name '*.so' ! -name '*.so.*' -printf '%P\n' | some)"
    check_architecture "$folder/$3" "$3"
    cat "$4" > "$work/entry"
else
    root=$folder/squashfs-root
    unpack_appimage
    if [ ! -f "$root/$name" ] || ! lies_inside "$root/$name"; then
        fail "it has no desktop entry $name. The entries at its top are: $(
            find "$root/" -maxdepth 1 -name '*.desktop' -xtype f -printf '%f\n' |
                sed 's/\.desktop$//' | some)"
    fi
    is_program "$root/AppRun" || fail 'it has no executable AppRun of its own'
    check_architecture "$root/AppRun" AppRun
    write_appimage_entry > "$work/entry"
fi
chown -Rh 0:0 "$folder"
chmod -R a+rX,go-w,ug-s "$folder"
install -m 644 "$work/entry" "$entries/$name"
! command -v update-desktop-database > /dev/null || update-desktop-database -q $entries
