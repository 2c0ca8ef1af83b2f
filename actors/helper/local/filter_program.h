/* The filter itself, for filter.c and for the shim, which hands it to CRIU. */
#pragma once

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif
#define FIRST_X32_CALL 0x40000000
#define PRCTL_SET_MDWE 65

/* Older kernels would otherwise turn on a costly mitigation for every filtered process. */
#define FILTER_FLAGS SECCOMP_FILTER_FLAG_SPEC_ALLOW

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define FAIL(cause) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (cause))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define IF(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1)
#define UNLESS(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 1, 0)
/* Programs take "not implemented" as a reason to do without. */
#define DENY(call) IF(BPF_JEQ, SYS_##call), FAIL(ENOSYS)

/* clang-format off */
static struct sock_filter filter_program[] = {
    /* Calls of another architecture have other numbers, and would pass unseen. */
    LOAD(arch), UNLESS(BPF_JEQ, OWN_ARCH), FAIL(ENOSYS),
    LOAD(nr), IF(BPF_JGE, FIRST_X32_CALL), FAIL(ENOSYS),

    /* The user's session keyring is inherited, and the kernel's log is the host's. */
    DENY(keyctl), DENY(add_key), DENY(request_key), DENY(syslog),
    DENY(bpf), DENY(perf_event_open), DENY(userfaultfd), DENY(io_uring_setup),

    /* No snapshot can see what these would forbid, so a copy would be less confined. */
    DENY(landlock_create_ruleset),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 4),
    LOAD(args), IF(BPF_JEQ, PRCTL_SET_MDWE), FAIL(EINVAL), ALLOW,

    /* A virtual machine's sockets to its hypervisor belong to no network namespace. */
    UNLESS(BPF_JEQ, SYS_socket), ALLOW,
    LOAD(args), IF(BPF_JEQ, AF_VSOCK), FAIL(EAFNOSUPPORT),
    ALLOW,
};
/* clang-format on */
