"""A secret reaches the app exactly, and nothing else."""

import base64
import gzip
import hashlib
import io
import json
import os
import signal
import tarfile
import zipfile
from urllib.parse import quote, quote_plus

import pytest
from harness import Operator, ToolError, apps, failed_start, made_bundles, wait_until
from harness.tasks import (
    ADD_MILK,
    LIST,
    REST,
    SAVE,
    Capture,
    adding,
    editor,
    grade,
    has,
    put,
    refusal,
    task,
)

SECRET = 'pä/ss "wö&rd" 😀?>~9'
TYPE = {"action": "type_secret", "secret": "site"}
ACT, EXPORT = "act_on_build_computer", "export_build_environment"


def spellings(text):
    raw = text.encode()
    yield from (raw, raw.hex().encode(), raw.hex().upper().encode())
    yield from (text.encode("utf-16-le"), text.encode("utf-16-be"))
    yield from (quote(text).encode(), quote_plus(text).encode())
    yield from (json.dumps(text, ensure_ascii=only)[1:-1].encode() for only in (True, False))
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield from (encode(b"x" * before + raw + b"yz") for before in range(3))


def assert_clean(content: bytes, text=SECRET):
    middles = [each[4:-8] for each in spellings(text)]
    assert [middle for middle in middles if middle in content] == []


def assert_clean_folder(folder, text=SECRET):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    for path in files:
        assert_clean(path.read_bytes(), text)


@pytest.fixture
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("config") / "rea/build-secrets"
    folder.mkdir(parents=True)
    (folder / "site").write_text(SECRET + "\n")
    (folder / "site").chmod(0o600)
    return folder


@pytest.fixture
def server(forking, store):
    return forking(env={"XDG_CONFIG_HOME": store.parent.parent})


def type_and_hide(server, tmp_path):
    computer = server.start(
        editor(tmp_path / "in", add_milk=ADD_MILK), task="add-milk", record=True
    )
    said = [computer.batch(TYPE, {"action": "type", "text": "\n"}, SAVE)]
    copy = {"direction": "out", "computer_path": LIST, "host_path": str(tmp_path / "list")}
    computer.call("copy_build_computer_files", **copy)
    assert (tmp_path / "list").read_text().splitlines()[0] == SECRET

    os.kill(computer.pid_of("carrel-actor"), signal.SIGKILL)
    wait_until(lambda: computer.status()["restarts"] == 1)
    assert computer.read(LIST).splitlines()[0] == "<secret:site>"
    said += [computer.inspect("elements"), grade(computer), computer.act("type", text=SECRET)]
    for spelling in spellings(SECRET):
        if spelling.isascii() and b"\0" not in spelling:
            said.append(computer.run("echo", spelling.decode()))
            assert "<secret:site>" in said[-1]["stdout"]
    assert "<secret:site>" in refusal(computer, "run_on_build_computer", argv=[SECRET])
    log = computer.log()
    assert log[0]["arguments"] == {"secret": "site"}
    assert_clean(json.dumps([[each.raw for each in said], log], ensure_ascii=False).encode())
    with tarfile.open(computer.close()["evidence"]) as archive:
        archive.extractall(tmp_path / "evidence")
    assert_clean_folder(tmp_path / "evidence")
    assert_clean(server.stderr().encode())


def test_it_is_typed_exactly_and_shown_nowhere(server, tmp_path):
    type_and_hide(server, tmp_path)


@pytest.mark.slow
@pytest.mark.xdist_group("docker")
def test_and_on_docker(servers, docker_env, store, tmp_path):
    type_and_hide(servers(env={**docker_env, "XDG_CONFIG_HOME": store.parent.parent}), tmp_path)


def test_copies_hide_it_too(server, tmp_path):
    source = editor(tmp_path)
    original, other = server.start(source), server.start(source)
    original.batch(TYPE, SAVE)
    kept = original.call("snapshot_build_computer")["snapshot_id"]
    other.act("reset", to=kept)
    for computer in (server.start({"kind": "snapshot", "snapshot_id": kept}), other):
        assert computer.read(LIST).startswith("<secret:site>apples")


def test_a_secret_that_is_not_fit_is_refused_and_nothing_is_typed(server, store, tmp_path):
    computer = server.start(editor(tmp_path))
    (store / "link").symlink_to("site")
    os.mkfifo(store / "pipe", 0o600)
    wrong = {
        "short": b"1234567",
        "lines": b"first line\nsecond",
        "latin": b"p\xe4ssword!",
        "open": b"readable by all",
    }
    for handle, content in wrong.items():
        (store / handle).write_bytes(content)
        (store / handle).chmod(0o644 if handle == "open" else 0o600)
    causes = {
        "missing": "There is no secret",
        "link": "no link",
        "pipe": "regular file",
        "../site": "handle",
    }
    causes |= {"short": "8 to 1024", "lines": "one line", "latin": "UTF-8", "open": "chmod 600"}
    for handle, cause in causes.items():
        assert cause in refusal(computer, ACT, action="type_secret", secret=handle)
    assert "screenshot" in refusal(computer, ACT, **TYPE, screenshot=True)
    assert not computer.titles()[0].startswith("*")


def test_a_bundles_setup_gets_only_the_secrets_that_the_start_names(server, tmp_path):
    source = editor(tmp_path, greedy={**ADD_MILK, "setup": [TYPE, SAVE]})
    assert "source.settings" in failed_start(server, source, task="greedy").message
    allowed = server.start({**source, "settings": {"REA_ANY": "site"}}, task="greedy")
    assert allowed.read(LIST).startswith("<secret:site>")


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("first", "nothing")
        archive.writestr("content.xml", content)
    return packed.getvalue()


@pytest.mark.slow
def test_an_export_that_holds_one_is_refused(server, store, tmp_path):
    computer = server.start(editor(tmp_path / "in"))
    raw = SECRET.encode()
    hidden = [
        *spellings(SECRET),
        gzip.compress(raw),
        zipped(b" " * 70_000 + raw),
        zipped(gzip.compress(raw)),
    ]
    hidden.append(zipped(raw.replace(b"&", b"&amp;").replace(b">", b"&gt;")))
    export = {
        "tasks": [{"task": task(has("milk"), name="milk")}],
        "directory": str(tmp_path / "out"),
    }
    for number, content in enumerate([*hidden, None]):
        computer.run("rm", "-rf", "files")
        (tmp_path / str(number)).write_bytes(content or b"")
        copy = {
            "host_path": str(tmp_path / str(number)),
            "computer_path": "files/" + ("held" if content else raw.hex()),
        }
        computer.call("copy_build_computer_files", direction="in", **copy)
        capture = Capture(computer)
        capture.mark("seed")
        put(computer, LIST, "milk\n")
        capture.mark("end")
        capture.stop()
        print(content)
        message = refusal(computer, EXPORT, **export)
        assert f"{'files/held' if content else 'name'} holds the secret site" in message
        assert_clean(message.encode())
        put(computer, LIST, "apples\n")
    assert not (tmp_path / "out").exists()
    assert [path.name for path in store.iterdir()] == ["site"]


# Its cookie is kept in a file, as a desktop client keeps a token.
SITE = """
import hashlib, http.server, os, pathlib, urllib.parse
TOKEN = pathlib.Path.home() / ".config/site/token"
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        field = "name=note" if TOKEN.exists() else "type=password name=password"
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        title = "Notes" if TOKEN.exists() else "Sign in"
        page = f"<meta charset=utf-8><title>{title}</title><form method=post>"
        self.wfile.write(f"{page}<input autofocus {field}>".encode())
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = dict(urllib.parse.parse_qsl(body.decode()))
        if hashlib.sha256(form.get("password", "").encode()).hexdigest() == "DIGEST":
            TOKEN.parent.mkdir(parents=True, exist_ok=True)
            TOKEN.write_text(os.urandom(16).hex())
        elif TOKEN.exists():
            with open(pathlib.Path.home() / "notes.txt", "a") as notes:
                print(form["note"], file=notes)
        self.do_GET()
http.server.ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
"""


def await_title(computer, title):
    wait_until(lambda: any(title in each for each in computer.titles()), title)
    computer.act("wait", ms=0, settle=True, settle_ms=30000)


def site_bundle(folder):
    flags = "--no-sandbox --test-type --user-data-dir=/tmp/profile --password-store=basic"
    wait = "until bash -c ': </dev/tcp/127.0.0.1/8000'; do :; done"
    browser = made_bundles.app(
        [
            "sh",
            "-c",
            f"{wait}; exec chromium {flags} --incognito --app=http://127.0.0.1:8000",
        ],
        packages=["chromium", "python3"],
        window="Chromium",
        seed={"notes.txt": "first\n"},
        paths=["notes.txt"],
        install={"services": [{"name": "site", "command": "python3 site_server.py"}]},
    )
    browser["site_server.py"] = SITE.replace("DIGEST", hashlib.sha256(SECRET.encode()).hexdigest())
    return apps.bundle(made_bundles.write(folder, site=browser))


@pytest.mark.slow
def test_a_sign_in_to_a_site_is_withheld_and_given_back(server, store, tmp_path):
    computer = server.start(site_bundle(tmp_path / "in"))
    await_title(computer, "Sign in")
    capture = Capture(computer)
    capture.mark("pre-sign-in")
    computer.batch(TYPE, {"action": "key", "keys": "Enter"})
    await_title(computer, "Notes")
    capture.mark("post-sign-in")
    capture.mark("seed")
    token = computer.read(".config/site/token")
    capture.do([{"action": "type", "text": "second\n"}], "end")
    note = {**capture.stop()["draft"]["task"], "name": "note", "prompt": "Add a note."}
    exported = capture.export(tmp_path / "out", note)
    for text in (SECRET, token):
        assert_clean_folder(tmp_path / "out", text)
    settings = {row["variable"]: row["handle"] for row in exported["withheld_files"]}
    assert settings["REA_SITE_CONFIG_SITE_TOKEN"] == "rea-site-config-site-token"

    episode = server.start({**apps.bundle(tmp_path / "out"), "settings": settings}, task="note")
    await_title(episode, "Notes")
    episode.act("type", text="second\n")
    assert grade(episode)["reward"] == 1


TOKEN = ".config/notes/token"


def sign_in(server, **options):
    computer = server.start(apps.MOUSEPAD, **options)
    put(computer, LIST, "apples\n")
    capture = Capture(computer, arguments=[f"/home/user/{LIST}"])
    capture.mark("pre-sign-in")
    put(computer, TOKEN, "the token of a session\n")
    capture.mark("post-sign-in")
    capture.mark("seed")
    capture.do(adding("milk\n"), "end")
    capture.stop()
    return capture


MILK = task(has("milk"), REST, name="milk")


def give_back(server, store, tmp_path):
    out = tmp_path / "out"
    (store / "rea-mousepad-config-notes-token").write_text("taken")
    exported = sign_in(server).export(out, MILK)
    assert "On agentenv the app starts without its secret_files." in exported["limitations"]
    (row,) = exported["withheld_files"]
    variable, handle = "REA_MOUSEPAD_CONFIG_NOTES_TOKEN", "rea-mousepad-config-notes-token-2"
    assert row == {"file": TOKEN, "variable": variable, "handle": handle}
    assert (store / handle).stat().st_mode & 0o777 == 0o600
    assert_clean_folder(out, "the token of a session")

    assert variable in failed_start(server, apps.bundle(out)).message
    assert (
        "base64"
        in failed_start(server, {**apps.bundle(out), "settings": {variable: "site"}}).message
    )
    computer = server.start({**apps.bundle(out), "settings": {variable: handle}})
    for reset in ({}, {"to": "start"}, None):
        assert computer.read(TOKEN) == f"<secret:{handle}>\n"
        assert computer.run("stat", "-c", "%a %s", TOKEN)["stdout"] == "600 23\n"
        if reset is not None:
            computer.run("rm", TOKEN)
            computer.act("reset", **reset)
    computer.call("save_build_computer", path=str(tmp_path / "saved"))
    assert_clean_folder(tmp_path / "saved", "the token of a session")
    return out, f"{variable}={handle}"


def test_a_withheld_file_becomes_a_secret_that_a_start_gives_back(server, store, tmp_path):
    give_back(server, store, tmp_path)


@pytest.mark.slow
def test_a_bundle_with_one_is_proved(server, store, tmp_path):
    out, settings = give_back(server, store, tmp_path)
    Operator(server)("prove", out, "--runs=1", status=2)
    Operator(server)("prove", out, "--runs=1", "--settings", settings)


@pytest.mark.slow
@pytest.mark.xdist_group("docker")
def test_a_file_is_given_back_on_docker(servers, docker_env, store, tmp_path):
    give_back(servers(env={**docker_env, "XDG_CONFIG_HOME": store.parent.parent}), store, tmp_path)


def test_a_sign_in_is_seeded_only_with_consent(server, tmp_path):
    capture, out = sign_in(server), tmp_path / "out"
    consent = {"subject": "the notes' account", "words": "Yes, seed it."}
    capture.computer.call("record_build_consent", kind="licence", **consent)
    with pytest.raises(ToolError, match="record_build_consent"):
        capture.export(out, MILK, seed_sign_in=True)
    noted = capture.computer.call("record_build_consent", kind="seed_sign_in", **consent)
    assert (noted["consents"], noted["consent"]["source"]) == (2, "relayed")
    exported = capture.export(out, MILK, seed_sign_in=True)
    assert (exported["consented_files"], exported["withheld_files"]) == ([TOKEN], [])
    assert (out / "envs/mousepad/seed" / TOKEN).exists()
    assert json.loads((out / "consent.json").read_text())["consents"][1] == noted["consent"]
