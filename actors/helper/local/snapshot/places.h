/* What the helper, the freezer and the shim agree on. The last two run with a /run of their own. */
#pragma once

#define FREEZER_IMAGE "/run/image"
#define FREEZER_FOLDER "/run/freezer"
#define FREEZER_PROGRAM FREEZER_FOLDER "/carrel-freezer"
#define FREEZER_SHIM FREEZER_FOLDER "/carrel-shim.so"
#define FREEZER_CRIU "/run/criu-files"

/* In an image: what CRIU has found out about this kernel, which takes it longer than a restore. */
#define IMAGE_KERNEL_FACTS "kernel"

#define DUMPED_VARIABLE "CARREL_DUMPED"

/* Process 1 cannot end by a signal, so a restore adds that of init to this for its exit status. */
#define FREEZER_SIGNAL_BASE 128

/* Begins a line that says better than CRIU's own why it has failed. */
#define CAUSE_MARK "carrel: "

/* A cause that is likely to pass. */
#define CAUSE_IN_TRANSIT "a program has not yet taken an open file that another has sent it"

/* Init's descriptors 0 to 3 lead out of the computer, as do the driver's connections. CRIU is shown
 * files in their place, whose inodes are these numbers plus one, and a copy gets new ones. */
enum outside {
    OUTSIDE_STDIN,
    OUTSIDE_STDOUT,
    OUTSIDE_STDERR,
    OUTSIDE_LISTENER,
    OUTSIDE_CONNECTION,
    OUTSIDE_COUNT
};
