"""Every release, as tools/freeze recorded it in tests/released/, held against this build."""

import copy
import json
import shutil
import subprocess

import pytest
from contract import play, published, stored
from contract.schemas import Tried, breaks
from contract.shapes import losses, misfits, shape_of
from harness import BUILD, ROOT, Operator, apps, failed_start
from harness.driver import computer_driver
from harness.place import Place

RELEASES = sorted((ROOT / "tests/released").iterdir())
ACT, BATCH = "act_on_build_computer", "batch_on_build_computer"


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def scratch(release, wire):
    shutil.copytree(release / "written", wire.folder / "written", symlinks=True)
    return wire.folder


def read(release, name):
    return json.loads((release / f"{name}.json").read_text())


def assert_none(problems):
    problems = list(problems)
    assert not problems, "\n".join(problems)


def differences(steps, outcomes):
    for step, outcome in zip(steps, outcomes, strict=True):
        on_any_host = step.get("on_any_host", False)
        if found := list(misfits(step["outcome"], outcome, on_any_host=on_any_host)):
            yield f"{play.label(step)}: {'; '.join(found)}; got {json.dumps(outcome)[:300]}"


def tried_with(tool, calls):
    taken, refused = (
        [play.expand(c["arguments"]) for c in calls if c["tool"] == tool and how in c["outcome"]]
        for how in ("result", "refused")
    )
    if tool == BATCH:  # a step is judged as the same action is alone
        alone = tried_with(ACT, calls)
        taken += [{"steps": [step]} for step in alone.taken]
        refused += [{"steps": [step]} for step in alone.refused]
    return Tried(taken, refused)


def calls_among(routes):
    """The routes' calls of the driver's tools, in the form of a recorded conversation."""
    for step in routes:
        if step["path"] == "/mcp":
            how = "refused" if step["outcome"]["answer"]["result"]["isError"] else "result"
            yield {"tool": step["body"]["params"]["name"], "outcome": how} | step["body"]["params"]


def broken_tools(old_tools, new_tools, calls=()):
    for name, old in old_tools.items():
        if not (new := new_tools.get(name)):
            yield f"{name} is missing"
            continue
        yield from breaks(old["inputSchema"], new["inputSchema"], tried_with(name, calls), name)
        rest = {member: value for member, value in old.items() if member != "inputSchema"}
        yield from losses(rest, new, name)


def test_tools_take_all_that_they_took(release, wire):
    tools = published.tools(wire.ask("tools/list")["result"])
    assert_none(broken_tools(read(release, "tools"), tools, read(release, "calls")))


def has_gained_a_meaning(step):
    """A drag of one point, which 0.1.0 refused, now starts at the pointer."""
    arguments = play.expand(step["arguments"])
    is_short_drag = arguments.get("action") == "drag" and len(arguments["path"]) == 1
    return is_short_drag and "refused" in step["outcome"]


def test_calls_succeed_and_are_refused_as_they_were(release, wire, scratch):
    steps = [step for step in read(release, "calls") if not has_gained_a_meaning(step)]
    assert_none(differences(steps, play.calls(wire, steps, scratch)))


def test_commands_keep_their_flags(release):
    assert_none(losses(read(release, "flags"), published.flags()))
    assert published.output_of("carrel", "--version").startswith("carrel ")


def test_commands_keep_their_json_and_exit_codes(release, wire, scratch):
    steps = read(release, "commands")
    assert_none(differences(steps, play.commands(wire, steps, scratch)))


def test_variables_are_still_read(release, servers):
    variables = read(release, "variables")
    assert set(variables["names"]) - published.variables() == set()
    for name in variables["checked"]:
        place = Place({name: "nonsense"})
        done = subprocess.run(BUILD / "carrel", env=place.env, input=b"", capture_output=True)
        shutil.rmtree(place.folder)
        if done.returncode:
            assert name in done.stderr.decode()
        else:
            assert name in str(failed_start(servers(wire=True, env={name: "nonsense"})))


def test_the_driver_keeps_its_card_tools_and_routes(release, wire):
    (wire.folder / "own").mkdir()
    steps = read(release, "driver-routes")
    with computer_driver(wire.folder / "own", release / "written") as driver:
        assert_none(losses(read(release, "driver-card"), published.card(driver), "card"))
        tools = read(release, "driver-tools"), published.driver_tools(driver)
        assert_none(broken_tools(*tools, list(calls_among(steps))))
        assert_none(differences(steps, play.routes(driver, steps)))


@pytest.mark.parametrize("name", ["saved", "saved.tar.gz", "written"])
def test_a_bundle_opens_whole(release, wire, name):
    expected = read(release, "bundles")[name]
    computer = wire.start(apps.bundle(release / name))
    assert stored.home(computer) == expected
    computer.run("rm", "-r", "Documents/año", "Documents/link")
    computer.act("reset")
    assert stored.home(computer) == expected


def repacked(wire, computer_id):
    Operator(wire)("evidence", computer_id, wire.folder / "again.tar.gz")
    return stored.evidence(wire.folder / "again.tar.gz")[1]


def test_an_evidence_archive_opens_whole(release, wire):
    computer_id, content = stored.evidence(release / "evidence.tar")
    (wire.state_dir / "evidence").mkdir(parents=True)
    shutil.copy(release / "evidence.tar", wire.state_dir / f"evidence/{computer_id}.tar")
    assert content["segments"] and content["actions"]
    assert repacked(wire, computer_id) == content


def test_a_left_over_spool_is_packed_whole(release, wire):
    (spool,) = (release / "spool").iterdir()
    shutil.copytree(spool, wire.state_dir / "evidence" / spool.name)
    content = read(release, "spool")
    assert content["segments"] and content["actions"]
    assert_none(losses(content, repacked(wire, spool.name)))


def test_each_tool_action_subject_and_command_was_recorded(release):
    """So that tools/freeze cannot fall behind the product unnoticed."""
    tools, calls = read(release, "tools"), read(release, "calls")
    assert all(tried_with(name, calls).taken for name in tools)
    for tool, argument in ((ACT, "action"), ("inspect_build_computer", "what")):
        choices = tools[tool]["inputSchema"]["properties"][argument]["enum"]
        assert set(choices) == set(tried_with(tool, calls).member(argument).taken)
    commands = {f"carrelctl {step['words'][0]}" for step in read(release, "commands")}
    assert set(read(release, "flags")) - commands == {"carrel"}


@pytest.mark.parametrize(
    ("tool", "path", "change", "allowed"),
    [
        (ACT, "count", {"maximum": 3}, True),
        (ACT, "count", {"maximum": 2}, False),
        (ACT, "ms", {"maximum": 60000}, True),
        (ACT, "ms", {"maximum": 59999}, False),
        (ACT, "norm_scale", {"type": "integer"}, True),
        (ACT, "x", {"type": "integer"}, False),
        (ACT, "text", {"maxLength": 10000}, False),
        (ACT, "button", {"enum": ["left", "right", "middle", "back", "forward"]}, True),
        (ACT, "button", {"enum": ["left", "right", "middle"]}, False),
        (ACT, "direction", {"enum": ["up", "down"]}, False),
        (ACT, "quality", {"maximum": 95}, True),
        ("start_build_computer", "screenshot.quality", {"maximum": 95}, False),
        ("start_build_computer", "source", {"required": ["kind", "path"]}, False),
        ("start_build_computer", "screenshot", {"properties": {}}, False),
    ],
)
def test_only_a_harmless_change_of_schema_passes(tool, path, change, allowed):
    old, calls = read(RELEASES[0], "tools"), read(RELEASES[0], "calls")
    new = copy.deepcopy(old)
    schema = new[tool]["inputSchema"]
    for name in path.split("."):
        schema = schema["properties"][name]
    schema.update(change)
    assert (not list(broken_tools(old, new, calls))) == allowed


def test_only_a_result_with_all_that_it_had_passes():
    old = {"code": "a", "rows": [{"size": 1, "note": "x"}, {"size": 2}]}
    shape = shape_of(old)
    assert not list(misfits(shape, old | {"more": 1}))
    for change in (
        {"code": "b"},
        {"rows": []},
        {"rows": [{"size": 1}]},
        {"rows": [{"size": "1", "note": "x"}]},
        {"rows": [{"size": 1}, {"note": "x"}]},
    ):
        assert list(misfits(shape, old | change))
