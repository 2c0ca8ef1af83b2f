/* A test for each of nng's faults that wire.c works around, and of blobs in shared memory. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/link/mailbox.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/link/wire.h"
#include "actors/runtime/process/child.h"
#include "tests/unit/unit.h"

#define ROUNDS 60
#define PATIENCE_S 120

static char folder[] = "/tmp/carrel-link-XXXXXX";
static size_t heard;

static void count_bytes(UNUSED void *arg, UNUSED const char *bytes, UNUSED size_t size)
{
    heard++;
}

static size_t count_descriptors(void)
{
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, "/proc/self/fd", &names, NULL);
    return names.count;
}

static void wake(UNUSED void *arg)
{
}

/* A close that hangs keeps its descriptors, and the alarm then ends the test. */
static void await_descriptors(size_t count)
{
    struct timer tick = {0};
    while (count_descriptors() > count) {
        timer_start(&tick, 5, wake, NULL);
        loop_turn();
    }
    timer_stop(&tick);
}

static struct wire *listen_at(const char *name)
{
    struct wire *wire = wire_open(folder, name, true, count_bytes, NULL, NULL);
    assert_non_null(wire);
    return wire;
}

static int flood(const char *place, const char *name)
{
    static const char bytes[LIMIT_WIRE_BYTES];
    struct wire *wire = wire_open(place, name, false, count_bytes, NULL, NULL);
    while (wire)
        if (!wire_send(wire, bytes, sizeof(bytes)))
            usleep(100);
    return EXIT_FAILURE;
}

static void writing_to_a_peer_that_died_in_mid_flood_hangs_nothing(UNUSED void **state)
{
    struct wire *kept = listen_at("kept");
    size_t before = count_descriptors();
    for (int round = 0; round < ROUNDS; round++) {
        AUTO_FREE char *name = xformat("%d", round);
        struct wire *wire = listen_at(name);
        pid_t peer = child_spawn(
            &(struct child_spec){.argv = (const char *[]){"/proc/self/exe", folder, name, NULL}},
            NULL);
        for (heard = 0; heard < 20;)
            loop_turn();
        kill(peer, SIGKILL);
        while (waitpid(peer, NULL, WNOHANG) == 0)
            wire_send(wire, "ping", 4);
        wire_close(wire);
    }
    await_descriptors(before);
    wire_close(kept);
}

static void a_peer_that_leaves_ungreeted_costs_only_its_own_wire(UNUSED void **state)
{
    struct wire *spoilt = listen_at("spoilt");
    AUTO_FREE char *path = xformat("%s/spoilt.u", folder);
    close(socket_connect_unix(path, 0));
    wire_close(spoilt);

    struct wire *ours = listen_at("next");
    struct wire *theirs = wire_open(folder, "next", false, count_bytes, NULL, NULL);
    heard = 0;
    assert_true(wire_send(ours, "a", 1) && wire_send(theirs, "b", 1));
    while (heard < 2)
        loop_turn();
}

static void keep_message(void *kept, struct msg *msg, UNUSED const struct error *fault)
{
    assert_non_null(msg);
    *(struct buf *)kept = buf_move(&msg->blob);
}

static void a_large_blob_comes_whole_in_slices_and_its_memory_is_given_back(UNUSED void **state)
{
    AUTO_BUF struct buf sent = {0}, got = {0};
    int shared = memfd_create("shared", MFD_CLOEXEC);
    static struct mailbox sender, receiver;
    receiver = (struct mailbox){keep_message, &got, dup(shared), dup(shared)};
    sender = (struct mailbox){keep_message, NULL, dup(shared), shared};
    assert_true(mailbox_open(&receiver, folder, "box", true, NULL) &&
                mailbox_open(&sender, folder, "box", false, NULL));
    while (sent.size < 5 * MIB)
        buf_format(&sent, "%1000zu", sent.size);
    for (int round = 0; round < 2; round++) {
        assert_true(mailbox_post(&sender, (struct msg){MSG_ANSWER, .blob = sent}, NULL));
        int turns = 0;
        for (buf_free(&got); got.size == 0; turns++)
            loop_turn();
        assert_true(turns > 5 && strcmp(got.data, sent.data) == 0);
        assert_true(lseek(shared, 0, SEEK_DATA) < 0 &&
                    lseek(shared, 0, SEEK_END) == (off_t)sent.size);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3)
        return flood(argv[1], argv[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_to_a_peer_that_died_in_mid_flood_hangs_nothing),
        cmocka_unit_test(a_peer_that_leaves_ungreeted_costs_only_its_own_wire),
        cmocka_unit_test(a_large_blob_comes_whole_in_slices_and_its_memory_is_given_back),
    };
    alarm(PATIENCE_S);
    loop_base();
    int failed = mkdtemp(folder) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    file_remove_tree(AT_FDCWD, folder, NULL);
    return failed;
}
