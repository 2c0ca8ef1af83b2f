/* app.json as an editor saved it, or the source of a request. */
#include "proto/app/declaration.h"
#include "proto/app/document.h"
#include "proto/app/request.h"
#include "tests/fuzz/fuzz.h"

static void check_word(const json_t *word)
{
    const char *text = json_string_value(word);
    assert(text && *text && *text != '-' && strlen(text) == json_string_length(word));
    for (; *text; text++)
        assert(*text > ' ' && *text <= '~');
}

static void check_normal_form(const json_t *declaration)
{
    if (!declaration)
        return;
    /* A saved bundle is read again. */
    struct error err;
    json_auto_t *again = declaration_normalise(declaration, &err);
    assert(json_equal(again, declaration));
    assert(declaration_ready_timeout_s(declaration) > 0);

    const json_t *item, *install = json_object_get(declaration, "install");
    size_t i;
    json_array_foreach (json_object_get(json_object_get(install, "packages"), "apt"), i, item)
        check_word(item);
    json_array_foreach (json_object_get(install, "sources"), i, item) {
        check_word(json_object_get(item, "apt"));
        check_word(json_object_get(item, "suite"));
    }
    const char *entry = json_get_text(declaration, "desktop_entry", NULL);
    AUTO_FREE char *name = entry ? request_app_name(entry) : NULL;
    assert(!name || form_is_name(name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    json_auto_t *given = document_parse((const char *)data, size, &err);
    if (!given)
        return 0;
    json_auto_t *declared = declaration_normalise(given, &err);
    json_auto_t *requested = request_declare(given, "key.gpg", &err);
    check_normal_form(declared);
    check_normal_form(requested);
    return 0;
}
