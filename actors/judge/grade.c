/* The op "grade". */
#include "actors/judge/check/content.h"
#include "actors/judge/check/facts.h"
#include "actors/judge/check/rest.h"
#include "actors/judge/order.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"

bool order_has_pictures(struct order *order, struct error *err)
{
    json_t *check;
    EACH_ITEM (check, order->checks) {
        const char *path = json_get_text(check, "like", NULL);
        const struct document *like = path ? folder_document(&order->bundle, path) : NULL;
        if (like && like->shape != SHAPE_PICTURE)
            return error_set(
                err, ERROR_FAILED,
                "the check \"%s\" needs %s to be a PNG or JPEG file in the bundle, but %s.",
                json_get_text(check, "id", ""), path,
                !order->bundle.layer_count    ? "no bundle was given"
                : like->error                 ? like->error
                : like->shape == SHAPE_ABSENT ? "it does not exist"
                                              : "it is not");
    }
    return true;
}

struct verdict order_judge_file(struct order *order, const json_t *checks, const json_t *check,
                                const char *file, struct document *document)
{
    const char *like = json_get_text(check, "like", NULL);
    if (check_is(check, "rest_unchanged"))
        return rest_of_file(checks, file, folder_document(&order->seed, file), document);
    return check_content(check, document,
                         like ? &folder_document(&order->bundle, like)->picture : NULL);
}

static bool judge(struct order *order, const json_t *check, struct verdict *verdict,
                  struct error *err)
{
    const char *file = task_check_file(check);
    if (task_check_needs_computer(check) || check_is(check, "answer_equals"))
        return check_facts(check, order->given, verdict, err);
    if (check_is(check, "rest_unchanged") && !order->seed.layer_count)
        return error_set(err, ERROR_FAILED,
                         "the check \"%s\" (rest_unchanged) needs the seed to compare with.",
                         json_get_text(check, "id", ""));
    if (!file)
        return rest_of_documents(order->checks, &order->seed, &order->home, verdict, err);
    *verdict =
        order_judge_file(order, order->checks, check, file, folder_document(&order->home, file));
    return true;
}

json_t *serve_grade(struct order *order, struct error *err)
{
    if (!order_has_pictures(order, err))
        return NULL;
    json_auto_t *results = json_array();
    json_int_t passed = 0, count = (json_int_t)json_array_size(order->checks);
    json_t *check;
    EACH_ITEM (check, order->checks) {
        struct verdict verdict;
        if (!judge(order, check, &verdict, err))
            return NULL;
        passed += verdict.outcome == OUTCOME_PASSED;
        json_array_append_new(
            results,
            JSON_OBJECT(JSON_COPY(check, "id"),
                        {"passed", json_boolean(verdict.outcome == OUTCOME_PASSED)},
                        {"description", json_text(verdict.text)},
                        {"undecided", verdict.outcome == OUTCOME_UNDECIDED ? json_true() : NULL}));
    }
    return JSON_OBJECT({"results", json_incref(results)}, {"passed", json_integer(passed)},
                       {"failed", json_integer(count - passed)},
                       {"reward", json_integer(passed == count)},
                       {"score", json_number((double)passed / (double)count)});
}
