/* A proxy on the link between the real supervisor and the real actor. To each of them it can be a
 * bad peer. It is a child of the actor, so the process that the supervisor watches and kills is the
 * real one. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "actors/runtime/link/wire.h"
#include "actors/runtime/loop/loop.h"
#include "tests/faults/roles.h"
#include "tests/faults/spoil.h"
#include "tests/faults/stage.h"

#define FLOOD_MESSAGES 1500
#define LINK_ENDED "killing its actor|ending the link to the supervisor"

/* One direction of the link. A blob in shared memory stays there, and only its place is passed on.
 */
struct passage {
    struct cue *cue;
    enum direction direction;
    struct wire *to;
    uint64_t added;  /* messages of our own, by which the later numbers go up */
    struct msg msg;  /* the one in hand, numbered as the receiver expects */
    struct msg late; /* one to send after the next */
};

static void send_msg(struct passage *passage, const struct msg *msg)
{
    AUTO_BUF struct buf bytes = {0};
    msg_encode(&bytes, msg);
    wire_send(passage->to, bytes.data, bytes.size);
}

static void pass_on(struct passage *passage)
{
    send_msg(passage, &passage->msg);
}

static void add_message(struct passage *passage, struct msg msg)
{
    passage->added++;
    msg.sequence = ++passage->msg.sequence;
    send_msg(passage, &msg);
}

static void drop(UNUSED struct passage *passage)
{
}

static void delay(struct passage *passage)
{
    usleep(1000 * (unsigned)dice_between(&passage->cue->dice, 20, 1200));
    pass_on(passage);
}

static void hang(UNUSED struct passage *passage)
{
    pause();
}

static void hang_up(UNUSED struct passage *passage)
{
    _exit(EXIT_SUCCESS);
}

static void repeat(struct passage *passage)
{
    pass_on(passage);
    pass_on(passage);
}

/* A repeat that the sequence numbers do not show. */
static void replay(struct passage *passage)
{
    pass_on(passage);
    add_message(passage, passage->msg);
}

static void reorder(struct passage *passage)
{
    passage->late = passage->msg;
    passage->msg = (struct msg){0};
}

static void flood(struct passage *passage)
{
    static const enum msg_type to_actor[] = {MSG_PING, MSG_CANCEL};
    enum msg_type type =
        passage->direction == TO_ACTOR ? DICE_PICK(&passage->cue->dice, to_actor) : MSG_STATUS;
    pass_on(passage);
    for (int i = 0; i < FLOOD_MESSAGES; i++)
        add_message(passage, (struct msg){type});
}

static void change_id(struct passage *passage)
{
    passage->msg.id = passage->direction == TO_ACTOR ? 0 : dice_roll(&passage->cue->dice);
    pass_on(passage);
}

static void tamper(struct passage *passage)
{
    struct msg *msg = &passage->msg;
    json_auto_t *blob = json_parse(msg->blob.data, msg->blob.size);
    bool spoils_blob = msg->type == MSG_CALL || json_get_bool(msg->body, "plain");
    spoil_json(blob && spoils_blob && dice_below(&passage->cue->dice, 2) ? blob : msg->body,
               &passage->cue->dice);
    if (blob) {
        buf_truncate(&msg->blob, 0);
        json_write(&msg->blob, blob);
    }
    pass_on(passage);
}

static void spoil(struct passage *passage)
{
    struct cue *cue = passage->cue;
    AUTO_BUF struct buf bytes = {0};
    spoil_message(cue_fault(cue)->detail, &passage->msg, &cue->dice, &bytes);
    wire_send(passage->to, bytes.data, bytes.size);
}

static bool is_chance(const struct passage *passage, const struct fault *fault)
{
    bool needs_call =
        fault->mangle == replay || fault->mangle == change_id || fault->mangle == tamper;
    return fault->direction == passage->direction &&
           (!needs_call || passage->msg.type == MSG_CALL || passage->msg.type == MSG_ANSWER);
}

static void on_bytes(void *arg, const char *bytes, size_t size)
{
    struct passage *passage = arg;
    if (!msg_decode(bytes, size, &passage->msg, NULL))
        _exit(EXIT_FAILURE);
    passage->msg.sequence += passage->added;

    AUTO_MSG struct msg late = passage->late;
    passage->late = (struct msg){0};
    const struct fault *fault = cue_fault(passage->cue);
    (is_chance(passage, fault) && cue_fire(passage->cue) ? fault->mangle : pass_on)(passage);
    if (late.body)
        send_msg(passage, &late);
    msg_free(&passage->msg);
}

/* Closes `ready_fd` once the actor can dial. */
_Noreturn static void relay(struct cue *cue, const char *link, const char *own_link, int ready_fd)
{
    dup2(ready_fd, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1); /* the helper's streams must end when the product closes them */
    struct passage down = {cue, TO_ACTOR}, up = {cue, TO_SUPERVISOR};
    up.to = wire_open(cue->folder, link, false, on_bytes, &down, NULL);
    down.to = wire_open(cue->folder, own_link, true, on_bytes, &up, NULL);
    if (!up.to || !down.to)
        _exit(EXIT_FAILURE);
    close(STDOUT_FILENO);
    loop_run();
    _exit(EXIT_SUCCESS);
}

/* Gives the name of the link that the actor is to dial. */
static char *start_proxy(struct cue *cue, const char *link)
{
    char *own_link = xformat("p%s", link);
    int ready[2];
    pid_t actor = getpid();
    pid_t pid = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == actor)
            relay(cue, link, own_link, ready[1]);
    }
    if (pid <= 0)
        _exit(EXIT_FAILURE);
    close(ready[1]);
    (void)!read(ready[0], &(char){0}, 1);
    return own_link;
}

void proxy_main(char **argv)
{
    struct cue *cue = cue_take(argv[1]);
    cue->actor = getpid();
    cue->actors++;
    if (cue->rogues > 0) {
        cue->rogues--;
        rogue_main(cue, argv[2]);
    }
    if (cue_fault(cue)->mangle && !cue->fired)
        argv[2] = start_proxy(cue, argv[2]);
    stage_become_actor(argv);
}

static void enlist(struct fault fault)
{
    fault.phases = IN_ANY;
    fault.traits |= fault.fate == FATE_UNHARMED ? 0 : TRAIT_NEW_ACTOR;
    fault.direction = TO_SUPERVISOR;
    catalogue_add("from-actor", &fault, 1);

    /* Only the first actor can start the helper, so a start fails if its own call is damaged. */
    fault.fate = fault.fate == FATE_KEPT ? FATE_SHAKEN : fault.fate;
    fault.direction = TO_ACTOR;
    catalogue_add("from-supervisor", &fault, 1);
}

void proxy_enlist(void)
{
    static const struct fault faults[] = {
        {"hang", .fate = FATE_KEPT, .logged = "does not answer", .mangle = hang},
        {"hang-up", .fate = FATE_KEPT, .logged = "its actor", .mangle = hang_up},
        {"drop", .fate = FATE_KEPT, .logged = LINK_ENDED, .mangle = drop},
        {"delay", .fate = FATE_UNHARMED, .mangle = delay},
        {"repeat", .fate = FATE_KEPT, .logged = LINK_ENDED, .mangle = repeat},
        {"replay", .fate = FATE_KEPT, .logged = LINK_ENDED, .mangle = replay},
        {"reorder", .fate = FATE_KEPT, .logged = LINK_ENDED, .mangle = reorder},
        {"flood", .fate = FATE_KEPT, .mangle = flood},
        {"wrong-id", .fate = FATE_KEPT, .logged = LINK_ENDED, .mangle = change_id},
        {"tamper", .fate = FATE_OPEN, .traits = TRAIT_LIES, .mangle = tamper},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        enlist(faults[i]);
    for (const struct spoiler *spoiler = spoilers; spoiler->name; spoiler++)
        enlist((struct fault){spoiler->name, .fate = FATE_KEPT, .logged = LINK_ENDED,
                              .mangle = spoil, .detail = spoiler});
}
