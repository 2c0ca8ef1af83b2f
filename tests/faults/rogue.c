/* Wholly bad actors, which take the place of a good one that the trial kills. */
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "actors/runtime/link/wire.h"
#include "actors/runtime/loop/loop.h"
#include "mcp/result.h"
#include "tests/faults/processes.h"
#include "tests/faults/raw.h"
#include "tests/faults/roles.h"
#include "tests/faults/spoil.h"
#include "tests/faults/trial.h"

#define BABBLE_MESSAGES 12
#define BABBLE_WAIT_MS 100
#define FLOOD_MESSAGES 20000

struct rogue {
    void (*live)(struct cue *cue, const char *link);
    int generations;
};

static void die(UNUSED struct cue *cue, UNUSED const char *link)
{
}

static void never_dial(UNUSED struct cue *cue, UNUSED const char *link)
{
    pause();
}

static void stall(struct cue *cue, const char *link)
{
    AUTO_FREE char *upward = xformat("%s.u", link);
    raw_stall(cue->folder, upward, RAW_PAIR, &cue->dice);
    pause();
}

static struct {
    struct cue *cue;
    struct wire *wire;
    uint64_t said;
    struct timer silence;
} rogue_link;

static void say(struct msg msg)
{
    AUTO_BUF struct buf bytes = {0};
    msg.sequence = ++rogue_link.said;
    msg_encode(&bytes, &msg);
    while (!wire_send(rogue_link.wire, bytes.data, bytes.size))
        usleep(1000);
    msg_free(&msg);
}

static void dial(struct cue *cue, const char *link, wire_fn *on_bytes)
{
    rogue_link.cue = cue;
    rogue_link.wire = wire_open(cue->folder, link, false, on_bytes, NULL, NULL);
    if (!rogue_link.wire)
        _exit(EXIT_FAILURE);
}

static void flood(struct cue *cue, const char *link)
{
    dial(cue, link, NULL);
    while (rogue_link.said < FLOOD_MESSAGES)
        say((struct msg){MSG_STATUS});
}

static struct msg invent(struct dice *dice, uint64_t call_id)
{
    static const struct {
        enum msg_type type;
        const char *body, *blob;
    } models[] = {
        {MSG_ANSWER, "{\"action_count\":1}",
         RESULT_OPENING "{\"type\":\"text\",\"text\":\"{}\"}]}"},
        {MSG_ANSWER, "{}", RESULT_OPENING "]}}\n{\"id\":1,\"result\":{}"},
        {MSG_ANSWER, "{}", "\"}]}"},
        {MSG_ANSWER, "{\"plain\":true}", "{\"result\":{\"a\":1}}"},
        {MSG_ANSWER, "{\"plain\":true}",
         "{\"result\":{},\"blocks\":[{\"type\":\"image\",\"data\":4}]}"},
        {MSG_ANSWER, "{\"plain\":true}",
         "{\"error\":{\"code\":\"\",\"category\":\"c\",\"message\":\"\",\"details\":{}}}"},
        {MSG_STATUS, "{\"phase\":\"p\",\"line\":\"l\",\"provider\":\"\",\"action_count\":1}", ""},
        {MSG_LOST, "{\"cause\":\"c\"}", ""},
        {MSG_RELEASE, "{}", ""},
    };
    const __auto_type model = &DICE_PICK(dice, models);
    struct msg msg = {model->type, 0, call_id, json_parse(model->body, strlen(model->body))};
    buf_add_text(&msg.blob, model->blob);
    if (dice_below(dice, 2))
        spoil_json(msg.body, dice);
    return msg;
}

static void babble_once(void *call_id)
{
    if (rogue_link.said == BABBLE_MESSAGES)
        _exit(EXIT_FAILURE);
    say(invent(&rogue_link.cue->dice, call_id ? *(uint64_t *)call_id : 0));
    timer_start(&rogue_link.silence, BABBLE_WAIT_MS, babble_once, NULL);
}

static void on_heard(UNUSED void *arg, const char *bytes, size_t size)
{
    AUTO_MSG struct msg heard = {0};
    if (msg_decode(bytes, size, &heard, NULL) && heard.type == MSG_CALL)
        babble_once(&heard.id);
}

/* Answers whatever it hears with something of about the right form. */
static void babble(struct cue *cue, const char *link)
{
    dial(cue, link, on_heard);
    timer_start(&rogue_link.silence, BABBLE_WAIT_MS, babble_once, NULL);
    loop_run();
}

void rogue_main(struct cue *cue, const char *link)
{
    const struct rogue *rogue = cue_fault(cue)->detail;
    rogue->live(cue, link);
    _exit(EXIT_FAILURE);
}

static bool summon(struct trial *trial)
{
    const struct rogue *rogue = trial->fault->detail;
    trial->cue->rogues = rogue->generations;
    return processes_signal(trial->cue->actor, SIGKILL);
}

void rogue_enlist(void)
{
    static const struct rogue absent = {never_dial, 1}, stalled = {stall, 1}, brief = {die, 3},
                              hopeless = {die, INT_MAX}, flooding = {flood, 1},
                              babbling = {babble, 3};
    static const struct fault faults[] = {
        {"never-dials", IN_ANY, FATE_KEPT, TRAIT_NEW_ACTOR, "does not answer", summon,
         .detail = &absent},
        {"half-a-message", IN_ANY, FATE_KEPT, TRAIT_NEW_ACTOR, "killing its actor", summon,
         .detail = &stalled},
        {"dies-thrice", IN_ANY, FATE_KEPT, TRAIT_NEW_ACTOR, "exited with status 1", summon,
         .detail = &brief},
        {"dies-for-ever", IN_ANY, FATE_LOST, TRAIT_NEW_ACTOR, "restarted over", summon,
         .detail = &hopeless},
        {"floods", IN_ANY, FATE_KEPT, TRAIT_NEW_ACTOR, "killing its actor", summon,
         .detail = &flooding},
        {"babbles", IN_ANY, FATE_OPEN, TRAIT_NEW_ACTOR | TRAIT_LIES, NULL, summon,
         .detail = &babbling},
    };
    catalogue_add("rogue-actor", faults, COUNT_OF(faults));
}
