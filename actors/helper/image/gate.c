#include "actors/helper/image/gate.h"

#include <signal.h>
#include <sys/wait.h>

#include "actors/helper/image/host.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/owned.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/link/address.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/process/child.h"
#include "proto/text.h"

bool gate_is_needed(const struct layer *layer)
{
    return layer->names_addresses && owned_folder() && !address_all_allowed();
}

bool gate_open(struct gate *gate, const struct layer *layer, const struct base *base,
               struct error *err)
{
    if (!gate_is_needed(layer))
        return true;
    AUTO_FD int listen_fd = socket_listen_tcp("127.0.0.1", 0, err);
    AUTO_FREE char *program = places_program("carrel-gate");
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, program);
    host_list_mirrors(base, &argv);
    const struct child_spec spec = {.argv = words_list(&argv),
                                    .fds = {-1, -1, -1, listen_fd},
                                    .fd_count = GATE_LISTEN_FD + 1,
                                    .death_signal = SIGKILL};
    pid_t pid = listen_fd < 0 ? -1 : child_spawn(&spec, err);
    if (pid > 0)
        *gate = (struct gate){pid, socket_port(listen_fd)};
    return pid > 0;
}

void gate_add_environment(const struct gate *gate, struct words *env)
{
    AUTO_WORDS struct words hosts = {0};
    host_environment(&hosts);
    for (size_t i = 0; i < hosts.count; i++)
        if (!gate->pid || !text_matches(hosts.items[i], "^[a-z]+_proxy="))
            words_add(env, hosts.items[i]);
    if (!gate->pid)
        return;
    words_format(env, "http_proxy=http://127.0.0.1:%d", gate->port);
    words_format(env, "https_proxy=http://127.0.0.1:%d", gate->port);
    words_add(env, "no_proxy="); /* Docker adds its client's own */
}

void gate_close(struct gate *gate)
{
    if (!gate->pid)
        return;
    kill(gate->pid, SIGKILL);
    waitpid(gate->pid, NULL, 0);
}
