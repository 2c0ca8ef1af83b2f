/* Keys as a model spells them, one a line, from the actor's translation to the driver's keysyms. */
#include "actors/guest/driver/input/keysyms.h"
#include "proto/keys.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf input = fuzz_input(data, size);
    json_auto_t *spellings = json_array();
    while (input.size > 0) {
        AUTO_FREE char *line = fuzz_take_line(&input);
        json_array_append_new(spellings, json_text(line));
    }
    json_auto_t *chords = keys_translate(spellings), *keys = json_array();
    for (size_t at = 0; at < json_array_size(chords); at++)
        json_array_extend(keys, json_array_get(chords, at));
    assert(json_array_size(keys) >= json_array_size(spellings)); /* none is dropped in silence */
    size_t i;
    const json_t *key;
    json_array_foreach (keys, i, key) {
        struct error err;
        uint32_t keysym = 0;
        assert(json_is_string(key));
        if (keysym_of_key(key, &keysym, &err))
            assert(keysym != 0);
    }
    return 0;
}
