/* carrel-elements QUERY: prints the visible accessible elements of $DISPLAY as one line of JSON,
 * with boxes in screen pixels; or {error, code}. It is a program of its own so that the driver
 * never loads D-Bus, and cannot be held up by it. */
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include "actors/guest/elements/pending.h"
#include "actors/guest/elements/report.h"
#include "actors/runtime/files/file.h"

#define WALK_AGAIN_MS 25

static json_t *list_elements(const char *query, struct error *err)
{
    int64_t deadline_ms = loop_now_ms() + LIMIT_ELEMENTS_MS;
    if (!x11_open(err) || !bus_open(err))
        return NULL;
    AUTO_WINDOWS struct window_list windows = {0};
    window_list_read(&windows);
    const struct tree empty = {
        .windows = &windows,
        .screen = {0, 0, x11_screen()->width_in_pixels, x11_screen()->height_in_pixels},
    };
    struct tree tree = empty;
    tree_read(&tree, deadline_ms);
    for (int64_t first_ms = loop_now_ms(); pending_in_tree(&tree, loop_now_ms() - first_ms);) {
        poll(NULL, 0, WALK_AGAIN_MS);
        tree_free(&tree);
        tree = empty;
        tree_read(&tree, deadline_ms);
    }
    json_t *report = report_new(&tree, query);
    tree_free(&tree);
    bus_close();
    return report;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the case of letters beyond ASCII */
    struct error err = {0};
    json_auto_t *report = list_elements(argc > 1 ? argv[1] : "", &err);
    json_auto_t *failure = json_from_error(&err);
    fd_write_json_line(STDOUT_FILENO, report ? report : failure);
    return report ? EXIT_SUCCESS : EXIT_FAILURE;
}
