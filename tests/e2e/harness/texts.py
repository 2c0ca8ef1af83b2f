"""Texts that desktop drivers get wrong."""

import random


def cjk(count: int, start: int = 0) -> str:
    return "".join(chr(0x4E00 + start + i) for i in range(count))


TEXTS = {
    "more characters than spare keys": cjk(300),
    "case and accents": "ÀÉÑÜ Spaß Čecha",
    "beyond the BMP": "a😀👩\u200d💻b",
    "printable ASCII": "".join(map(chr, range(126, 31, -1))),  # editors copy a leading space
    "shell words": "--help\n-1\t$(id) 'q'",
    "JSON": "[1,2]",
}

SCRIPTS = {
    "Latin-1": (0xC0, 0xFF),
    "Latin Extended": (0x100, 0x17F),
    "Greek": (0x3B1, 0x3C9),
    "Cyrillic": (0x410, 0x44F),
    "Hebrew": (0x5D0, 0x5EA),
    "Arabic": (0x627, 0x63A),
    "Devanagari": (0x905, 0x939),
    "Thai": (0xE01, 0xE2E),
    "Vietnamese": (0x1EA0, 0x1EF9),
    "kana": (0x3041, 0x3096),
    "Chinese": (0x4E00, 0x9FA5),
    "Hangul": (0xAC00, 0xD7A3),
    "emoji": (0x1F600, 0x1F64F),
    "rare Chinese": (0x20000, 0x2A6D6),
}
ASCII = (0x20, 0x7E)


def random_text(dice: random.Random, length: int, ranges) -> str:
    """Words from those ranges of code points. A letter often comes twice."""
    text = ""
    while len(text) < length:
        first, last = dice.choice(ranges)
        for _ in range(dice.randint(1, 8)):
            text += chr(dice.randint(first, last)) * dice.choice([1, 1, 1, 2])
    return text[:length]
