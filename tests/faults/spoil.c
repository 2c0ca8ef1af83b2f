#include "tests/faults/spoil.h"

#define MSGPACK_ARRAY_OF_ONE 0x91

static bool decodes(const struct buf *bytes)
{
    AUTO_MSG struct msg msg = {0};
    return msg_decode(bytes->data, bytes->size, &msg, NULL);
}

static void cut_short(struct specimen *specimen)
{
    buf_truncate(&specimen->bytes, dice_below(specimen->dice, specimen->bytes.size));
}

/* A link has no checksum, so damage that leaves a message is a lie, and a fault of another kind. */
static void corrupt(struct specimen *specimen)
{
    uint8_t *bytes = (uint8_t *)specimen->bytes.data;
    while (decodes(&specimen->bytes))
        bytes[dice_below(specimen->dice, specimen->bytes.size)] ^= 1U
                                                                   << dice_below(specimen->dice, 8);
}

static void add_trailer(struct specimen *specimen)
{
    dice_add_bytes(specimen->dice, &specimen->bytes, 1 + dice_below(specimen->dice, 64));
}

static void make_garbage(struct specimen *specimen)
{
    buf_truncate(&specimen->bytes, 0);
    dice_add_bytes(specimen->dice, &specimen->bytes, dice_below(specimen->dice, 4 * KIB));
}

/* Five bytes that announce four billion values, or more levels than any stack has. */
static void make_bomb(struct specimen *specimen)
{
    static const char *const headers[] = {"\xdd\xff\xff\xff\xff", "\xdf\xff\xff\xff\xff", NULL};
    const char *header = DICE_PICK(specimen->dice, headers);
    buf_truncate(&specimen->bytes, 0);
    while (!header && specimen->bytes.size < LIMIT_WIRE_BYTES - 1)
        buf_add(&specimen->bytes, &(uint8_t){MSGPACK_ARRAY_OF_ONE}, 1);
    buf_add_text(&specimen->bytes, header ? header : "\x01");
}

static void change_version(struct specimen *specimen)
{
    specimen->bytes.data[1] = (char)dice_between(specimen->dice, MSG_VERSION + 1, INT8_MAX);
}

static void make_oversize(struct specimen *specimen)
{
    dice_add_bytes(specimen->dice, &specimen->bytes,
                   LIMIT_WIRE_BYTES * (size_t)dice_between(specimen->dice, 2, 16));
}

static void replace(struct specimen *specimen, enum msg_type type, json_t *body)
{
    AUTO_MSG struct msg msg = {type, specimen->msg->sequence, specimen->msg->id, body};
    buf_truncate(&specimen->bytes, 0);
    msg_encode(&specimen->bytes, &msg);
}

static void change_type(struct specimen *specimen)
{
    replace(specimen, specimen->msg->type < MSG_ANSWER ? MSG_RELEASE : MSG_CANCEL, NULL);
}

/* The shared memory has no blob at any of these places. */
static void name_bad_place(struct specimen *specimen)
{
    static const uint64_t offsets[] = {GIB, INT64_MAX / 4, INT64_MAX, UINT64_MAX};
    static const uint64_t sizes[] = {1, 4 * MIB, LIMIT_BLOB_BYTES, LIMIT_BLOB_BYTES + 1,
                                     UINT64_MAX};
    struct msg msg = *specimen->msg;
    msg.shared_offset = DICE_PICK(specimen->dice, offsets);
    msg.shared_size = DICE_PICK(specimen->dice, sizes);
    buf_truncate(&specimen->bytes, 0);
    msg_encode(&specimen->bytes, &msg);
}

const struct spoiler spoilers[] = {
    {"truncate", cut_short},     {"corrupt", corrupt},
    {"trailer", add_trailer},    {"garbage", make_garbage},
    {"bomb", make_bomb},         {"wrong-version", change_version},
    {"wrong-type", change_type}, {"bad-place", name_bad_place},
    {"oversize", make_oversize}, {0},
};

void spoil_message(const struct spoiler *spoiler, const struct msg *msg, struct dice *dice,
                   struct buf *out)
{
    struct specimen specimen = {msg, dice};
    msg_encode(&specimen.bytes, msg);
    spoiler->spoil(&specimen);
    buf_add(out, buf_text(&specimen.bytes), specimen.bytes.size);
    buf_free(&specimen.bytes);
}

/* NULL stands for no value at all. */
static json_t *odd_value(struct dice *dice)
{
    static const char *const values[] = {
        "null", "true",  "-1", "9223372036854775807", "1e300", "\"\"", "\"a\\u0000b\"",
        "[]",   "[[7]]", "{}", "{\"error\":{}}",      "",
    };
    if (dice_below(dice, COUNT_OF(values)) == 0)
        return json_format("%20000s", "long");
    const char *text = DICE_PICK(dice, values);
    return json_parse(text, strlen(text));
}

void spoil_json(json_t *value, struct dice *dice)
{
    size_t at = dice_below(dice, json_object_size(value) + json_array_size(value));
    void *member = json_object_iter(value);
    for (size_t i = 0; i < at; i++)
        member = json_object_iter_next(value, member);
    json_t *inner = member ? json_object_iter_value(member) : json_array_get(value, at);
    if (json_object_size(inner) + json_array_size(inner) > 0 && dice_below(dice, 3) > 0) {
        spoil_json(inner, dice);
        return;
    }
    json_t *odd = odd_value(dice);
    if (member && odd)
        json_object_iter_set_new(value, member, odd);
    else if (member)
        json_object_del(value, json_object_iter_key(member));
    else if (odd)
        json_array_set_new(value, at, odd);
    else
        json_array_remove(value, at);
}
