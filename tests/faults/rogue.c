/* Wholly bad actors, which take the place of a good one that the trial kills. */
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "actors/runtime/wire.h"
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
    raw_stall(cue->folder, link, RAW_PAIR, &cue->dice);
    pause();
}

static nng_socket dial(const struct cue *cue, const char *link)
{
    nng_socket socket;
    if (!wire_open(&socket, wire_make_pair, cue->folder, link, false, NULL))
        _exit(EXIT_FAILURE);
    return socket;
}

static void say(const struct cue *cue, nng_socket socket, const struct msg *msg)
{
    nng_msg *bytes = NULL;
    nng_msg_alloc(&bytes, 0);
    wire_pack(cue->folder, msg, xcheck(bytes), NULL, NULL);
    nng_sendmsg(socket, bytes, 0);
}

static void flood(struct cue *cue, const char *link)
{
    nng_socket socket = dial(cue, link);
    for (uint64_t sequence = 1; sequence <= FLOOD_MESSAGES; sequence++)
        say(cue, socket, &(struct msg){MSG_STATUS, sequence});
}

static struct msg invent(struct dice *dice, uint64_t sequence, uint64_t call_id)
{
    static const struct {
        enum msg_type type;
        const char *body;
    } models[] = {
        {MSG_ANSWER, "{\"result\":{\"a\":1},\"blocks\":[{\"type\":\"text\",\"text\":\"b\"}]}"},
        {MSG_ANSWER,
         "{\"result\":{},\"blocks\":[{\"type\":\"image\",\"data\":4,\"mimeType\":\"\"}]}"},
        {MSG_ANSWER, "{\"error\":{\"code\":\"timeout\",\"message\":\"m\",\"details\":{\"a\":1}}}"},
        {MSG_ANSWER,
         "{\"error\":{\"code\":\"\",\"category\":\"c\",\"message\":\"\",\"details\":{}}}"},
        {MSG_STATUS, "{\"phase\":\"p\",\"line\":\"l\",\"provider\":\"\",\"action_count\":1}"},
        {MSG_LOST, "{\"cause\":\"c\"}"},
        {MSG_RELEASE, "{}"},
    };
    const __auto_type model = &DICE_PICK(dice, models);
    struct msg msg = {model->type, sequence, call_id, json_parse(model->body, strlen(model->body))};
    if (strstr(model->body, "image"))
        buf_add_text(&msg.blob, dice_below(dice, 2) ? "AAAA" : "\"}]}");
    if (dice_below(dice, 2))
        spoil_json(msg.body, dice);
    return msg;
}

/* Answers whatever it hears with something of about the right form. */
static void babble(struct cue *cue, const char *link)
{
    nng_socket socket = dial(cue, link);
    nng_socket_set_ms(socket, NNG_OPT_RECVTIMEO, BABBLE_WAIT_MS);
    for (uint64_t sequence = 1; sequence <= BABBLE_MESSAGES;) {
        nng_msg *bytes;
        AUTO_MSG struct msg heard = {0};
        if (nng_recvmsg(socket, &bytes, 0) == 0 && wire_unpack(cue->folder, bytes, &heard, NULL) &&
            heard.type != MSG_CALL)
            continue;
        AUTO_MSG struct msg said = invent(&cue->dice, sequence++, heard.id);
        say(cue, socket, &said);
    }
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
