"""What tools/freeze asks of a build. A frozen folder has its own copy, with the answers.

$ID is the computer's id, and $TMP a scratch folder. `times` stands for a long text or list.
"""

from harness import apps


def times(piece, count):
    return {"$repeat": piece, "times": count}


def call(tool, **arguments):
    return {"tool": tool, "arguments": arguments}


def on(tool, **arguments):
    return call(tool, computer_id="$ID", **arguments)


def act(action, **arguments):
    return on("act_on_build_computer", action=action, **arguments)


def batch(*steps):
    return on("batch_on_build_computer", steps=list(steps))


def inspect(what, **arguments):
    return on("inspect_build_computer", what=what, **arguments)


def run(*argv, **arguments):
    return on("run_on_build_computer", argv=list(argv), **arguments)


def copy(direction, host_path, computer_path):
    paths = {"host_path": host_path, "computer_path": computer_path}
    return on("copy_build_computer_files", direction=direction, **paths)


def start(source=apps.MOUSEPAD, **arguments):
    return call("start_build_computer", source=source, **arguments)


POINT = {"x": 300, "y": 200}
LINE = [[300, 200], [320, 220]]
NORM = {"x": 1, "y": 1, "space": "norm"}
REST = {"action": "wait", "ms": 0}

# A refused call is wrong in one argument only, since it is the proof that this value was refused.
CALLS = [
    start(screen="639x480"),
    start(screenshot={"quality": 0}),
    start(provider="cloud"),
    start(apps.bundle("$TMP/absent")),
    start(screen="640x480", screenshot={"format": "jpeg", "quality": 100}),
    on("close_build_computer"),
    start(apps.bundle("$TMP/written"), provider="local", network="none", record=True),
    call("list_build_computers"),
    act("screenshot"),
    act("screenshot", region=[0, 0, 100, 100], frame_id="f1"),
    *(act("screenshot", format="jpeg", quality=quality) for quality in (0, 1, 95, 96, 100)),
    act("screenshot", quality=50),
    act("screenshot", format="gif"),
    act("screenshot", region=[0, 0, 100]),
    act("screenshot", format="PNG", settle="true", quality=None),
    act("move", **POINT, screenshot=True, settle=True),
    act("move", x=300.5, y="200"),
    act("move", x=5000, y=1),
    act("move", x=-1, y=1),
    act("move", **POINT, frame_id="f999"),
    act("move", x=1),
    *(act("move", **NORM, norm_scale=scale) for scale in (0, 1.5, 2, 1000.0, 10**6, 10**6 + 1)),
    act("move", x=0, y=0, space="norm", norm_scale=1),
    *(act("click", **POINT, count=count) for count in (0, 1, 3, 4)),
    *(act("click", **POINT, button=name) for name in ("middle", "back", "forward", "LEFT", "top")),
    act("click", **POINT, button="right", settle=True),
    act("key", keys=["Escape"], settle=True),
    act("click", modifiers=["shift"]),
    act("click", modifiers=[]),
    *(act("click", modifiers=times(["shift"], count)) for count in (16, 17)),
    act("click", modifiers=["hyperspace"]),
    act("click", text="not for a click"),
    act("click", colour="red"),
    *(act("drag", path=times([[300, 200]], n), duration_ms=0) for n in (2, 50)),
    *(act("drag", path=times([[300, 200]], n)) for n in (1, 51)),
    *(act("drag", path=LINE, duration_ms=ms) for ms in (-1, 20, 10001)),
    *(act("scroll", direction="down", amount=amount) for amount in (0, 1, 100, 101)),
    act("scroll", direction="UP", **POINT, modifiers=["shift"]),
    act("scroll", direction="sideways"),
    act("type", text="Grüße,\t世界\r\n"),
    act("type", text=""),
    act("type", text="a\0b"),
    act("type", text="a\x1bb"),
    act("type", text=times("a", 10001)),
    act("type", text=times("a" * 49 + "\r\n", 200)),
    act("type"),
    act("key", keys="ctrl+a"),
    act("key", keys=["ctrl", "c"], settle=True),
    act("key", keys=["A"]),
    act("key", keys=list("abcdefghijklmnop")),
    act("key", keys=list("abcdefghijklmnopq")),
    act("key", keys=["+".join("abcdefghijklmnopq")]),
    act("key", keys=[]),
    act("key", keys=["hyperspace"]),
    act("key", keys=[times("a", 257)]),
    *(act("key", keys=["Left"], repeat=repeat) for repeat in (0, 1, 100, 101)),
    *(act("wait", ms=ms) for ms in (-1, 0, 60001)),
    *(act("wait", ms=0, settle_ms=ms) for ms in (0, 1, 60000, 60001)),
    act("dance"),
    run("touch", "new"),
    *(inspect(what) for what in ("windows", "clipboard", "output", "changes", "soul")),
    inspect("elements", query="menu file"),
    inspect("elements", query=times("a", 1025)),
    inspect("output", app="notes"),
    inspect("output", app="nobody"),
    act("reset", screenshot=True),
    act("launch", app="notes"),
    act("launch", app="nobody"),
    batch({"action": "move", **POINT}, {"action": "screenshot"}),
    *(on("batch_on_build_computer", steps=times([REST], count)) for count in (0, 64, 65)),
    batch(REST, {"action": "click", "count": 4}),
    batch(REST, {"action": "screenshot", "format": "jpeg", "quality": 100}),
    batch(REST, {"action": "move", "x": 5000, "y": 1}),
    batch(REST, {"action": "dance"}),
    run("sh", "-c", "pwd; echo é >&2; exit 3", cwd="/tmp"),
    run("sh", "-c", "kill -TERM $$"),
    run("sleep", "60", timeout_s=0.1),
    *(run("true", timeout_s=seconds) for seconds in (0, 0.0009, 3600, 3601)),
    run("no-such-program"),
    run("true", cwd="/absent"),
    run(),
    on("run_on_build_computer", argv=times(["true"], 4097)),
    copy("out", "$TMP/copied", "Documents"),
    copy("out", "$TMP/copied", "Documents"),
    copy("out", "$TMP/other", "absent"),
    copy("in", "$TMP/copied", "Back"),
    copy("in", "$TMP/absent", "Back"),
    on("save_build_computer", path="$TMP/saved"),
    on("save_build_computer", path="$TMP/saved.tgz", paths=["Back"], arguments=["Back/a.txt"]),
    on("save_build_computer", path="$TMP/saved"),
    call("act_on_build_computer", computer_id="nobody", action="screenshot"),
    call("no_such_tool"),
    on("close_build_computer"),
    act("screenshot"),
]


def ctl(line, **more):
    return {"words": line.split(), **more}


COMMANDS = [
    ctl("status --json"),
    ctl("status --json $ID"),
    ctl("status --quiet"),
    ctl("status ffffffff"),
    ctl("status --no-such-flag"),
    ctl("status --json", server="stopped"),
    ctl("no-such-command"),
    ctl("record --json $ID start"),
    ctl("screenshot --json $ID $TMP/screen.png"),
    ctl("screenshot --json --quality 95 $ID $TMP/screen.jpg"),
    ctl("screenshot --quality 96 $ID $TMP/refused.jpg"),
    ctl("act --json $ID click 300 200 left 3 modifiers=shift"),
    ctl("act --json $ID click 300 200 left 4"),
    ctl("act --json $ID click 5000 1"),
    ctl("act --json $ID drag 300,200 320,220 left 0"),
    ctl("act --json $ID scroll down 300 200 5"),
    ctl("act --json $ID type -- -hello"),
    ctl("act --json $ID key ctrl+a 2 settle=true"),
    ctl("act --json $ID wait 0"),
    ctl("act --json $ID move 1 1"),
    ctl("act --json $ID reset"),
    ctl("act --json $ID launch notes"),
    ctl("act $ID dance"),
    ctl("run --json --cwd /tmp $ID -- pwd"),
    ctl("run --raw $ID -- false"),
    ctl("run --timeout 0.1 $ID -- sleep 60"),
    ctl("run $ID -- no-such-program"),
    ctl("log --json $ID"),
    ctl("tail --json $ID"),
    ctl("tail --json $ID driver"),
    ctl("view --json --view-only $ID", endless=True),
    ctl("record --json $ID stop"),
    ctl("evidence --json $ID $TMP/evidence.zip"),
    ctl("evidence $ID $TMP/evidence.zip"),
    ctl("restart --json $ID"),
    ctl("check --json $TMP/written"),
    ctl("check $TMP/absent"),
    ctl("prepare $TMP/written"),
    ctl("images --json", on_any_host=True),
    ctl("doctor --json", on_any_host=True),
    ctl("prune --json", env={"CARREL_CACHE_DIR": "$TMP/empty-cache"}),
    ctl("close --json $ID"),
    ctl("close --json --all"),
    ctl("close $ID"),
]


def route(path, body=None, **more):
    """A GET, if it has no body."""
    return {"path": path, "body": body, **more}


def extension(method, body=None, **more):
    return route(f"/agentenv/ext/{method}", body, **more)


def rpc(path, method, **params):
    return route(path, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def tool(name, **arguments):
    return rpc("/mcp", "tools/call", name=f"computer_{name}", arguments=arguments)


FILE = {
    "kind": "file",
    "file": {"bytes": "YQ=="},
    "metadata": {"urn:agentenv:data-objects/v1": {"path": "Documents/added"}},
}

ROUTES = [
    route("/svc/notes/agentenv/ext/computer-app/ready"),
    tool("screenshot"),
    tool("click", **POINT),
    tool("click", **POINT, count=4),
    tool("drag", path=LINE, duration_ms=0),
    tool("scroll", direction="down"),
    tool("type", text="a"),
    tool("key", keys=["End"]),
    tool("wait", ms=0),
    tool("pointer_move", **POINT),
    *(tool(f"pointer_{name}") for name in ("down", "up", "position", "list")),
    *(tool(f"keyboard_{name}", keys=["Shift"]) for name in ("down", "up")),
    tool("keyboard_down", keys=["Shift"]),
    tool("keyboard_up", keys=[]),
    tool("wait", ms=0, settle=True, settle_ms=0),
    *(tool("screenshot", region=[0, 0, 9, 9, 9][:count]) for count in (3, 5)),
    *(tool("drag", path=path) for path in ([[1, 1]], [[1, 1]] * 51, [[1], [1]], [[1] * 3] * 2)),
    *(tool(name, keys=keys) for name in ("key", "keyboard_down") for keys in ([], ["a"] * 17)),
    tool("keyboard_up", keys=["a"] * 17),
    tool("click", modifiers=["Shift"] * 17),
    tool("drag", path=LINE, modifiers=["Shift"] * 17),
    tool("scroll", direction="up", modifiers=["Shift"] * 17),
    *(extension(f"computer-{name}/get") for name in ("display", "spaces", "keyboard")),
    extension("computer-spaces/set", {"default_space": "frame"}),
    extension("computer-keyboard/set", {"tap_hold_ms": 1}),
    extension("computer-ready/status"),
    extension("computer-ready/status", token=False),
    extension("computer-exec/run", {"argv": ["sh", "-c", "echo é | tee new"], "request_id": "one"}),
    extension("computer-recording/start", {"request_id": "two"}),
    extension("computer-recording/list"),
    extension("computer-recording/end", {"recording_id": "absent"}),
    extension("computer-recording/end_all", {}),
    *(extension(f"carrel/{name}", {}) for name in ("release", "look", "windows", "changes")),
    *(rpc(path, "data/add", parts=[FILE]) for path in ("/agentenv", "/svc/notes/agentenv")),
    *(rpc(path, "data/get") for path in ("/agentenv", "/svc/notes/agentenv")),
    *(rpc(path, "data/reset") for path in ("/agentenv", "/svc/notes/agentenv")),
    route("/no/such/route"),
]

# These are known to be read, because a bad value is refused by name before anything is built.
CHECKED_VARIABLES = [
    "CARREL_BASE",
    "CARREL_DISK_MIB",
    "CARREL_MAX_COMPUTERS",
    "CARREL_MAX_PROCESSES",
    "CARREL_MAX_RESPONSE_BYTES",
    "CARREL_MEMORY_MIB",
    "CARREL_PROVIDER",
    "CARREL_STRUCTURED_CONTENT",
    "REA_MCP_MAX_RESPONSE_BYTES",
]
