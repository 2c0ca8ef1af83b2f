#include "supervisor/fleet/keys.h"

#include <search.h>

#include <sha2.h>

#include "supervisor/fleet/router.h"
#include "supervisor/fleet/tally.h"

#define KEY_LIFE_S 900 /* from its answer on */
#define LIMIT_KEYS 1000000
#define LIMIT_WAITERS 64

/* A client that has had a later answer from a computer will hardly ask for an earlier one, so those
 * go first, and long before the latest of each computer. */
#define LIMIT_EARLIER_ANSWER_BYTES (32 * MIB)
#define LIMIT_LATEST_ANSWER_BYTES (256 * MIB)

struct digest {
    uint8_t bytes[16];
};

/* What is kept of a key for all of its life. */
struct keyed_call {
    struct digest key, request;
    STAILQ_ENTRY(keyed_call) by_age;
    int64_t answered_ms;
    struct flight *flight; /* until it is answered */
    struct answer *answer; /* from then on, while there is room */
};

struct flight {
    struct key_book *book;
    struct call *made;
    struct open_calls made_list;
    struct calls waiters;
    size_t waiters_ever;
    struct digest computer; /* zero for a call that names none */
    bool routing;
};

struct answers {
    TAILQ_HEAD(, answer) list; /* oldest first */
    size_t bytes;
};

struct answer {
    struct digest computer;
    TAILQ_ENTRY(answer) link;
    struct answers *among;
    struct keyed_call *keyed;
    size_t size;
    char bytes[];
};

struct key_book {
    void *by_key, *latest_by_computer; /* trees of tsearch(), whose items begin with a digest */
    size_t count;
    STAILQ_HEAD(, keyed_call) answered;
    struct answers earlier, latest;
    struct timer expiry;
};

static struct digest digest_of(const char *first, const char *second)
{
    SHA2_CTX context;
    uint8_t sum[SHA256_DIGEST_LENGTH];
    struct digest digest;
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)first, strlen(first) + 1);
    SHA256Update(&context, (const uint8_t *)second, strlen(second));
    SHA256Final(sum, &context);
    memcpy(digest.bytes, sum, sizeof(digest.bytes));
    return digest;
}

static int compare(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct digest));
}

static void *find(const struct digest *digest, void *const *tree)
{
    void *const *node = tfind(digest, tree, compare);
    return node ? *node : NULL;
}

static void place(struct answer *answer, struct answers *among)
{
    answer->among = among;
    among->bytes += answer->size;
    TAILQ_INSERT_TAIL(&among->list, answer, link);
}

static void displace(struct key_book *book, struct answer *answer)
{
    if (find(&answer->computer, &book->latest_by_computer) == answer)
        tdelete(answer, &book->latest_by_computer, compare);
    answer->among->bytes -= answer->size;
    TAILQ_REMOVE(&answer->among->list, answer, link);
}

static void drop_answer(struct key_book *book, struct answer *answer)
{
    displace(book, answer);
    free(TAKE(answer->keyed->answer));
}

static void trim(struct key_book *book, const struct answers *answers, size_t most_bytes)
{
    struct answer *oldest, *next;
    TAILQ_FOREACH_SAFE (oldest, &answers->list, link, next) {
        if (answers->bytes <= most_bytes)
            break;
        drop_answer(book, oldest);
    }
}

static void keep_answer(struct keyed_call *keyed, const struct flight *flight,
                        const struct buf *result)
{
    struct key_book *book = flight->book;
    struct answer *before = find(&flight->computer, &book->latest_by_computer);
    if (before) {
        displace(book, before);
        place(before, &book->earlier);
    }
    struct answer *answer = keyed->answer = xrealloc(NULL, sizeof(*answer) + result->size);
    *answer = (struct answer){flight->computer, .keyed = keyed, .size = result->size};
    memcpy(answer->bytes, result->data, result->size);
    place(answer, &book->latest);
    if (compare(&answer->computer, &(struct digest){0}) != 0)
        xcheck(tsearch(answer, &book->latest_by_computer, compare));
    trim(book, &book->earlier, LIMIT_EARLIER_ANSWER_BYTES);
    trim(book, &book->latest, LIMIT_LATEST_ANSWER_BYTES);
}

static void forget(struct key_book *book, struct keyed_call *keyed)
{
    if (keyed->answer)
        drop_answer(book, keyed->answer);
    tdelete(keyed, &book->by_key, compare);
    book->count--;
    free(keyed);
}

static void expire(void *arg)
{
    struct key_book *book = arg;
    for (struct keyed_call *oldest; (oldest = STAILQ_FIRST(&book->answered));) {
        int64_t left_ms = oldest->answered_ms + KEY_LIFE_S * 1000L - loop_now_ms();
        if (left_ms > 0) {
            timer_start(&book->expiry, MAX(left_ms, 1000), expire, book);
            return;
        }
        STAILQ_REMOVE_HEAD(&book->answered, by_age);
        forget(book, oldest);
    }
}

static void answer_with(struct call *call, const char *bytes, size_t size)
{
    AUTO_BUF struct buf copy = {0};
    buf_add(&copy, bytes, size);
    call_answer(call, &copy);
}

static void refuse_repeat(struct call *call)
{
    call_fail(
        call, JSON_OBJECT({"applied", json_string("unknown")}), ERROR_FAILED,
        "A call with this request_key was made before, and is not made again. It was "
        "cancelled, or its answer is no longer kept. See what it did, and go on with a new key.");
}

/* `result` is NULL after a cancel. A call that was refused on the spot has done nothing, so its key
 * is free for another try. */
static void on_answer(void *arg, struct buf *result)
{
    struct keyed_call *keyed = arg;
    AUTO_FREE struct flight *flight = TAKE(keyed->flight);
    struct key_book *book = flight->book;
    if (result && flight->routing && result_is_error(result)) {
        forget(book, keyed);
    } else {
        if (result)
            keep_answer(keyed, flight, result);
        keyed->answered_ms = loop_now_ms();
        STAILQ_INSERT_TAIL(&book->answered, keyed, by_age);
        if (!timer_running(&book->expiry))
            expire(book);
    }
    for (struct call *waiter; (waiter = TAILQ_FIRST(&flight->waiters));) {
        TAILQ_REMOVE(&flight->waiters, waiter, link);
        if (result)
            answer_with(waiter, result->data, result->size);
        else
            refuse_repeat(waiter);
    }
}

static void on_progress(void *arg, const char *message)
{
    const struct keyed_call *keyed = arg;
    const struct call *waiter;
    TAILQ_FOREACH (waiter, &keyed->flight->waiters, link)
        if (waiter->sink.progress)
            waiter->sink.progress(waiter->sink.arg, message);
}

/* A legacy client that has lost its connection still seems to wait, so the oldest give way. */
static void wait_for(struct keyed_call *keyed, struct call *call)
{
    struct flight *flight = keyed->flight;
    struct call *oldest = TAILQ_FIRST(&flight->waiters);
    if (++flight->waiters_ever > LIMIT_WAITERS) {
        TAILQ_REMOVE(&flight->waiters, oldest, link);
        call_fail(oldest, JSON_OBJECT({"applied", json_string("unknown")}), ERROR_RESOURCE,
                  "The call goes on, but %d later repeats of it now wait for its answer.",
                  LIMIT_WAITERS);
    }
    call->owner->kept_bytes -= call->arguments.size;
    buf_free(&call->arguments);
    TAILQ_INSERT_TAIL(&flight->waiters, call, link);
}

/* The answer is in the modern era's style, which clients of both eras take. */
static void make(struct key_book *book, struct keyed_call *keyed, struct call *call,
                 struct computer *computer)
{
    json_auto_t *nothing = json_object();
    struct call *made = call_new(call->owner, call->op, nothing);
    struct buf none = made->arguments;
    made->arguments = call->arguments;
    call->arguments = none;
    made->server_url = TAKE(call->server_url);
    made->names_files = call->names_files;
    made->from_operator = call->from_operator;

    struct flight *flight = keyed->flight = xalloc(sizeof(*flight));
    *flight = (struct flight){book, made, .waiters = TAILQ_HEAD_INITIALIZER(flight->waiters),
                              .routing = true};
    if (computer)
        flight->computer = digest_of(computer->id, "");
    struct sink sink = {keyed, on_answer, on_progress, call->sink.style};
    sink.style.modern = true;
    call_await(made, &sink, &flight->made_list);
    wait_for(keyed, call);

    struct digest key = keyed->key;
    router_route(made, computer);
    if ((keyed = find(&key, &book->by_key)) && keyed->flight)
        keyed->flight->routing = false;
}

static struct key_book *open_book(struct key_book **place)
{
    if (!*place) {
        *place = xalloc(sizeof(**place));
        STAILQ_INIT(&(*place)->answered);
        TAILQ_INIT(&(*place)->earlier.list);
        TAILQ_INIT(&(*place)->latest.list);
    }
    return *place;
}

static void repeat(struct keyed_call *keyed, struct call *call)
{
    tally.calls_repeated++;
    call->awaited = keyed;
    if (keyed->flight)
        wait_for(keyed, call);
    else if (keyed->answer)
        answer_with(call, keyed->answer->bytes, keyed->answer->size);
    else
        refuse_repeat(call);
}

void keys_route(struct call *call, struct computer *computer, const char *key,
                const char *policy_of)
{
    struct key_book *book = open_book(policy_of ? &call->owner->policies_keys : &call->owner->keys);
    const struct keyed_call wanted = {digest_of(policy_of ? policy_of : "", key),
                                      digest_of(call->op->name, buf_text(&call->arguments))};
    struct keyed_call *keyed = find(&wanted.key, &book->by_key);
    if (keyed && compare(&keyed->request, &wanted.request) == 0) {
        repeat(keyed, call);
    } else if (keyed) {
        call_fail(call, JSON_OBJECT({"applied", json_string("no")}), ERROR_INVALID_REQUEST,
                  "This request_key was used for a different call. Give each call a key of its "
                  "own, such as a UUID.");
    } else if (book->count == LIMIT_KEYS) {
        call_fail(call, JSON_OBJECT({"applied", json_string("no")}), ERROR_RESOURCE,
                  "%d request keys were used in %d s, which is the limit. Wait, or give keys only "
                  "to calls that change something.",
                  LIMIT_KEYS, KEY_LIFE_S);
    } else {
        keyed = call->awaited = memcpy(xalloc(sizeof(*keyed)), &wanted, sizeof(wanted));
        xcheck(tsearch(keyed, &book->by_key, compare));
        book->count++;
        make(book, keyed, call, computer);
    }
}

void keys_cancel(struct call *call)
{
    struct keyed_call *keyed = call->awaited;
    call_abandon(call);
    router_cancel(keyed->flight->made);
    on_answer(keyed, NULL);
}
