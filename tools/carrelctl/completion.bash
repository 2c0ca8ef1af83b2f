#!/usr/bin/env bash
# Completion for carrelctl. It reads the commands, their operands and their options from --help.

# Prints the first word of each entry under that heading of a help text.
_carrelctl_entries() {
    sed -n "/^$1:/,/^\$/s/^  \([a-z][a-z_-]*\).*/\1/p" <<<"$2"
}

# Sets `position` to the number of operands before the cursor, or to -1 in an option's value.
_carrelctl_count() {
    local help=$1 i word
    position=0
    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word != -* ]]; then
            position=$((position + 1))
        elif [[ $word == --?* && $help == *" $word "[A-Z]* ]]; then
            [ "${COMP_WORDS[i + 1]}" != = ] || i=$((i + 1))
            i=$((i + 1))
            [ "$i" -lt "$COMP_CWORD" ] || position=-1
        fi
    done
}

# Prints the name of the operand at that position, as the usage line has it.
_carrelctl_operand() {
    local usage=${1%%$'\n'*} names
    usage=${usage#*'[OPTION...]'}
    read -ra names <<<"${usage//[][]/}"
    [[ $2 -ge 0 ]] || return 0
    if [[ ${names[0]:-} == *... ]]; then
        echo "${names[0]%...}"
    else
        echo "${names[$2]:-}"
    fi
}

_carrelctl() {
    local program=${1/#\~/$HOME} current=${COMP_WORDS[COMP_CWORD]} help position operand words=
    COMPREPLY=()
    if [[ $COMP_CWORD -eq 1 || $COMP_CWORD -eq 2 && ${COMP_WORDS[1]} == help ]]; then
        words="$(_carrelctl_entries Commands "$("$program" --help)") --help --version"
    elif ! help=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null); then
        return
    elif [[ $current == -* ]]; then
        words=$(sed -n '/^Options:/,$s/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help")
    else
        _carrelctl_count "$help"
        operand=$(_carrelctl_operand "$help" "$position")
        case $operand in
        ID) words=$("$program" status --quiet 2>/dev/null | tr -cd '0-9a-f\n-') ;;
        ACTION) words=$(_carrelctl_entries Actions "$help") ;;
        *'|'*) words=${operand//|/ } ;;
        FILE | BUNDLE | SOURCE | HOME | FOLDER)
            compopt -o filenames 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -f -- "$current")
            return
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -F _carrelctl carrelctl
