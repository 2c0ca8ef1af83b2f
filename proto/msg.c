#include "proto/msg.h"

#include <msgpack.h>

enum {
    AT_VERSION,
    AT_TYPE,
    AT_SEQUENCE,
    AT_ID,
    AT_BODY,
    AT_BLOB,
    FIELD_COUNT
};

#define LIMIT_MESSAGE_VALUES 1000000

const char *msg_type_name(enum msg_type type)
{
    static const char *const names[MSG_TYPE_COUNT] = {
        [MSG_CALL] = "call",     [MSG_CANCEL] = "cancel",   [MSG_PING] = "ping",
        [MSG_NOTICE] = "notice", [MSG_ANSWER] = "answer",   [MSG_STATUS] = "status",
        [MSG_LOST] = "lost",     [MSG_RELEASE] = "release",
    };
    return names[type];
}

void msg_free(struct msg *msg)
{
    json_decref(msg->body);
    buf_free(&msg->blob);
    *msg = (struct msg){0};
}

static int add_bytes(void *out, const char *bytes, size_t size)
{
    buf_add(out, bytes, size);
    return 0;
}

static void pack_value(msgpack_packer *packer, json_t *value)
{
    const char *key;
    json_t *member;
    if (json_is_object(value)) {
        msgpack_pack_map(packer, json_object_size(value));
        json_object_foreach (value, key, member) {
            msgpack_pack_str_with_body(packer, key, strlen(key));
            pack_value(packer, member);
        }
    } else if (json_is_array(value)) {
        msgpack_pack_array(packer, json_array_size(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            pack_value(packer, json_array_get(value, i));
    } else if (json_is_string(value)) {
        msgpack_pack_str_with_body(packer, json_string_value(value), json_string_length(value));
    } else if (json_is_integer(value)) {
        msgpack_pack_int64(packer, json_integer_value(value));
    } else if (json_is_real(value)) {
        msgpack_pack_double(packer, json_real_value(value));
    } else if (json_is_boolean(value)) {
        (json_is_true(value) ? msgpack_pack_true : msgpack_pack_false)(packer);
    } else {
        msgpack_pack_nil(packer);
    }
}

void msg_encode_head(struct buf *out, const struct msg *msg)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, add_bytes);
    msgpack_pack_array(&packer, FIELD_COUNT);
    msgpack_pack_int(&packer, MSG_VERSION);
    msgpack_pack_int(&packer, (int)msg->type);
    msgpack_pack_uint64(&packer, msg->sequence);
    msgpack_pack_uint64(&packer, msg->id);
    if (msg->body)
        pack_value(&packer, msg->body);
    else
        msgpack_pack_map(&packer, 0);
    if (msg->shared_size > 0) {
        msgpack_pack_array(&packer, 2);
        msgpack_pack_uint64(&packer, msg->shared_offset);
        msgpack_pack_uint64(&packer, msg->shared_size);
    } else {
        msgpack_pack_bin(&packer, msg->blob.size);
    }
}

void msg_encode(struct buf *out, const struct msg *msg)
{
    msg_encode_head(out, msg);
    buf_add(out, buf_text(&msg->blob), msg->shared_size > 0 ? 0 : msg->blob.size);
}

/* How a value that begins with some byte goes on. */
struct shape {
    uint8_t width;  /* of the number that follows */
    uint8_t bytes;  /* so many bytes follow for each that the number counts */
    uint8_t values; /* and so many values */
};

static bool shape_of(uint8_t first, struct shape *shape, uint64_t *count)
{
    static const struct shape wide[0x20] = {
        [0x04] = {1, 1, 0}, [0x05] = {2, 1, 0}, [0x06] = {4, 1, 0},               /* binary */
        [0x0a] = {4},       [0x0b] = {8},                                         /* real */
        [0x0c] = {1},       [0x0d] = {2},       [0x0e] = {4},       [0x0f] = {8}, /* unsigned */
        [0x10] = {1},       [0x11] = {2},       [0x12] = {4},       [0x13] = {8}, /* signed */
        [0x19] = {1, 1, 0}, [0x1a] = {2, 1, 0}, [0x1b] = {4, 1, 0},               /* string */
        [0x1c] = {2, 0, 1}, [0x1d] = {4, 0, 1},                                   /* array */
        [0x1e] = {2, 0, 2}, [0x1f] = {4, 0, 2},                                   /* map */
    };
    *shape = (struct shape){0};
    *count = 0;
    if (first >= 0xc4 && first <= 0xdf) {
        *shape = wide[first - 0xc0];
        return shape->width > 0;
    }
    if (first >= 0x80 && first <= 0xbf) {
        *count = first & (first >= 0xa0 ? 0x1f : 0x0f);
        shape->bytes = first >= 0xa0;
        shape->values = first >= 0xa0 ? 0 : first >= 0x90 ? 1 : 2;
    }
    return true;
}

/* msgpack-c allocates whatever a header announces, so the headers are checked first. */
static bool is_one_whole_value(const uint8_t *bytes, size_t size)
{
    uint64_t at = 0, announced = 1;
    for (uint64_t seen = 0; seen < announced; seen++) {
        struct shape shape;
        uint64_t count;
        if (at >= size || !shape_of(bytes[at++], &shape, &count) || shape.width > size - at)
            return false;
        for (int i = 0; i < shape.width; i++)
            count = count << 8 | bytes[at++];
        at += count * shape.bytes;
        announced += count * shape.values;
        if (announced > LIMIT_MESSAGE_VALUES)
            return false;
    }
    return at == size;
}

static json_t *unpack_value(const msgpack_object *object);

/* msgpack-c may give an empty string no address. */
static const char *bytes_of(const msgpack_object_str *string)
{
    return string->size > 0 ? string->ptr : "";
}

static json_t *unpack_array(const msgpack_object_array *items)
{
    json_auto_t *array = json_array();
    for (size_t i = 0; i < items->size; i++)
        if (json_array_append_new(array, unpack_value(&items->ptr[i])) < 0)
            return NULL;
    return json_incref(array);
}

static json_t *unpack_map(const msgpack_object_map *pairs)
{
    json_auto_t *object = json_object();
    for (size_t i = 0; i < pairs->size; i++) {
        const msgpack_object_str *key = &pairs->ptr[i].key.via.str;
        if (pairs->ptr[i].key.type != MSGPACK_OBJECT_STR || memchr(bytes_of(key), 0, key->size))
            return NULL;
        AUTO_FREE char *name = xstrndup(bytes_of(key), key->size);
        if (json_object_set_new(object, name, unpack_value(&pairs->ptr[i].val)) < 0)
            return NULL;
    }
    return json_incref(object);
}

/* NULL for what JSON cannot say. */
static json_t *unpack_value(const msgpack_object *object)
{
    const msgpack_object_union *via = &object->via;
    switch (object->type) {
    case MSGPACK_OBJECT_NIL:
        return json_null();
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(via->boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return via->u64 <= INT64_MAX ? json_integer(via->i64) : NULL;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_integer(via->i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return json_real(via->f64);
    case MSGPACK_OBJECT_STR:
        return json_stringn(bytes_of(&via->str), via->str.size);
    case MSGPACK_OBJECT_ARRAY:
        return unpack_array(&via->array);
    case MSGPACK_OBJECT_MAP:
        return unpack_map(&via->map);
    default:
        return NULL;
    }
}

static bool read_blob(const msgpack_object *blob, struct msg *msg)
{
    if (blob->type == MSGPACK_OBJECT_BIN) {
        buf_add(&msg->blob, blob->via.bin.size > 0 ? blob->via.bin.ptr : "", blob->via.bin.size);
        return true;
    }
    json_auto_t *place = unpack_value(blob);
    json_int_t offset = json_integer_value(json_array_get(place, 0));
    json_int_t size = json_integer_value(json_array_get(place, 1));
    msg->shared_offset = (uint64_t)offset;
    msg->shared_size = (uint64_t)size;
    return offset >= 0 && offset < INT64_MAX / 2 && size > 0 &&
           msg->shared_size <= LIMIT_BLOB_BYTES;
}

static bool read_envelope(const msgpack_object *root, struct msg *msg, struct error *err)
{
    static const msgpack_object_type types[AT_BLOB] = {
        MSGPACK_OBJECT_POSITIVE_INTEGER,
        MSGPACK_OBJECT_POSITIVE_INTEGER,
        MSGPACK_OBJECT_POSITIVE_INTEGER,
        MSGPACK_OBJECT_POSITIVE_INTEGER,
        MSGPACK_OBJECT_MAP,
    };
    if (root->type != MSGPACK_OBJECT_ARRAY || root->via.array.size != FIELD_COUNT)
        return error_set(err, ERROR_FAILED, "it is not an array of %d fields", FIELD_COUNT);
    const msgpack_object *fields = root->via.array.ptr;
    for (int i = 0; i < AT_BLOB; i++)
        if (fields[i].type != types[i])
            return error_set(err, ERROR_FAILED, "its field %d has the wrong type", i);
    if (fields[AT_VERSION].via.u64 != MSG_VERSION)
        return error_set(err, ERROR_FAILED, "it is not of version %d", MSG_VERSION);
    if (fields[AT_TYPE].via.u64 < MSG_CALL || fields[AT_TYPE].via.u64 >= MSG_TYPE_COUNT)
        return error_set(err, ERROR_FAILED, "its type is unknown");
    json_t *body = unpack_value(&fields[AT_BODY]);
    if (!body)
        return error_set(err, ERROR_FAILED, "its body holds what JSON cannot");
    *msg = (struct msg){
        .type = (enum msg_type)fields[AT_TYPE].via.u64,
        .sequence = fields[AT_SEQUENCE].via.u64,
        .id = fields[AT_ID].via.u64,
        .body = body,
    };
    if (read_blob(&fields[AT_BLOB], msg))
        return true;
    msg_free(msg);
    return error_set(err, ERROR_FAILED, "its blob is neither bytes nor a place in shared memory");
}

bool msg_decode(const char *bytes, size_t size, struct msg *msg, struct error *err)
{
    *msg = (struct msg){0};
    if (!is_one_whole_value((const uint8_t *)bytes, size))
        return error_set(err, ERROR_FAILED, "it is not one whole msgpack value");
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t used = 0;
    bool ok = msgpack_unpack_next(&unpacked, bytes, size, &used) == MSGPACK_UNPACK_SUCCESS
                  ? read_envelope(&unpacked.data, msg, err)
                  : error_set(err, ERROR_FAILED, "it is malformed, or nested too deep");
    msgpack_unpacked_destroy(&unpacked);
    return ok;
}
