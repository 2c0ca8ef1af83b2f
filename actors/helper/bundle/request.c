#include "actors/helper/bundle/request.h"

#include "actors/helper/bundle/key.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "proto/app/request.h"
#include "proto/limits.h"

#define KEY_FOLDER "apt-keys"

static bool read_key(const char *path, struct buf *content, struct error *err)
{
    AUTO_BUF struct buf packets = {0};
    AUTO_FREE char *full = places_expand(path);
    if (file_read(AT_FDCWD, full, LIMIT_KEY_FILE_BYTES, content, err) &&
        key_decode(content, &packets, err))
        return true;
    err->code = ERROR_INVALID_REQUEST;
    return error_prefix(err, "source.install.key_file");
}

static bool write_key(const struct app *app, const char *name, const struct buf *content,
                      struct error *err)
{
    AUTO_FREE char *folder = xformat("%s/" KEY_FOLDER, app->folder);
    AUTO_FREE char *path = xformat("%s/%s", app->folder, name);
    return file_make_folders(AT_FDCWD, folder, 0755, err) &&
           file_write(AT_FDCWD, path, content->data, content->size, 0644, err);
}

bool request_render(struct bundle *bundle, const json_t *source, struct error *err)
{
    const char *key_file = json_get_text(json_object_get(source, "install"), "key_file", NULL);
    AUTO_BUF struct buf key = {0};
    if (key_file && !read_key(key_file, &key, err))
        return false;

    AUTO_FREE char *name = request_app_name(json_get_text(source, "desktop_entry", ""));
    AUTO_FREE char *key_name =
        xformat(KEY_FOLDER "/%s.%s", name, key_is_armoured(&key) ? "asc" : "gpg");
    json_t *declaration = request_declare(source, key_name, err);
    const struct app *app = declaration ? bundle_add(bundle, name, declaration, err) : NULL;
    bundle->from_request = true;
    return app && (!key_file || write_key(app, key_name, &key, err));
}
