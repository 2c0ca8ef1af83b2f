/* carrel-judge: reads one JSON order on stdin, and prints one line of JSON: the result, and exits
 * with 0; or {error}, and exits with 1. docs/internals/judge.md has the orders. */
#include <locale.h>
#include <unistd.h>

#include "actors/judge/confine.h"
#include "actors/judge/limits.h"
#include "actors/judge/order.h"
#include "actors/runtime/files/file.h"

static void *allocate(size_t size)
{
    return xrealloc(NULL, size);
}

static json_t *read_order(struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    ssize_t size = 1;
    while (size > 0 && bytes.size <= LIMIT_JUDGED_BYTES)
        size = fd_read_some(STDIN_FILENO, &bytes, MIB);
    json_auto_t *order = size == 0 ? json_parse(bytes.data, bytes.size) : NULL;
    return json_is_object(order)
               ? json_incref(order)
               : error_null(err, ERROR_INVALID_REQUEST,
                            "stdin must hold an order: one JSON object of at most %zu MiB.",
                            LIMIT_JUDGED_BYTES / MIB);
}

int main(void)
{
    json_set_alloc_funcs(allocate, free); /* or a view would silently lack what did not fit */
    setlocale(LC_CTYPE, "C.UTF-8");       /* for names in zip files, and the case of answers */
    struct error err = {0};
    json_auto_t *order = read_order(&err);
    if (order && confine_run(order_serve, order, &err))
        return EXIT_SUCCESS;
    json_auto_t *failure = JSON_OBJECT({"error", json_text(err.text)});
    fd_write_json_line(STDOUT_FILENO, failure);
    return EXIT_FAILURE;
}
