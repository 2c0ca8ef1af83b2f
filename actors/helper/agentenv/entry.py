"""entry.py check|electron FILE: runs while agentenv builds an image, where carrel is absent.

It fails unless that desktop entry is installed. `electron` also puts --no-sandbox after the
entry's program, by the rules of image/electron.c.
"""

import os
import re
import sys
from pathlib import Path

FLAG = "--no-sandbox"
UNESCAPED = {"s": " ", "n": "\n", "t": "\t", "r": "\r", "\\": "\\"}
ESCAPED = str.maketrans({"\n": r"\n", "\t": r"\t", "\r": r"\r", "\\": r"\\"})
QUOTED = r'"(?:\\["`$\\]|\\(?!["`$\\])|[^"\\])*"'
WORD = re.compile(rf'(?:{QUOTED}|[^ \t"])+')


class Problem(Exception):
    pass


def split(value: str) -> list[str]:
    def unquote(match: re.Match[str]) -> str:
        return re.sub(r'\\(["`$\\])', r"\1", match[0][1:-1])

    plain = re.sub(r"\\([sntr\\])", lambda match: UNESCAPED[match[1]], value)
    if WORD.sub("", plain).strip(" \t"):
        raise Problem("its Exec line has an unterminated quote")
    return [re.sub(QUOTED, unquote, word) for word in WORD.findall(plain)]


def quote(word: str) -> str:
    if not word or re.search(r"""[ \t\n\r"'\\><~|&;$*?#()`]""", word):
        word = '"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"'
    return word.translate(ESCAPED)


def find_program(words: list[str]) -> int:
    """Its index, past `env` with its options and assignments."""

    def has(index: int, pattern: str) -> bool:
        return index < len(words) and re.fullmatch(pattern, words[index], re.DOTALL) is not None

    if not has(0, "(.*/)?env"):
        return 0
    at = 1
    while has(at, "-i+|--ignore-environment|(-i*[Cu]|--chdir|--unset).*"):
        at += 2 if has(at, "-i*[Cu]|--chdir|--unset") else 1
    at += has(at, "--")
    at += has(at, "-")
    while has(at, ".*=.*"):
        at += 1
    return at


def find_command(text: str) -> re.Match[str]:
    """The last Exec of the main group."""
    found, in_main = None, False
    for match in re.finditer(
        r"^[ \t\r]*(?:(\[.*)|Exec[ \t]*=[ \t]*([^\r\n]*))", text, re.MULTILINE
    ):
        if match[1]:
            in_main = match[1].startswith("[Desktop Entry]")
        elif in_main:
            found = match
    if not found:
        raise Problem("it has no Exec line")
    return found


def rewrite(text: str) -> str:
    command = find_command(text)
    words = split(command[2])
    program = find_program(words)
    if program >= len(words):
        raise Problem("its Exec line names no program")
    if FLAG in words:
        return text
    words.insert(program + 1, FLAG)
    return text[: command.start(2)] + " ".join(map(quote, words)) + text[command.end(2) :]


def find_entry(name: str) -> Path:
    roots = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    entries = [path for root in roots.split(":") for path in Path(root).glob("applications/*")]
    for path in entries:
        if path.name == name and path.is_file():
            return path
    present = sorted({path.stem for path in entries if path.suffix == ".desktop"})
    raise Problem(f"the install has no such desktop entry. The image has: {', '.join(present)}")


def main(mode: str, name: str) -> None:
    try:
        path = find_entry(name)
        if mode == "electron":
            path.write_bytes(rewrite(path.read_bytes().decode()).encode())
    except UnicodeDecodeError:
        sys.exit(f"{name}: it is not UTF-8 text")
    except Problem as problem:
        sys.exit(f"{name}: {problem}")


if __name__ == "__main__":
    main(*sys.argv[1:])
