"""Bundles that REA exported: they start, grade and import, and their Python never runs."""

import ast
import base64
import json
import shutil

import pytest
from harness import Operator, ToolError, agentenv, apps, failed_start, made_bundles, rea
from harness.debian import ARCHITECTURE, write_files
from harness.portable import EDITOR, editor_files, served
from harness.rea import ENV, HAS_MILK, MODULE, PROMPT, SETTING, edit, task_files
from harness.tasks import LIST, SEED, Capture, adding, grade, named

VERIFIER = "artifacts/add-milk-check/verify.py"
BASE = {"CARREL_BASE": "debian-12"}


@pytest.fixture
def ctl(servers):
    return Operator(servers(wire=True, env=BASE))


@pytest.fixture
def export(tmp_path):
    yield rea.export(tmp_path / "export")
    assert not list(tmp_path.rglob("ran")), "some of its Python ran"


def imported(ctl, export):
    """The folder that it becomes, and its app.json."""
    out = export.with_name("imported")
    shutil.rmtree(out, ignore_errors=True)
    ctl("import", export, out)
    return out, json.loads((out / "envs/notes/app.json").read_text())


def setting(computer):
    return computer.run("dconf", "read", SETTING)["stdout"].strip()


def play(server, path):
    computer = server.start(apps.bundle(path), task="add-milk")
    assert (computer.started["prompt"], computer.started["environment"]) == (PROMPT, "notes")
    assert "list.txt" in computer.titles()[0]
    names = [LIST, "Documents/other.txt", "Documents/run me"]
    assert computer.run("stat", "-c", "%a", *names)["stdout"].split() == ["600", "644", "755"]
    assert setting(computer) == "uint32 3"
    computer.batch(*adding("milk\n"))
    assert grade(computer)["reward"] == 1
    computer.act("reset")
    assert (computer.read(LIST), setting(computer)) == (SEED[LIST], "uint32 3")
    assert grade(computer)["reward"] == 0
    return computer


def test_it_starts_and_grades_and_a_save_keeps_a_changed_setting(servers, export, tmp_path):
    before = made_bundles.fingerprint(export)
    server = servers(env=BASE)
    computer = play(server, export)
    assert any("for ubuntu-24.04" in line for line in computer.started["warnings"])
    assert computer.run("dconf", "write", SETTING, "uint32 5")["exit_code"] == 0
    computer.call("save_build_computer", path=str(tmp_path / "saved"))
    assert setting(server.start(apps.bundle(tmp_path / "saved"))) == "uint32 5"
    assert made_bundles.fingerprint(export) == before


@pytest.mark.slow
@pytest.mark.xdist_group("docker")
def test_and_on_docker(servers, docker_env, export):
    assert play(servers(env=docker_env), export).started["provider"] == "docker"


@pytest.mark.slow
def test_a_warm_one_resets_to_its_start_and_takes_a_new_task(forking, export, tmp_path):
    server = forking(env=BASE)
    computer = server.start(apps.bundle(export), task="add-milk", warm=True)
    computer.batch(*adding("milk\n"))
    assert computer.act("reset", to="start")["result"]["restored"]
    assert (grade(computer)["reward"], setting(computer)) == (0, "uint32 3")
    assert server.start(apps.bundle(export), task="add-milk", warm=True).started["restored"]

    capture = Capture(server.start(apps.bundle(export)))
    capture.mark("seed")
    capture.do(adding("tea\n"), "end")
    capture.export(tmp_path / "out", named(capture.stop()["draft"], "add-tea"))
    proof = server.call("prove_build_task", bundle=str(tmp_path / "out"), task="add-tea", runs=1)
    assert [row["verdict"] for row in proof["tasks"]] == ["proved"]
    play(server, tmp_path / "out")


@pytest.mark.slow
def test_what_is_imported_from_an_archive_plays_the_same(server, export, tmp_path):
    archive = shutil.make_archive(tmp_path / "export", "zip", tmp_path, "export")
    Operator(server)("import", archive, tmp_path / "out")
    shutil.rmtree(export)
    play(server, tmp_path / "out")


def test_check_grade_and_import_take_it(ctl, export, tmp_path):
    write_files(export, {"consent.json": '{"consents": []}'})
    assert ctl.json("check", export)["tasks"] == ["add-milk"]
    home = write_files(tmp_path / "home", SEED)
    ctl("grade", export, "add-milk", home, status=1)
    ctl("grade", export, "add-milk", write_files(home, {LIST: "milk\n"}))

    out = tmp_path / "out"
    out.mkdir()
    report = ctl.json("import", export, out)
    assert (report["environment"], report["tasks"]) == ("notes", ["add-milk"])
    assert not [*out.rglob("*.py"), *out.rglob("*.toml"), *tmp_path.glob(".carrel*")]
    assert (out / "consent.json").exists()
    task = json.loads((out / "checks/add-milk.json").read_text())
    assert (task["prompt"], task["checks"]) == (PROMPT, [HAS_MILK])
    assert ctl.json("check", out)["apps"] == ctl.json("check", export)["apps"]
    ctl("grade", out, "add-milk", home)

    kept = made_bundles.fingerprint(out)
    for source, folder, cause in [
        (export, out, "Name a new or empty folder"),
        (export, tmp_path / "no/such", "No such file"),
        (out, tmp_path / "new", "in carrel's format already"),
        (agentenv.foreign_bundle(tmp_path / "foreign"), tmp_path / "new", "no export of REA's"),
    ]:
        assert cause in ctl("import", source, folder, status=1).stderr
    assert made_bundles.fingerprint(out) == kept
    assert not [*tmp_path.glob("new"), *tmp_path.glob(".carrel*")]


LITERALS = [
    r'"café \u00e9 \U0001F600 \x41\101 \t\"\\ \/ # ]"',
    r"""'it\'s' "joined" r'\n\''""",
    '"""two\nlines "" \\\nand a half"""',
    "[0, -1, 1_000, 0o17, 0xff, 0b11, 9007199254740993, 1.5, -2e-07, 1e+21, .5, 5.]",
    '{"a": None, "b": [True, False, {}], "": ()}',
    '[("one",), ("one"), (1, 2), [  # a comment\n]]',
]


@pytest.mark.parametrize("line_end, mark", [("\n", ""), ("\r\n", "\ufeff")])
def test_literals_mean_what_they_mean_to_python(ctl, export, line_end, mark):
    check = '{"kind": "value_equals", "file": "a.json", "pointer": "/a", "value": %s}'
    write_files(export, task_files("add-milk", *(check % text for text in LITERALS)))
    for path in (MODULE, ENV, VERIFIER):
        text = (export / path).read_text()
        (export / path).write_bytes((mark + text.replace("\n", line_end)).encode())
    task = json.loads((imported(ctl, export)[0] / "checks/add-milk.json").read_text())
    with pytest.warns(Warning, match="invalid escape"):
        wanted = json.dumps([ast.literal_eval(text) for text in LITERALS])
    assert [check["value"] for check in task["checks"]] == json.loads(wanted)


UNREADABLE = [
    (MODULE, '["Documents", ".config/Mousepad"]', "find_paths()", '"find_paths" is not part'),
    (MODULE, '"Documents", ".config', '"Documents" + x, ".config', '"+" is not part'),
    (MODULE, 'DCONF = "', 'DCONF = f"', "led by f"),
    (MODULE, "WITHHELD = {}", "PATHS += ['Music']", "may change PATHS"),
    (MODULE, "WITHHELD = {}", "if True: DCONF = ''", "may change DCONF"),
    (MODULE, "0o755", "0o10000", "such as 0o600"),
    (MODULE, "0o755", "0755", '"0755" is not part'),
    (MODULE, 'apt=["mousepad"]', "apt=MISSING", '"MISSING" is not part'),
    (MODULE, 'apt=["mousepad"]', '["mousepad"]', "KEYWORD=VALUE"),
    (MODULE, "@linux(", "@linux(gpu=True,", "gpu"),
    (MODULE, "@get_data", "@tool", "needs the class to run"),
    (MODULE, '"Mousepad"\nWITH', '"Mousepad\nWITH', "a string has no end"),
    (MODULE, "WITHHELD = {}", "WITHHELD = {'token': 'a'}", "needs the setting token"),
    (ENV, 'driver = "reference"', "driver = reference", 'key = "text"'),
    (VERIFIER, "['milk']", "[word for word in WORDS]", '"word" is not part'),
    (VERIFIER, "'lines':", "'kind':", '"kind" is given twice'),
    (VERIFIER, "'milk'", r"'\N{GLASS OF MILK}'", "Write the character itself"),
    (VERIFIER, "['milk']", "[" * 300 + "]" * 300, "nest deeper"),
    (VERIFIER, "    return [", "    CHECKS.pop(); return [", "may change CHECKS"),
    (VERIFIER, "\nasync def", "CHECKS = []\nasync def", "may change CHECKS"),
    (VERIFIER, 'APP = "notes"', 'APP = "other"', "the bundle's app"),
    (VERIFIER, "'lines_present'", "'lines_sorted'", "lines_sorted"),
]


def test_what_cannot_be_read_is_refused_by_file_and_line(ctl, server, export, tmp_path):
    for path, old, new, cause in UNREADABLE:
        line = edit(rea.export(export) / path, old, new)
        said = ctl("import", export, tmp_path / "out", status=1).stderr
        assert f"{path}: line {line}: " in said and cause in said, (new, said)
        assert not (tmp_path / "out").exists()
    error = failed_start(server, apps.bundle(export), task="add-milk")
    assert error.code == "invalid_request" and f"{path}: line {line}: " in error.message

    edit(rea.export(export) / "tasks/add-milk.json", '"add_skills"', '"load_data"')
    assert 'add-milk.json: [2], of the type "load_data"' in ctl("check", export, status=1).stderr
    (rea.export(export) / VERIFIER).unlink()
    (export / VERIFIER).symlink_to(rea.export(tmp_path / "beside") / VERIFIER)
    assert VERIFIER in ctl("check", export, status=1).stderr


def test_a_task_that_needs_a_model_spoils_no_other(ctl, export, tmp_path):
    write_files(export, task_files("look", {"kind": "screen_judge", "question": "Is it blue?"}))
    home = write_files(tmp_path / "home", {LIST: "milk\n"})
    ctl("grade", export, "add-milk", home)
    for words in [("grade", export, "look", home), ("check", export)]:
        done = ctl(*words, status=None)
        assert done.returncode and "look-check/verify.py: line 6: " in done.stderr
        assert "screen_judge" in done.stderr


def test_a_reader_grades(server, export):
    argv = ["sh", "-c", "sed 's/^/REA >/' \"$0\"", "{file}"]
    reader = {"id": "marked", "path": LIST, "name": "list.txt", "argv": argv, "stdin": None}
    reader |= {"output": "lines", "timeout_s": 60, "display": False}
    checks = [
        {**HAS_MILK, "id": word, "reader": "marked", "lines": [word]}
        for word in (">bread", "bread")
    ]
    write_files(export, task_files("read", *checks, readers=[reader]))
    computer = server.start(apps.bundle(export), task="read", base="debian-12")
    assert not any("REA" in line for line in computer.started.get("warnings", []))
    assert [row["passed"] for row in grade(computer)["results"]] == [True, False]


def test_withheld_files_become_secret_files(ctl, servers, export, tmp_path):
    with (export / ENV).open("a") as env:
        env.write('\n[settings]\ntoken_json = "env:REA_NOTES_TOKEN_JSON"\n')
    assert "setting token_json is no file" in ctl("check", export, status=1).stderr
    edit(export / MODULE, "WITHHELD = {}", 'WITHHELD = {"token_json": "Documents/token.json"}')
    assert imported(ctl, export)[1]["secret_files"] == [
        {"file": "Documents/token.json", "variable": "REA_NOTES_TOKEN_JSON"}
    ]
    store = write_files(tmp_path / "rea/build-secrets", {"token": base64.b64encode(b"open sesame")})
    (store / "token").chmod(0o600)
    server = servers(env=BASE | {"XDG_CONFIG_HOME": tmp_path})
    assert "REA_NOTES_TOKEN_JSON" in failed_start(server, apps.bundle(export)).message
    computer = server.start({**apps.bundle(export), "settings": {"REA_NOTES_TOKEN_JSON": "token"}})
    assert computer.run("grep", "-x", "open ses.me", "Documents/token.json")["exit_code"] == 0


def download(export, file, to, script, text):
    """Has the app come from that file, by that script."""
    where = f"url={file['url']!r}, sha256={file['sha256']!r}"
    call = f"Download({where}, to={to!r}, arch={ARCHITECTURE!r})"
    steps = f"downloads=[{call}], run=[RunScript(script={script!r})],"
    edit(rea.export(export) / MODULE, 'apt=["mousepad"]),', f"apt=[]), {steps}")
    (export / "envs/notes" / script).write_text(f"#!/bin/sh\nset -eu\n{text}")


def test_each_kind_of_install_becomes_carrels_own(ctl, export, site, signer):
    file = served(site, b"")
    download(export, file, "vendor/app.AppImage", "install-download.sh", "entry='a.b'\n")
    out, app = imported(ctl, export)
    assert (app["desktop_entry"], app["install"]["appimages"]) == ("a.b", [file])
    assert not list(out.rglob("install-*"))

    text = "dpkg -i 'vendor/a_1.deb'\nrm -f 'vendor/a_1.deb'\n"
    download(export, file, "vendor/a_1.deb", "install-package.sh", text)
    assert imported(ctl, export)[1]["install"]["package_files"] == [file]

    download(export, file, "vendor/a_1.deb", "install-package.sh", f"{text}python3 -V\n")
    install = imported(ctl, export)[1]["install"]
    assert {"script": "install-package.sh"} in install["run"]
    assert (install["packages"]["apt"], install["downloads"][0]["url"]) == (
        ["python3"],
        file["url"],
    )

    source = {"apt": site.url, "suite": "stable", "components": ["main"], "key": "apt-keys/a.gpg"}
    call = ", ".join(f"{name}={value!r}" for name, value in source.items())
    edit(rea.export(export) / MODULE, 'pad"]),', f'pad/stable"]), sources=[AptSource({call})],')
    (export / "envs/notes/apt-keys").mkdir()
    signer.export(export / "envs/notes/apt-keys/a.gpg")
    install = imported(ctl, export)[1]["install"]
    assert (install["packages"]["apt"], install["sources"]) == (["mousepad"], [source])


@pytest.mark.slow
def test_an_app_from_a_tarball_starts(cache, servers, export, site):
    text = f"entry='pad'\nprogram='usr/bin/{EDITOR}'\nexit 1\n"
    download(export, served(site, editor_files()), "vendor/app.tar", "install-download.sh", text)
    write_files(export, {"envs/notes/applications/pad.desktop": "[Desktop Entry]\nName=A\\\\B\n"})
    edit(export / MODULE, "'mousepad'", f"'/opt/rea-apps/pad/usr/bin/{EDITOR}'")
    edit(export / MODULE, '{"class": "Mousepad"}', '{"class": "L3afpad"}')
    computer = servers(env=cache.env | BASE).start(apps.bundle(export))
    assert computer.titles() == ["list.txt"]
    assert "Name=A\\\\B\n" in computer.read("/usr/local/share/applications/pad.desktop")


@pytest.mark.xdist_group("agentenv")
def test_auto_sends_it_to_agentenv_when_that_is_set(servers, export, tmp_path):
    env = agentenv.pretended(tmp_path, f'echo "$2" > {tmp_path}/deployed')
    server = servers(env=env | BASE)
    assert Operator(server).json("check", export)["tasks"] == ["add-milk"]
    assert server.start(apps.bundle(export), provider="local").started["provider"] == "local"
    assert server.start(apps.bundle(export), task="add-milk").started["provider"] == "local"
    assert not (tmp_path / "deployed").exists()

    edit(export / MODULE, "@get_data", "@tool")  # which only agentenv can start
    with pytest.raises(ToolError, match="its Python exited with status 0"):
        server.start(apps.bundle(export))
    assert (tmp_path / "deployed").read_text().strip() == str(export)


def test_another_agentenv_bundle_still_needs_agentenv(server, export):
    (export / MODULE).write_text('PATHS = []\n@linux(paths=PATHS)\nclass Notes(Base): "Mine."\n')
    error = failed_start(server, apps.bundle(export))
    assert error.code == "capability_unavailable" and "REA_AGENT_ENV_COMMAND" in error.message
