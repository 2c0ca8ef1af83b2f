/* Wrong outcomes. One that passes is compared with the solution's, since it may be just as right.
 */
#include "actors/prover/blunders.h"
#include "actors/prover/proof.h"
#include "actors/runtime/files/changes.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/writers.h"
#include "actors/runtime/process/errand.h"
#include "proto/app/task.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_ATTACKED_FILES 64
#define LIMIT_SPOILED_FILES 4

/* Takes `more`. */
static json_t *ask_judge(const struct proof *proof, const char *op, const struct words *files,
                         json_t *more, struct error *err)
{
    json_t *order =
        JSON_OBJECT({"op", json_string(op)}, {"task", json_incref((json_t *)proof->task)},
                    {"seed", json_text(proof->seed)}, {"end", json_text(proof->end)},
                    {"twin", json_text(proof->twin)}, {"bundle", json_text(proof->bundle)},
                    {"files", json_from_words(words_list(files))});
    json_object_update_new(order, more);
    return errand_run(ERRAND_JUDGE, order, &client_cancelled, err);
}

static json_t *compare(const struct proof *proof, const char *home, struct error *err)
{
    return ask_judge(proof, "compare", &proof->files, JSON_OBJECT({"other", json_text(home)}), err);
}

static void add_survivor(struct proof *proof, const char *kind, json_t *what,
                         const json_t *compared)
{
    json_array_append_new(proof->survivors,
                          JSON_OBJECT({"kind", json_string(kind)}, {"what", what},
                                      JSON_COPY(compared, "differences"),
                                      {"check", json_or_null(json_member(compared, "mend"))}));
}

/* Grades what the computer has come to. `blunder` has its kind and what, and may have steps. */
static bool judge_outcome(struct proof *proof, const struct episode *episode, const json_t *blunder,
                          struct error *err)
{
    json_auto_t *grade = proof_grade(episode, proof->answer, NULL, err);
    if (!grade)
        return false;
    if (json_get_int(grade, "reward", 0) == 0) {
        proof->mutants++;
        proof->near_miss = proof->near_miss ? proof->near_miss : json_member(blunder, "steps");
        return true;
    }
    AUTO_FREE char *home = episode_keep_home(episode, err);
    json_auto_t *compared = home ? compare(proof, home, err) : NULL;
    if (!compared)
        return false;
    file_remove_tree(AT_FDCWD, home, NULL);
    const char *relation = json_get_text(compared, "relation", "");
    proof->mutants += !text_is(relation, "same");
    if (text_is(relation, "variant"))
        json_array_append_new(proof->variants,
                              JSON_COPY_MEMBERS(json_object(), blunder, "kind", "what"));
    else if (!text_is(relation, "same"))
        add_survivor(proof, json_get_text(blunder, "kind", ""), json_member(blunder, "what"),
                     compared);
    return true;
}

static bool list_files(struct proof *proof, struct error *err)
{
    AUTO_WORDS struct words changed = {0};
    task_list_files(proof->task, &proof->files);
    if (!changes_list(proof->seed, proof->end, &changed, err))
        return false;
    for (size_t i = 0; i < changed.count && proof->files.count < LIMIT_ATTACKED_FILES; i++) {
        AUTO_FREE char *file = changes_subject(changed.items[i]);
        if (task_is_document(file) && utf8_valid(file, strlen(file)) &&
            !words_contain(&proof->files, file))
            words_add(&proof->files, file);
    }
    return true;
}

/* Whatever the files are, a task that passes with nothing done teaches nothing. */
static bool try_nothing(struct proof *proof, const struct episode *episode, struct error *err)
{
    json_auto_t *grade = proof_grade(episode, NULL, NULL, err);
    proof->bundle = client_new_path();
    if (!grade ||
        !client_do(&op_save, episode->computer, JSON_OBJECT({"path", json_text(proof->bundle)}),
                   err) ||
        !(proof->seed = episode_keep_home(episode, err)) || !list_files(proof, err))
        return false;
    proof->mutants++;
    if (json_get_int(grade, "reward", 0) == 0)
        return true;
    json_auto_t *compared = compare(proof, proof->seed, err);
    add_survivor(proof, "nothing_done", json_string("It does nothing."), compared);
    return compared != NULL;
}

/* A blunder may well make a later step fail, and that is an outcome too. */
static bool try_blunders(struct proof *proof, struct episode *episode, struct error *err)
{
    json_auto_t *blunders = blunders_list(json_object_get(proof->task, "solution"));
    json_t *blunder;
    EACH_ITEM (blunder, blunders) {
        if (!episode_start_again(episode, proof->order, proof->name, err))
            return false;
        episode_play(episode, json_object_get(blunder, "steps"), NULL);
        if (!judge_outcome(proof, episode, blunder, err))
            return false;
    }
    return true;
}

static bool solve_again(const struct proof *proof, struct episode *episode, struct error *err)
{
    return episode_start_again(episode, proof->order, proof->name, err) &&
           episode_play(episode, json_object_get(proof->task, "solution"), err);
}

static bool try_wrong_answer(struct proof *proof, struct episode *episode, struct error *err)
{
    json_auto_t *wrong = json_format("not %s", json_string_value(proof->answer));
    json_auto_t *grade =
        solve_again(proof, episode, err) ? proof_grade(episode, wrong, NULL, err) : NULL;
    proof->mutants++;
    if (json_get_int(grade, "reward", 0) == 1)
        add_survivor(proof, "other_answer",
                     json_format("It answers \"%s\".", json_string_value(wrong)), NULL);
    return grade != NULL;
}

/* The judge cannot run a program, so files that one may read are spoiled in the computer. */
static bool spoil_inside(struct proof *proof, struct episode *episode, const char *file,
                         struct error *err)
{
    AUTO_FREE char *path = xformat("%s/%s", proof->end, file);
    AUTO_BUF struct buf right = {0}, doubled = {0};
    if (!file_read(AT_FDCWD, path, 64 * MIB, &right, NULL) || right.size == 0)
        return true;
    buf_add(&doubled, right.data, right.size);
    buf_add(&doubled, right.data, right.size);
    const char *second = strchr(right.data, '\n');
    const struct {
        const char *what, *bytes;
        size_t size;
    } spoilings[] = {
        {"is emptied", "", 0},
        {"has its content twice", doubled.data, doubled.size},
        {"lacks its first line", second ? second + 1 : "", second ? strlen(second + 1) : 0}};
    bool is_text = strlen(right.data) == right.size;
    for (size_t i = 0; i < (is_text ? COUNT_OF(spoilings) : 1); i++) {
        AUTO_FREE char *copy = client_new_path();
        json_auto_t *blunder =
            JSON_OBJECT({"kind", json_string("other_content")},
                        {"what", json_format("%s %s.", file, spoilings[i].what)});
        json_auto_t *at_rest = solve_again(proof, episode, err)
                                   ? proof_grade(episode, proof->answer, NULL, err)
                                   : NULL;
        if (!at_rest ||
            !file_write(AT_FDCWD, copy, spoilings[i].bytes, spoilings[i].size, 0644, err) ||
            !client_do(&op_copy, episode->computer,
                       JSON_OBJECT({"direction", json_string("in")}, {"host_path", json_text(copy)},
                                   {"computer_path", json_text(file)}),
                       err) ||
            !judge_outcome(proof, episode, blunder, err))
            return false;
    }
    return true;
}

enum handling {
    LEAVE_ALONE,
    SPOIL_BY_JUDGE,
    SPOIL_INSIDE
};

/* An app's other settings are no part of a task, unless the task guards them. */
static enum handling choose_handling(const struct proof *proof, const char *file)
{
    AUTO_FREE char *path = xformat("%s/%s", proof->end, file);
    bool is_work = task_is_document(file) || writers_is_database(path), has_program = false;
    json_t *check;
    EACH_ITEM (check, json_object_get(proof->task, "checks")) {
        bool is_about_it = text_is(task_check_file(check), file);
        is_work |= is_about_it && text_is(json_get_text(check, "kind", ""), "rest_unchanged");
        has_program |=
            json_object_get(check, "argv") || (is_about_it && json_object_get(check, "reader"));
    }
    return !is_work ? LEAVE_ALONE : has_program ? SPOIL_INSIDE : SPOIL_BY_JUDGE;
}

static void add_mutated(json_t *list, const json_t *found, bool with_check)
{
    json_t *row;
    EACH_ITEM (row, found)
        json_array_append_new(
            list,
            JSON_OBJECT({"kind", json_string("other_content")},
                        {"what", json_format("In %s, %s.", json_get_text(row, "file", ""),
                                             json_get_text(row, "what", ""))},
                        {"check", with_check ? json_or_null(json_member(row, "mend")) : NULL}));
}

static bool spoil_files(struct proof *proof, struct episode *episode, struct error *err)
{
    AUTO_WORDS struct words files = {0};
    for (size_t i = 0, inside = 0; i < proof->files.count; i++) {
        enum handling handling = choose_handling(proof, proof->files.items[i]);
        if (handling == SPOIL_BY_JUDGE)
            words_add(&files, proof->files.items[i]);
        else if (handling == SPOIL_INSIDE && inside++ >= LIMIT_SPOILED_FILES)
            proof_note(proof, "Other content was not tried in %s", proof->files.items[i]);
        else if (handling == SPOIL_INSIDE &&
                 !spoil_inside(proof, episode, proof->files.items[i], err))
            return false;
    }
    json_auto_t *found = ask_judge(proof, "mutate", &files, json_object(), err);
    proof->mutants += json_get_int(found, "mutants", 0);
    add_mutated(proof->survivors, json_object_get(found, "survivors"), true);
    add_mutated(proof->variants, json_object_get(found, "variants"), false);
    return found != NULL;
}

/* What differs between two right runs cannot make an outcome wrong, which its maker should know. */
static bool note_noise(struct proof *proof, struct error *err)
{
    json_auto_t *compared =
        proof->twin
            ? ask_judge(proof, "compare", &proof->files,
                        JSON_OBJECT({"other", json_text(proof->twin)}, {"twin", json_null()}), err)
            : json_null();
    const json_t *first = json_array_get(json_object_get(compared, "differences"), 0);
    if (first)
        proof_note(
            proof,
            "Two runs of the solution differ, and such differences were taken for noise. In %s: %s",
            json_get_text(first, "file", ""), json_get_text(first, "what", ""));
    return compared != NULL;
}

bool attack_task(struct proof *proof, struct error *err)
{
    AUTO_EPISODE struct episode episode = {0};
    return episode_start_again(&episode, proof->order, proof->name, err) &&
           try_nothing(proof, &episode, err) && note_noise(proof, err) &&
           spoil_files(proof, &episode, err) && try_blunders(proof, &episode, err) &&
           (!proof->answer || try_wrong_answer(proof, &episode, err));
}
