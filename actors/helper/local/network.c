#include "actors/helper/local/network.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/lifeline.h"
#include "actors/helper/local/advice.h"
#include "actors/helper/local/resolver.h"
#include "actors/helper/output.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/process/job.h"
#include "proto/settings.h"
#include "proto/text.h"

#define SETUP_TIMEOUT_MS 20000

/* slirp4netns's own: its gateway stands for the host, and its resolver asks the host's. */
#define SLIRP_RANGE "10.0.2.0/24"
#define SLIRP_RESOLVER "10.0.2.3"

#define NEVER "0.0.0.0/8, 127.0.0.0/8, 224.0.0.0/3, " SLIRP_RANGE
#define PRIVATE                                                                                    \
    "10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.0.0.0/24, 192.168.0.0/16, "     \
    "198.18.0.0/15"

static bool read_allowed(struct words *ranges, struct error *err)
{
    const char *setting = setting_text(CARREL_NETWORK_ALLOW);
    AUTO_FREE char *copy = xstrdup(setting ? setting : "");
    for (char *rest = copy, *range; (range = strsep(&rest, ", "));) {
        if (!*range)
            continue;
        struct in_addr parsed;
        AUTO_FREE char *address = xstrndup(range, strcspn(range, "/"));
        if (inet_pton(AF_INET, address, &parsed) != 1 ||
            !text_matches(range, "^[0-9.]+(/([12]?[0-9]|3[0-2]))?$"))
            return error_set(err, ERROR_FAILED,
                             "CARREL_NETWORK_ALLOW has \"%s\". It takes IPv4 addresses and ranges, "
                             "such as 192.168.1.0/24, separated by commas.",
                             range);
        words_add(ranges, range);
    }
    return true;
}

/* An ordinary user's PATH often lacks sbin. */
static char *find_nft(void)
{
    char *found = child_find("nft");
    return found || access("/usr/sbin/nft", X_OK) < 0 ? found : xstrdup("/usr/sbin/nft");
}

bool network_check(struct error *err)
{
    AUTO_WORDS struct words allowed = {0};
    AUTO_FREE char *relay = child_find("slirp4netns");
    AUTO_FREE char *nft = find_nft();
    if (!relay || !nft) {
        AUTO_FREE char *advice = advice_install("slirp4netns nftables", "slirp4netns nftables");
        return error_set(err, ERROR_FAILED, "The outbound network needs slirp4netns and nft. %s",
                         advice);
    }
    if (access("/dev/net/tun", R_OK | W_OK) < 0)
        return error_set(
            err, ERROR_FAILED,
            "The outbound network needs /dev/net/tun. Run `sudo modprobe tun` and "
            "`sudo chmod 666 /dev/net/tun`, or start the container with `--device /dev/net/tun`.");
    return read_allowed(&allowed, err);
}

static bool refuse_host(struct buf *rules, struct error *err)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) < 0)
        return error_errno(err, "list the host's addresses");
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        char text[INET_ADDRSTRLEN];
        if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET)
            buf_format(rules, "ip daddr %s goto refuse;",
                       inet_ntop(AF_INET, &((struct sockaddr_in *)one->ifa_addr)->sin_addr, text,
                                 sizeof(text)));
    }
    freeifaddrs(all);
    return true;
}

static bool write_rules(struct buf *rules, struct error *err)
{
    AUTO_WORDS struct words allowed = {0};
    buf_add_text(rules, "table inet carrel {"
                        "chain refuse { meta l4proto tcp reject with tcp reset; reject; };"
                        "chain out { type filter hook output priority 0;"
                        "oifname lo accept;"
                        "meta nfproto != ipv4 goto refuse;"
                        "ip daddr " SLIRP_RESOLVER " meta l4proto { tcp, udp } th dport 53 accept;"
                        "ip daddr { " NEVER " } goto refuse;");
    if (!refuse_host(rules, err) || !read_allowed(&allowed, err))
        return false;
    for (size_t i = 0; i < allowed.count; i++)
        buf_format(rules, "ip daddr %s accept;", allowed.items[i]);
    buf_add_text(rules, "ip daddr { " PRIVATE " } goto refuse; }; }");
    return true;
}

static bool raise_firewall(const char *pid, struct error *err)
{
    AUTO_BUF struct buf rules = {0};
    AUTO_FREE char *nft = find_nft();
    if (!write_rules(&rules, err))
        return false;
    struct job_spec spec = {.child.argv =
                                (const char *const[]){"nsenter", "--target", pid, "--user", "--net",
                                                      nft, rules.data, NULL},
                            .timeout_ms = SETUP_TIMEOUT_MS};
    struct job_result result;
    if (!job_run(&spec, &result, err))
        return false;
    const char *said = buf_text(&result.err);
    bool raised =
        job_succeeded(&result) ||
        error_set(err, ERROR_FAILED, "The computer's firewall cannot be set up: nft %s: %.*s",
                  child_ending(result.status).text, (int)strcspn(said, "\n"), said);
    job_result_free(&result);
    return raised;
}

/* Later, the computer goes on without its network. */
static void on_relay_exit(void *arg, int status)
{
    struct network *network = arg;
    network->status = status;
    output_close(&network->complaints);
}

static bool await_relay(struct network *network, int ready_fd, struct error *err)
{
    if (lifeline_wait_readable(ready_fd, &network->relay, SETUP_TIMEOUT_MS, err))
        return true;
    AUTO_FREE char *said = text_last_line(buf_text(&network->complaints.kept));
    if (!lifeline_check(err))
        return false;
    if (network->relay.pid)
        return error_set(err, ERROR_FAILED, "The outbound network was not set up within %d s.",
                         SETUP_TIMEOUT_MS / 1000);
    return error_set(err, ERROR_FAILED, "The outbound network cannot be set up: slirp4netns %s: %s",
                     child_ending(network->status).text, said);
}

/* An ordinary user may mount only as root of the computer's user namespace, which is what the
 * relay would become in any case. */
static bool get_own_mounts(const char *pid, struct error *err)
{
    AUTO_FREE char *path = xformat("/proc/%s/ns/user", pid);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool may_mount = geteuid() == 0 || (setns(fd, CLONE_NEWUSER) == 0 && setresgid(0, 0, 0) == 0 &&
                                        setresuid(0, 0, 0) == 0);
    return (may_mount && unshare(CLONE_NEWNS) == 0) || error_errno(err, "make a mount namespace");
}

_Noreturn static void become_relay(const char *pid, const int *fds, int fd_count)
{
    const char *const argv[] = {"slirp4netns",
                                "--configure",
                                "--mtu=65520",
                                ("--cidr=" SLIRP_RANGE),
                                "--disable-host-loopback",
                                "--enable-sandbox",
                                "--enable-seccomp",
                                "--ready-fd=3",
                                "--exit-fd=4",
                                pid,
                                "tap0",
                                NULL};
    struct error err;
    child_reset_signals();
    if (!child_place_descriptors(fds, fd_count, &(int){-1}))
        _exit(EXIT_FAILURE);
    if (get_own_mounts(pid, &err) && resolver_simplify(&err)) {
        execvp(argv[0], (char *const *)argv);
        error_fill_errno(&err, "run it");
    }
    dprintf(STDERR_FILENO, "%s\n", err.text);
    _exit(EXIT_FAILURE);
}

static bool start_relay(struct network *network, const char *pid, struct error *err)
{
    /* Its end of the first pipe is kept open, so that only its word wakes us. */
    AUTO_FD int ready_fd = -1, its_ready_fd = -1, its_exit_fd = -1;
    if (!fd_pipe(&ready_fd, &its_ready_fd, err) || !fd_pipe(&its_exit_fd, &network->exit_fd, err) ||
        !output_open(&network->complaints, false, err))
        return false;
    const int fds[] = {-1, -1, network->complaints.write_fd, its_ready_fd, its_exit_fd};
    pid_t relay = fork();
    if (relay == 0)
        become_relay(pid, fds, COUNT_OF(fds));
    return (relay > 0 || error_errno(err, "run slirp4netns")) &&
           (child_watch(&network->relay, relay, on_relay_exit, network) ||
            error_errno(err, "watch slirp4netns")) &&
           await_relay(network, ready_fd, err);
}

bool network_open(struct network *network, pid_t pid, struct error *err)
{
    AUTO_FREE char *number = xformat("%d", pid);
    return raise_firewall(number, err) && start_relay(network, number, err);
}

void network_close(struct network *network)
{
    pid_t relay = network->relay.pid;
    fd_close(&network->exit_fd);
    child_signal(&network->relay, SIGKILL);
    child_unwatch(&network->relay);
    if (relay)
        waitpid(relay, NULL, 0);
    output_free(&network->complaints);
}

/* No process can come back from a user namespace, so a child goes. */
int network_make_socket(int pidfd, int family)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    AUTO_FD int ours = pair[0], theirs = pair[1];
    pid_t pid = fork();
    if (pid == 0)
        _exit(setns(pidfd, CLONE_NEWUSER | CLONE_NEWNET) < 0 ||
              !socket_send_fd(theirs, socket(family, SOCK_STREAM, 0)));
    fd_close(&theirs);
    int fd = socket_receive_fd(ours);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return fd;
}
