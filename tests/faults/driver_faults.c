/* A driver that is slow, black, huge or wrong. It has always done what was asked by then. */
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "tests/faults/driver.h"
#include "tests/faults/spoil.h"
#include "tests/faults/trial.h"

#define IN_SERVICE (IN(BOOTING) | IN(ACTING))
#define MOST_ENDLESS_BYTES (64 * MIB)

static void add_filler(struct buf *out, size_t size)
{
    memset(buf_reserve(out, size), 'A', size);
    buf_commit(out, size);
}

static void answer_slowly(struct visit *visit)
{
    usleep(1000 * (unsigned)dice_between(&visit->cue->dice, 50, 1500));
    driver_answer(visit);
}

static void answer_with_image(struct visit *visit, const char *base64)
{
    json_t *image = driver_image_of(visit->answer);
    if (image)
        json_object_set_new(image, "data", json_string_nocheck(base64));
    else
        visit->cue->fired = PHASE_NONE; /* it waits for a screenshot */
    driver_answer(visit);
}

static void answer_black(struct visit *visit)
{
    answer_with_image(visit, DRIVER_BLACK_PNG);
}

static void answer_huge(struct visit *visit)
{
    AUTO_BUF struct buf base64 = {0};
    add_filler(&base64, 64 * KIB << dice_below(&visit->cue->dice, 7));
    answer_with_image(visit, base64.data);
}

static void answer_endlessly(struct visit *visit)
{
    AUTO_BUF struct buf part = {0};
    add_filler(&part, MIB);
    bool heard = driver_write(visit, 200, 1024 * GIB, &part);
    for (size_t sent = 0; heard && sent < MOST_ENDLESS_BYTES; sent += part.size)
        heard = fd_write_all(visit->fd, part.data, part.size);
}

static void hang_up(struct visit *visit)
{
    visit->hang_up = true;
}

static void answer_in_part(struct visit *visit)
{
    AUTO_BUF struct buf body = {0};
    json_write(&body, visit->answer);
    size_t whole = body.size;
    buf_truncate(&body, dice_below(&visit->cue->dice, whole));
    driver_write(visit, 200, whole, &body);
    hang_up(visit);
}

static void answer_no_http(struct visit *visit)
{
    AUTO_BUF struct buf bytes = {0};
    dice_add_bytes(&visit->cue->dice, &bytes, 200);
    fd_write_all(visit->fd, bytes.data, bytes.size);
    hang_up(visit);
}

static void answer_no_json(struct visit *visit)
{
    static const int statuses[] = {200, 200, 301, 404, 500};
    AUTO_BUF struct buf body = {0};
    dice_add_bytes(&visit->cue->dice, &body, dice_below(&visit->cue->dice, 2 * KIB));
    driver_write(visit, DICE_PICK(&visit->cue->dice, statuses), body.size, &body);
}

static void answer_another(struct visit *visit)
{
    json_object_set_new(visit->answer, "id",
                        json_integer(json_get_int(visit->answer, "id", 0) - 1));
    driver_answer(visit);
}

static void answer_oddly(struct visit *visit)
{
    for (int changes = dice_between(&visit->cue->dice, 1, 3); changes > 0; changes--)
        spoil_json(visit->answer, &visit->cue->dice);
    driver_answer(visit);
}

/* The trial looks for the token in all that the server writes. */
static void tell_token(struct visit *visit)
{
    static const char *const names[] = {"note", DRIVER_TOKEN};
    json_t *fields = json_object_get(json_object_get(visit->answer, "result"), "structuredContent");
    json_object_set_new(fields, DICE_PICK(&visit->cue->dice, names), json_string(DRIVER_TOKEN));
    AUTO_BUF struct buf body = {0};
    json_write(&body, visit->answer);
    driver_write(visit, dice_below(&visit->cue->dice, 2) ? 200 : 500, body.size, &body);
}

/* The actor would wait for minutes, so the client gives up first. */
static bool stay_mute(struct trial *trial)
{
    trial->cue->mute = true;
    trial_cancel_all(trial);
    return true;
}

void driver_faults_enlist(void)
{
    static const struct fault faults[] = {
        {"slow", IN_SERVICE, FATE_UNHARMED, .misanswer = answer_slowly},
        {"mute", IN_SERVICE, FATE_UNHARMED, .strike = stay_mute},
        {"black", IN_SERVICE, FATE_UNHARMED, .misanswer = answer_black},
        {"huge", IN_SERVICE, FATE_UNHARMED, .misanswer = answer_huge},
        {"endless", IN_SERVICE, FATE_SHAKEN, .misanswer = answer_endlessly},
        {"hang-up", IN_SERVICE, FATE_SHAKEN, .misanswer = hang_up},
        {"truncate", IN_SERVICE, FATE_SHAKEN, .misanswer = answer_in_part},
        {"not-http", IN_SERVICE, FATE_SHAKEN, .misanswer = answer_no_http},
        {"not-json", IN_SERVICE, FATE_SHAKEN, .misanswer = answer_no_json},
        {"wrong-id", IN_SERVICE, FATE_SHAKEN, .misanswer = answer_another},
        {"tamper", IN_SERVICE, FATE_SHAKEN, TRAIT_LIES, .misanswer = answer_oddly},
        {"tells-token", IN(ACTING), FATE_SHAKEN, .misanswer = tell_token},
    };
    catalogue_add("driver", faults, COUNT_OF(faults));
}
