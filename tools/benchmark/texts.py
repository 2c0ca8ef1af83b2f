"""Prose to fill a screen with, and to type. The same seed gives the same text."""

import random

ENGLISH = """a reader takes the desk by the window and opens the first of many books, while outside
rain falls on the square. Nobody speaks; each page turns quickly (about 12 or 40 an hour) and every
note goes into File_7, marked "Draft #3" for Monday. Who would judge such lazy, exact work? Perhaps
Alice, who keeps 95% of the keys & knows where old maps are stored! """

FOREIGN = """Élan Ärger Ñandú Über Spaß Čecha façade naïve Łódź Ørsted Ελληνικά θάλασσα Привет
Москва книга 東京 図書館 你好 世界 読書 ひらがな カタカナ 안녕하세요 도서관
😀 🚀 📚 € → ½ """


def _prose(words: str, length: int, seed: int) -> str:
    chooser = random.Random(seed)
    return " ".join(chooser.choices(words.split(), k=length))[: length - 1] + "."


def plain(length: int, seed: int) -> str:
    """One line of ASCII."""
    return _prose(ENGLISH, length, seed)


def mixed(length: int, seed: int) -> str:
    """One line in which every other word is of another script, or has accents."""
    return _prose(ENGLISH + FOREIGN * 2, length, seed)


def page(columns: int, rows: int) -> str:
    return "".join(plain(columns, row) + "\n" for row in range(rows))
