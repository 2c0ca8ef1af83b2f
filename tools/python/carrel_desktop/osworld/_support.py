"""What can be told from a task's JSON alone. All that is not listed as served is refused."""

import re
from collections.abc import Iterator

from .._result import Json

_APPS = {"os", "terminal", "chrome", "gimp", "vlc", "libreoffice", "calc", "impress", "writer"}
_APPS |= {"pdf", "image", "picture"}
_STEPS = {
    *("download", "upload_file", "launch", "open", "execute", "command", "sleep"),
    *("activate_window", "close_window"),
}
# Those that need only files and commands.
_GETTERS = {
    *("rule", "rule_relativeTime", "cloud_file", "cache_file", "content_from_vm_file"),
    *("vm_file", "vm_command_line", "vm_command_error", "vm_terminal_output", "vm_screen_size"),
    *("vlc_config", "default_video_player", "gimp_config_file", "audio_in_slide"),
    *("bookmarks", "chrome_font_size", "chrome_language", "data_delete_automacally"),
    *("default_search_engine", "enable_do_not_track", "enabled_experiments", "profile_name"),
    *("enable_enhanced_safety_browsing", "enable_safe_browsing", "new_startup_page"),
}
_SITE = re.compile(r"https?://[^\s\"']+|(?<![@\w.-])[\w.-]+\.(?:com|org|net|edu|gov|io)\b")


class Unsupported(Exception):
    """The task needs what the bundle lacks, so any score would be wrong."""


def _listed(value: Json | list[Json] | None) -> list[Json]:
    return [each for each in (value if isinstance(value, list) else [value]) if each]


def is_feasible(task: Json) -> bool:
    return bool(task["evaluator"]["func"] != "infeasible")


def lacks(task: Json) -> Iterator[str]:
    evaluator = task["evaluator"]
    if task.get("proxy"):
        yield "it needs the internet"
    elif is_feasible(task) and (site := _SITE.search(task["instruction"])):
        yield f"it names {site[0]}, and there is no internet"
    for app in task.get("related_apps", []):
        if re.sub("^libreoffice[ _]", "", app.lower()) not in _APPS:
            yield f"the bundle has no {app}"
    for step in _listed(task.get("config")) + _listed(evaluator.get("postconfig")):
        if step["type"] not in _STEPS:
            yield f"the step {step['type']} is not served"
    for getter in _listed(evaluator.get("result")) + _listed(evaluator.get("expected")):
        if getter["type"] not in _GETTERS:
            yield f"the getter {getter['type']} is not served"
