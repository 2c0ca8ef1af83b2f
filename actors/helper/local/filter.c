#include "actors/helper/local/filter.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif
#define FIRST_X32_CALL 0x40000000

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define FAIL(cause) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (cause))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define IF(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1)
#define UNLESS(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 1, 0)
/* Programs take "not implemented" as a reason to do without. */
#define DENY(call) IF(BPF_JEQ, SYS_##call), FAIL(ENOSYS)

/* clang-format off */
static struct sock_filter program[] = {
    /* Calls of another architecture have other numbers, and would pass unseen. */
    LOAD(arch), UNLESS(BPF_JEQ, OWN_ARCH), FAIL(ENOSYS),
    LOAD(nr), IF(BPF_JGE, FIRST_X32_CALL), FAIL(ENOSYS),

    /* The user's session keyring is inherited, and the kernel's log is the host's. */
    DENY(keyctl), DENY(add_key), DENY(request_key), DENY(syslog),
    DENY(bpf), DENY(perf_event_open), DENY(userfaultfd), DENY(io_uring_setup),

    /* A virtual machine's sockets to its hypervisor belong to no network namespace. */
    UNLESS(BPF_JEQ, SYS_socket), ALLOW,
    LOAD(args), IF(BPF_JEQ, AF_VSOCK), FAIL(EAFNOSUPPORT),
    ALLOW,
};
/* clang-format on */

bool filter_install(struct error *err)
{
    struct sock_fprog filter = {.len = COUNT_OF(program), .filter = program};
    /* Older kernels would otherwise turn on a costly mitigation for every filtered process. */
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                    &filter) == 0) ||
           error_errno(err, "filter system calls");
}
