"""What the build under test says that it offers."""

import re
import subprocess

from harness import BUILD, LIBEXEC

from .schemas import without_wording


def output_of(program, *words):
    return subprocess.check_output([BUILD / program, *words], text=True)


def tools(listing):
    """By name, from the result of a tools/list."""
    return {tool.pop("name"): tool for tool in without_wording(listing["tools"])}


def flags():
    """For each command, its flags. One that takes a value ends in =."""

    def listed(*command):
        lines = re.findall(
            r"^ +(?:(-\w), )?(--[\w-]+)( [A-Z]+)?", output_of(*command, "--help"), re.M
        )
        return [flag + "=" * bool(value) for *both, value in lines for flag in both if flag]

    found = {"carrel": sorted(set(re.findall(r"--[a-z-]+", output_of("carrel", "--help"))))}
    for command in re.findall(r"^  ([a-z-]+) ", output_of("carrelctl", "--help"), re.M):
        found[f"carrelctl {command}"] = listed("carrelctl", command)
    return found


def variables():
    """The names of that form in the programs."""
    programs = [BUILD / "carrel", BUILD / "carrelctl", *LIBEXEC.glob("carrel-*")]
    form = rb"((?:CARREL|REA|AGENTENV|MCP)_[A-Z0-9_]+|ENVIRONMENT_NAME|NO_COLOR)\0"
    return {name.decode() for path in programs for name in re.findall(form, path.read_bytes())}


def driver_tools(driver):
    return tools(
        driver.request("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})[1]["result"]
    )


def card(driver):
    """Without the host's platform, and with only the names of tools, which are held apart."""
    found = without_wording(driver.request("/.well-known/agent-env.json", headers={})[1])
    capabilities = found["capabilities"]
    capabilities["tools"] = [tool["name"] for tool in capabilities["tools"]]
    for extension in capabilities["extensions"]:
        extension["params"].pop("platform", None)
    return found
