"""A computer's time zone and locale."""

import pytest
from harness import apps, failed_start
from harness.made_bundles import app, write, xterm

# The app shows, as its title, what it makes of the first second of 1970.
SHOW_DATE = ["sh", "-c", "exec xterm -T \"$(date -d @0 '+%A %H:%M')\""]


def bundle(folder, **more):
    return apps.bundle(
        write(folder, clock=app(SHOW_DATE, packages=["xterm"], window="XTerm", **more))
    )


def test_a_start_overrides_the_bundles_and_a_save_keeps_them(server, tmp_path):
    source = bundle(tmp_path / "bundle", timezone="Asia/Kolkata")
    assert server.start(source).titles() == ["Thursday 05:30"]
    computer = server.start(source, timezone="America/New_York", locale="de-DE")
    assert computer.titles() == ["Mittwoch 19:00"]
    assert computer.run("locale", "decimal_point", "charmap")["stdout"] == ",\nUTF-8\n"
    computer.call("save_build_computer", path=str(tmp_path / "saved"))
    assert server.start(apps.bundle(tmp_path / "saved")).titles() == ["Mittwoch 19:00"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"timezone": "Mars/Olympus"}, "no timezone Mars/Olympus"),
        ({"timezone": "Europe"}, "no timezone Europe"),
        ({"timezone": "../../etc/passwd"}, "must be the name of a time zone"),
        ({"locale": "de_DE.ISO-8859-1"}, "must be a language and a country"),
        pytest.param({"locale": "xx_XX"}, "a locale that glibc has", marks=pytest.mark.slow),
    ],
)
def test_an_unknown_one_is_refused_and_never_taken_for_the_default(server, options, words):
    assert words in failed_start(server, **options).message


def test_apps_must_agree(server, tmp_path):
    folder = write(tmp_path, one=xterm(timezone="UTC"), two=xterm(timezone="Asia/Tokyo"))
    assert "differ in timezone" in failed_start(server, apps.bundle(folder)).message
