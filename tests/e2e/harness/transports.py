"""Which of the tools' tests run over HTTP too."""

import pytest

MODULES = {
    "test_app_tools",
    "test_calls",
    "test_capture",
    "test_copy",
    "test_desktop_actions",
    "test_episodes",
    "test_forks",
    "test_frames",
    "test_grades",
    "test_holding",
    "test_input",
    "test_inspect",
    "test_main_job",
    "test_proofs",
    "test_region",
    "test_save",
}

# The others are slow ones.
ALWAYS = {
    "test_open_from_the_menu_type_and_save",
    "test_a_batch_is_checked_first_and_stops_at_a_failure",
    "test_a_cancelled_drag_leaves_nothing_held",
    "test_a_folder_goes_in_and_comes_out_the_same",
}

# These are about what differs, which test_http_files.py and test_http_owners.py have for HTTP.
NEVER = {
    "test_structured_content",
    "test_a_refused_copy_names_the_cause_and_leaves_nothing",
    "test_a_failed_save_leaves_nothing",
    "test_by_default_the_working_folder_is_allowed_and_the_run_folder_is_not",
}


def parametrize(metafunc):
    name, wants = metafunc.function.__name__, set(metafunc.fixturenames)
    if metafunc.module.__name__ not in MODULES or name in NEVER:
        return
    if "transport" in wants and not wants & {"wire", "as_nobody", "docker_env"}:
        marks = [] if name in ALWAYS else [pytest.mark.slow]
        metafunc.parametrize("transport", ["stdio", pytest.param("http", marks=marks)])
