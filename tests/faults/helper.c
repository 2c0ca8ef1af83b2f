/* The stand-in helper, and its faults. Its computer is the stand-in driver, in the same process. */
#include <stdio.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/loop.h"
#include "proto/calls.h"
#include "proto/limits.h"
#include "proto/ops/op.h"
#include "proto/text.h"
#include "tests/faults/driver.h"
#include "tests/faults/roles.h"
#include "tests/faults/spoil.h"
#include "tests/faults/stage.h"

#define EXIT_LEFTOVERS 1

#define TEARDOWN_S 3
#define FLOOD_BYTES (2 * MIB)

/* In the computer's folder, it has the next removal fail. */
#define STUCK_MARK "stuck"

static json_t *describe(void)
{
    return json_pack("{sssssssssi}", "sandbox_id", "stand-in", "provider", "local", "base", "none",
                     "environment", "ledger", "ready_timeout_s", READY_LEAST_S);
}

/* Takes the reference. */
static void say_line(const struct cue *cue, json_t *line)
{
    json_object_set_new(line, "control_token", json_string(DRIVER_TOKEN));
    json_object_set_new(line, "socket", json_format("%s/" DRIVER_SOCKET, cue->folder));
    AUTO_FREE char *text = json_show(line);
    dprintf(STDOUT_FILENO, "%s\n", text);
    json_decref(line);
}

static void on_lifeline_ended(UNUSED void *arg)
{
    loop_stop();
}

static void end_phase(struct cue *cue, enum phase phase)
{
    cue_pass_gate(cue, phase);
    if (!cue_fault(cue)->misbehave || cue->fault_phase != phase || cue->phase != phase)
        return;
    cue->fired = phase;
    cue_fault(cue)->misbehave(cue);
}

/* With no pid in it, the record is that of a local sandbox that has gone. */
_Noreturn static void live(struct cue *cue)
{
    struct watch lifeline = {0};
    watch_start(&lifeline, STDIN_FILENO, EV_READ, on_lifeline_ended, NULL);
    AUTO_FREE char *path = xformat("%s/sandbox.json", cue->folder);
    json_auto_t *record = json_pack("{sssssi}", "provider", "local", "sandbox_id", "stand-in",
                                    "teardown_s", TEARDOWN_S);
    file_write_json(AT_FDCWD, path, record, NULL);
    driver_open(cue);
    end_phase(cue, PHASE_BUILDING);
    if (cue->phase == PHASE_BUILDING)
        cue->phase = PHASE_BOOTING;
    say_line(cue, describe());
    loop_run();
    end_phase(cue, PHASE_CLOSING);
    if (places_abandoned(cue->folder))
        file_remove_tree(AT_FDCWD, cue->folder, NULL);
    _exit(EXIT_SUCCESS);
}

void helper_main(char **argv)
{
    if (text_is(argv[1], "up")) {
        struct cue *cue = cue_take(argv[2]);
        cue->helper = getpid();
        if (!(cue_fault(cue)->traits & TRAIT_REAL))
            live(cue);
    } else if (text_is(argv[1], "remove")) {
        AUTO_FREE char *mark = xformat("%s/" STUCK_MARK, argv[2]);
        if (unlink(mark) == 0) {
            dprintf(STDOUT_FILENO, "{\"error\":\"it is stuck\",\"resources\":[\"a stand-in\"]}\n");
            _exit(EXIT_FAILURE);
        }
    }
    stage_become_helper(argv);
}

static void quit(struct cue *cue)
{
    _exit(dice_between(&cue->dice, 0, 3));
}

static void refuse(UNUSED struct cue *cue)
{
    dprintf(STDOUT_FILENO, "{\"error\":\"There is no such package.\",\"code\":\"no such code\"}\n");
    _exit(EXIT_NEVER_UP);
}

static void say_garbage(struct cue *cue)
{
    AUTO_BUF struct buf bytes = {0};
    dice_add_bytes(&cue->dice, &bytes, dice_below(&cue->dice, KIB));
    fd_write_all(STDOUT_FILENO, bytes.data, bytes.size);
    dprintf(STDOUT_FILENO, "\n");
}

static void say_half(struct cue *cue)
{
    dprintf(STDOUT_FILENO, "{\"control_token\":\"" DRIVER_TOKEN "\",\"sock");
    quit(cue);
}

static void say_too_much(UNUSED struct cue *cue)
{
    dprintf(STDOUT_FILENO, "%*s", (int)(LIMIT_HELPER_LINE_BYTES + KIB), "");
}

/* The socket stays the stand-in's own, whatever else changes. */
static void say_oddly(struct cue *cue)
{
    json_t *line = describe();
    spoil_json(line, &cue->dice);
    say_line(cue, line);
}

static void flood_stderr(struct cue *cue)
{
    AUTO_BUF struct buf bytes = {0};
    dice_add_bytes(&cue->dice, &bytes, 16 * KIB);
    for (size_t sent = 0; sent < FLOOD_BYTES; sent += bytes.size)
        fd_write_all(STDERR_FILENO, bytes.data, bytes.size);
}

static void linger(UNUSED struct cue *cue)
{
    pause();
}

static void get_stuck(struct cue *cue)
{
    AUTO_FREE char *mark = xformat("%s/" STUCK_MARK, cue->folder);
    file_write(AT_FDCWD, mark, "", 0, 0600, NULL);
    _exit(EXIT_LEFTOVERS);
}

void helper_enlist(void)
{
    static const struct fault faults[] = {
        {"never-ends", IN(CLOSING), FATE_UNHARMED, .misbehave = linger},
        {"leaves-something", IN(CLOSING), FATE_OPEN, .misbehave = get_stuck},
        {"quits", IN(BUILDING) | IN(CLOSING), FATE_LOST, .misbehave = quit},
        {"refuses", IN(BUILDING), FATE_LOST, .misbehave = refuse},
        {"garbage", IN(BUILDING), FATE_LOST, .misbehave = say_garbage},
        {"half-a-line", IN(BUILDING), FATE_LOST, .misbehave = say_half},
        {"endless-line", IN(BUILDING), FATE_LOST, .misbehave = say_too_much},
        {"tamper", IN(BUILDING), FATE_SHAKEN, .misbehave = say_oddly},
        {"floods-stderr", IN(BUILDING) | IN(CLOSING), FATE_UNHARMED, .misbehave = flood_stderr},
    };
    catalogue_add("helper", faults, COUNT_OF(faults));
}
