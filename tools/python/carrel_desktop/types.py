# tools/python/write_types.py writes this file from the descriptors in proto/ops/. Edit those.
"""The options and results of the tools and actions. docs/reference/tools.md explains each."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._result import Result


class StartOptions(TypedDict, total=False):
    screenshot: Mapping[str, Any]
    provider: Literal["auto", "local", "docker", "agentenv"]
    base: str
    screen: str
    timezone: str
    locale: str
    network: Literal["none", "outbound"]
    ports: Sequence[Any]
    root: bool
    record: bool
    task: str
    warm: bool
    spare: bool
    forkable: bool
    lease_s: int


class RunOptions(TypedDict, total=False):
    cwd: str
    timeout_s: float
    stdin: str
    env: Mapping[str, Any]
    background: bool
    max_bytes: int
    user: Literal["user", "root"]


class SaveOptions(TypedDict, total=False):
    paths: Sequence[Any]
    arguments: Sequence[Any]


class CaptureOptions(TypedDict, total=False):
    arguments: Sequence[Any]
    state_paths: Sequence[Any]


class ExportOptions(TypedDict, total=False):
    name: str
    withhold: Sequence[Any]
    seed_sign_in: bool


class ProveOptions(TypedDict, total=False):
    task: str
    settings: Mapping[str, Any]
    runs: int


class ScreenshotOptions(TypedDict, total=False):
    region: Sequence[Any]
    format: Literal["png", "jpeg"]
    quality: int
    scale: float
    pointer: bool
    frame_id: str
    space: Literal["frame", "norm"]
    norm_scale: int
    settle: bool
    settle_ms: int


class ClickOptions(TypedDict, total=False):
    button: str
    count: int
    modifiers: Sequence[Any]
    duration_ms: int
    frame_id: str
    space: Literal["frame", "norm"]
    norm_scale: int
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class DragOptions(TypedDict, total=False):
    button: str
    duration_ms: int
    modifiers: Sequence[Any]
    frame_id: str
    space: Literal["frame", "norm"]
    norm_scale: int
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class ScrollOptions(TypedDict, total=False):
    amount: int
    modifiers: Sequence[Any]
    frame_id: str
    space: Literal["frame", "norm"]
    norm_scale: int
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class TypeOptions(TypedDict, total=False):
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class KeyOptions(TypedDict, total=False):
    repeat: int
    duration_ms: int
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class WaitOptions(TypedDict, total=False):
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class ResetOptions(TypedDict, total=False):
    to: str
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class MoveOptions(TypedDict, total=False):
    modifiers: Sequence[Any]
    frame_id: str
    space: Literal["frame", "norm"]
    norm_scale: int
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class LaunchOptions(TypedDict, total=False):
    app: str
    arguments: Sequence[Any]
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class MouseDownOptions(TypedDict, total=False):
    button: str
    frame_id: str
    space: Literal["frame", "norm"]
    norm_scale: int
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class MouseUpOptions(TypedDict, total=False):
    button: str
    frame_id: str
    space: Literal["frame", "norm"]
    norm_scale: int
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class KeyDownOptions(TypedDict, total=False):
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class KeyUpOptions(TypedDict, total=False):
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class PointerOptions(TypedDict, total=False):
    frame_id: str
    settle: bool
    settle_ms: int


class ZoomOptions(TypedDict, total=False):
    format: Literal["png", "jpeg"]
    quality: int
    scale: float
    pointer: bool
    frame_id: str
    space: Literal["frame", "norm"]
    norm_scale: int
    settle: bool
    settle_ms: int


class FocusOptions(TypedDict, total=False):
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class SetClipboardOptions(TypedDict, total=False):
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class TypeSecretOptions(TypedDict, total=False):
    settle: bool
    settle_ms: int


class ToolOptions(TypedDict, total=False):
    app: str
    arguments: Mapping[str, Any]
    screenshot: bool
    scale: float
    pointer: bool
    settle: bool
    settle_ms: int


class Acted(Result):
    summary: str
    frame: Any
    screenshot_error: str
    settled: bool
    changed: list[Any] | None
    format: str
    held: Any
    note: str
    frame_id: str
    width: int
    height: int
    display: Any
    captured_at: str
    parent_frame_id: str
    applied: str
    delivery: str
    others_since_frame: int
    window: Any
    warning: str
    waited_ms: int
    reset: bool
    ready_ms: int
    restored: bool
    warnings: list[Any]
    app: str
    pid: int
    x: int
    y: int
    inside_frame: bool
    screen: Any
    screen_region: list[Any]
    characters: int
    name: str
    output: Any


class Inspected(Result):
    what: str
    windows: list[Any]
    frame_id: str
    elements: list[Any]
    unresponsive: list[Any]
    without_elements: list[Any]
    incomplete: list[Any]
    truncated: bool
    text: str | None
    apps: list[Any]
    tools: list[Any]
    added: list[Any]
    changed: list[Any]
    removed: list[Any]


class Started(Result):
    sandbox_id: str
    provider: str
    base: str
    environment: str
    restored: bool
    ports: Any
    agent: Any
    task: str
    prompt: str
    warnings: list[Any]
    screenshot: Any


class Batch(Result):
    ran: int
    steps: list[Any]


class Command(Result):
    exit_code: int | None
    stdout: str
    stderr: str
    truncated: bool
    timed_out: bool
    pid: int


class Copied(Result):
    direction: str
    host_path: str
    computer_path: str
    files: int
    bytes: int
    left_out: list[Any]
    left_out_count: int


class Saved(Result):
    path: str
    format: str
    apps: list[Any]
    paths: list[Any]
    files: int
    bytes: int
    left_out: list[Any]
    left_out_count: int


class Kept(Result):
    snapshot_id: str
    live: bool
    bytes: int
    left_out: list[Any]
    left_out_count: int


class CaptureStarted(Result):
    desktop_entry: str | None
    package_lists: int
    package_lists_error: str | None
    screenshot: Any


class Marked(Result):
    checkpoint: Any


class CaptureStopped(Result):
    end_reason: str
    checkpoints: list[Any]
    package: Any
    limitations: list[Any]
    draft: Any
    draft_refusal: str
    later_drafts: list[Any]


class Exported(Result):
    directory: str
    environment: str
    files: int
    bytes: int
    tasks: list[Any]
    seed_files: int
    limitations: list[Any]
    withheld_files: list[Any]
    scrubbed_files: list[Any]
    unscrubbed_files: list[Any]
    recompressed_files: list[Any]
    consented_files: list[Any]


class Grade(Result):
    task: str
    reward: int
    score: float
    passed: int
    failed: int
    results: list[Any]
    settled: bool
    read_cut: bool
    witness: Any


class Consent(Result):
    consent: Any
    consents: int


class Proof(Result):
    tasks: list[Any]


class Listing(Result):
    computers: list[Any]
    snapshots: list[Any]


class Closed(Result):
    teardown: str
    evidence: str
    evidence_problems: list[Any]
    snapshot_id: str
