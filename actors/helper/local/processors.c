#include "actors/helper/local/processors.h"

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"

#define PROCESSORS "/devices/system/cpu"

static const char *const lists[] = {"kernel_max", "offline", "online", "possible", "present", NULL};

/* Without these, a program that counts cores or sockets finds none. */
static const char *const topology[] = {
    "core_id",         "core_siblings",        "physical_package_id",
    "thread_siblings", "thread_siblings_list", NULL};

static bool copy_files(const char *sys_folder, const char *folder, const char *const *names,
                       struct error *err)
{
    AUTO_FREE char *made = xformat("%s%s", sys_folder, folder);
    if (!file_make_folders(AT_FDCWD, made, 0755, err))
        return false;
    for (; *names; names++) {
        AUTO_FREE char *from = xformat("/sys%s/%s", folder, *names);
        AUTO_FREE char *to = xformat("%s/%s", made, *names);
        AUTO_BUF struct buf text = {0};
        if (file_read(AT_FDCWD, from, 64 * KIB, &text, NULL) &&
            !file_write(AT_FDCWD, to, buf_text(&text), text.size, 0444, err))
            return false;
    }
    return true;
}

/* A host that hides its /sys leaves the folder empty. */
bool processors_describe(const char *sys_folder, struct error *err)
{
    AUTO_WORDS struct words names = {0};
    if (!file_list(AT_FDCWD, "/sys" PROCESSORS, &names, NULL))
        return true;
    bool made = copy_files(sys_folder, PROCESSORS, lists, err);
    for (size_t i = 0; made && i < names.count; i++) {
        const char *name = names.items[i];
        if (!text_starts(name, "cpu") || name[3] < '0' || name[3] > '9')
            continue;
        AUTO_FREE char *folder = xformat(PROCESSORS "/%s/topology", name);
        made = copy_files(sys_folder, folder, topology, err);
    }
    return made;
}
