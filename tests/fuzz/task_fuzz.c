/* checks/NAME.json as an editor saved it. After a form feed comes a file for its checks to judge.
 */
#include "actors/judge/check/content.h"
#include "actors/judge/check/rest.h"
#include "actors/judge/value.h"
#include "proto/app/document.h"
#include "proto/app/task.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"

static void check_files(const json_t *task)
{
    AUTO_WORDS struct words files = {0};
    task_list_files(task, &files);
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *framed = xformat("/%s/", files.items[i]);
        assert(!strstr(framed, "//") && !strstr(framed, "/../"));
    }
}

static void judge_file(const json_t *checks, const json_t *check, const struct buf *content)
{
    const char *file = task_check_file(check);
    if (!file || task_check_needs_computer(check) || check_is(check, "rest_unchanged"))
        return;
    AUTO_BUF struct buf bytes = fuzz_input((const uint8_t *)content->data, content->size);
    AUTO_DOCUMENT struct document document = {0};
    document_read(&document, file, &bytes, NULL);
    struct verdict verdict = check_content(check, &document, NULL);
    assert(*verdict.text && (!document.error || verdict.outcome == OUTCOME_UNDECIDED));
    struct verdict rest = rest_of_file(checks, file, &(struct document){0}, &document);
    assert(!document.error || rest.outcome == OUTCOME_UNDECIDED);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_BUF struct buf rest = fuzz_input(data, size), text = fuzz_take_part(&rest);
    json_auto_t *given = document_parse(text.data, text.size, &err);
    json_auto_t *task = given ? task_normalise(given, &err) : NULL;
    if (!task)
        return 0;
    /* The judge is handed a task in its normal form, and checks it again. */
    json_auto_t *again = task_normalise(task, &err);
    assert(json_equal(again, task));
    check_files(task);
    json_t *checks = json_object_get(task, "checks"), *check;
    EACH_ITEM (check, checks)
        judge_file(checks, check, &rest);
    return 0;
}
