#include "actors/helper/local/filter.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "actors/helper/local/filter_program.h"

bool filter_install(bool bars_set_id, struct error *err)
{
    struct sock_fprog filter = {.len = COUNT_OF(filter_program), .filter = filter_program};
    return ((!bars_set_id || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) &&
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, FILTER_FLAGS, &filter) == 0) ||
           error_errno(err, "filter system calls");
}
