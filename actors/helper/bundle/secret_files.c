#include "actors/helper/bundle/secret_files.h"

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/listing.h"
#include "actors/runtime/secrets/store.h"
#include "proto/base64.h"
#include "proto/text.h"

struct packing {
    struct buf listing, content;
    json_t *handles, *used;
};

static void note_used(json_t *used, const json_t *handle, json_t *value)
{
    json_array_append_new(used, JSON_OBJECT({"handle", json_deep_copy(handle)}, {"value", value}));
}

/* The time is fixed, so that the same secrets find their warm image again. */
static void add_item(struct buf *listing, const char *path, size_t length, enum listing_kind kind,
                     size_t size)
{
    AUTO_FREE char *part = xstrndup(path, length);
    listing_add(listing, &(struct listing_item){kind,
                                                kind == LISTING_FILE ? 0600
                                                : length             ? 0700
                                                                     : 0755,
                                                size,
                                                {.tv_sec = 1000000000},
                                                part,
                                                ""});
}

static bool add_file(struct packing *packing, const json_t *values, const json_t *declared,
                     struct error *err)
{
    const char *file = json_get_text(declared, "file", ""),
               *variable = json_get_text(declared, "variable", "");
    const json_t *handle = json_object_get(packing->handles, variable);
    if (!handle)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "The bundle's file %s is withheld. Give source.settings, with its "
                         "secret's handle as %s.",
                         file, variable);
    AUTO_BUF struct buf letters = {0}, bytes = {0};
    for (const char *at = json_get_text(values, variable, ""); *at; at++)
        buf_add(&letters, at, !strchr(" \r\n", *at));
    if (!base64_decode(&bytes, buf_text(&letters), letters.size))
        return error_set(err, ERROR_INVALID_REQUEST,
                         "The secret %s, for %s, must hold that file's bytes in base64.",
                         json_string_value(handle), file);
    for (const char *slash = file; (slash = strchr(slash, '/')); slash++)
        add_item(&packing->listing, file, (size_t)(slash - file), LISTING_FOLDER, 0);
    add_item(&packing->listing, file, strlen(file), LISTING_FILE, bytes.size);
    buf_add(&packing->content, buf_text(&bytes), bytes.size);
    note_used(packing->used, handle,
              json_stringn(buf_text(&bytes), bytes.size - text_ends(bytes.data, "\n")));
    return true;
}

static bool pack(struct bundle *bundle, struct packing *packing, struct error *err)
{
    add_item(&packing->listing, "", 0, LISTING_FOLDER, 0);
    size_t empty_size = packing->listing.size;
    json_t *declared;
    for (size_t i = 0; i < bundle->count; i++)
        EACH_ITEM (declared, json_object_get(bundle->apps[i].declaration, "secret_files"))
            if (!add_file(packing, bundle->settings, declared, err))
                return false;
    size_t listing_size = packing->listing.size;
    if (listing_size == empty_size)
        return true;
    buf_add(&packing->listing, buf_text(&packing->content), packing->content.size);
    int fd = fd_from_bytes(packing->listing.data, packing->listing.size);
    bundle->secrets = (struct app){xstrdup("the secret files"), .seed_fd = fd,
                                   (off_t)packing->listing.size, listing_size};
    return fd >= 0 || error_errno(err, "hold the secret files");
}

bool secret_files_load(struct bundle *bundle, json_t *settings, const char *run_folder,
                       struct error *err)
{
    json_auto_t *used = json_array();
    bundle->settings = json_object();
    const char *variable;
    json_t *handle;
    json_object_foreach (settings, variable, handle) {
        json_t *value = secret_read(json_string_value(handle), err);
        if (json_object_set_new(bundle->settings, variable, value) < 0)
            return error_prefix(err, "source.settings.%s", variable);
        note_used(used, handle, json_incref(value));
    }
    struct packing packing = {.handles = settings, .used = used};
    bool packed = pack(bundle, &packing, err);
    buf_free(&packing.listing);
    buf_free(&packing.content);
    return packed && (json_array_size(used) == 0 || secrets_write_used(run_folder, used, err));
}
