#include "actors/prover/orders.h"
#include "actors/prover/proof.h"
#include "actors/runtime/process/errand.h"
#include "actors/runtime/secrets/needles.h"
#include "actors/runtime/secrets/store.h"
#include "proto/text.h"

void proof_note(struct proof *proof, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    json_array_append_new(proof->notes, json_format("%s%s", text, text_ends(text, ".") ? "" : "."));
}

json_t *proof_grade(const struct episode *episode, json_t *answer, json_t *more, struct error *err)
{
    return client_call(&op_grade, episode->computer,
                       JSON_PUT(more ? more : json_object(), {"answer", json_incref(answer)}), err);
}

char *proof_explain(const json_t *grade)
{
    json_t *row;
    EACH_ITEM (row, json_object_get(grade, "results"))
        if (!json_get_bool(row, "passed"))
            break;
    return xformat("%s: %s", json_get_text(row, "id", ""), json_get_text(row, "description", ""));
}

static json_t *find_answer(const json_t *task)
{
    json_t *check;
    EACH_ITEM (check, json_object_get(task, "checks")) {
        if (!text_is(json_get_text(check, "kind", ""), "answer_equals"))
            continue;
        json_t *value = json_object_get(check, "value");
        value = json_is_array(value) ? json_array_get(value, 0) : value;
        AUTO_FREE char *shown = json_show(value);
        return json_is_string(value) ? json_incref(value) : json_text(shown);
    }
    return NULL;
}

/* Each run has a computer that was booted for it, as an episode's is. */
static bool run_solution(struct proof *proof, const char *which, bool *solved, struct error *err)
{
    AUTO_EPISODE struct episode episode = {0};
    struct error fault;
    *solved = false;
    if (!episode_start(&episode, proof->order, proof->name, err))
        return false;
    if (!episode_play(&episode, json_object_get(proof->task, "solution"), &fault)) {
        proof_note(proof, "%s could not be played: %s", which, fault.text);
        return true;
    }
    json_auto_t *grade = proof_grade(&episode, proof->answer, NULL, err);
    if (!grade)
        return false;
    AUTO_FREE char *why = proof_explain(grade);
    if (!(*solved = json_get_int(grade, "reward", 0) == 1))
        proof_note(proof, "%s failed %s", which, why);
    char **home = proof->end ? &proof->twin : &proof->end;
    return !*solved || *home || (*home = episode_keep_home(&episode, err));
}

static bool run_solutions(struct proof *proof, struct error *err)
{
    bool solved;
    while (proof->runs < json_get_int(proof->order, "runs", 1)) {
        AUTO_FREE char *which = xformat("Run %lld", (long long)++proof->runs);
        if (!run_solution(proof, which, &solved, err))
            return false;
        proof->solved += solved;
    }
    proof->is_flaky = proof->solved < proof->runs;
    if (proof->runs > 1 || proof->solved == 0)
        return true;
    if (!run_solution(proof, "A further run, to measure noise,", &solved, err))
        return false;
    proof->is_flaky = !solved;
    return true;
}

static bool test(struct proof *proof, struct error *err)
{
    const char *fault = json_get_text(proof->task, "fault", NULL);
    if (fault) {
        proof_note(proof, "%s", fault);
        return true;
    }
    if (json_array_size(json_object_get(proof->task, "solution")) == 0 && !proof->answer) {
        proof_note(proof, "It has no solution. Add the steps that do it, as `solution`");
        return true;
    }
    return run_solutions(proof, err) &&
           (proof->solved == 0 || (attack_task(proof, err) && witness_task(proof, err)));
}

static json_t *prove_task(const json_t *order, const char *name, const json_t *task,
                          struct error *err)
{
    json_auto_t *survivors = json_array(), *variants = json_array(), *notes = json_array(),
                *answer = find_answer(task);
    struct proof proof = {
        order, task, name, answer, .survivors = survivors, .variants = variants, .notes = notes};
    bool tested = test(&proof, err);
    const char *verdict = proof.solved == 0                ? "unsolved"
                          : json_array_size(survivors) > 0 ? "leaky"
                          : proof.is_flaky                 ? "flaky"
                                                           : "proved";
    json_auto_t *row =
        JSON_OBJECT({"name", json_text(name)}, {"verdict", json_string(verdict)},
                    {"solved", json_integer(proof.solved)}, {"runs", json_integer(proof.runs)},
                    {"mutants", json_integer(proof.mutants)}, {"survivors", json_incref(survivors)},
                    {"variants", json_incref(variants)}, {"witness", json_or_null(proof.witness)},
                    {"notes", json_incref(notes)});
    json_decref(proof.near_miss);
    words_free(&proof.files);
    free(proof.bundle);
    free(proof.seed);
    free(proof.end);
    free(proof.twin);
    return tested ? json_incref(row)
                  : error_prefix_null(err, "The task %s could not be tested", name);
}

json_t *serve_prove(const json_t *order, struct error *err)
{
    json_auto_t *listed =
        json_object_get(order, "tasks")
            ? json_copy((json_t *)order)
            : errand_run(ERRAND_HELPER,
                         JSON_OBJECT({"op", json_string("tasks")}, JSON_COPY(order, "bundle"),
                                     JSON_COPY(order, "task")),
                         &client_cancelled, err);
    json_auto_t *rows = json_array();
    const char *name;
    json_t *task;
    json_object_foreach (json_object_get(listed, "tasks"), name, task)
        if (json_array_append_new(rows, prove_task(order, name, task, err)) < 0)
            return NULL;
    AUTO_NEEDLES struct needles secrets = {0};
    needles_add(&secrets, secrets_read_all());
    needles_redact(&secrets,
                   rows); /* the judge quotes files, into which a solution may have typed one */
    return listed ? JSON_OBJECT({"tasks", json_incref(rows)}) : NULL;
}
