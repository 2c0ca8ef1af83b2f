"""Texts that desktop drivers get wrong."""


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
