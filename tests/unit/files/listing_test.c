#include "actors/runtime/files/listing.h"

#include "actors/runtime/files/walk.h"
#include "tests/unit/unit.h"

/* In these texts "|" stands for NUL. */
static void check_accepts_only_a_sound_tree(UNUSED void **state)
{
    static const struct {
        const char *name, *text;
        bool sound;
    } cases[] = {
        {"a file", "f 644 3 0 0 ||", true},
        {"a tree",
         "d 755 0 0 0 ||d 755 0 0 0 a||d 755 0 0 0 a/b||f 644 1 0 0 a/c d||l 777 0 0 0 e|a|", true},
        {"nothing", "", false},
        {"no top", "f 644 3 0 0 a||", false},
        {"a second top", "d 755 0 0 0 ||d 755 0 0 0 ||", false},
        {"below a file", "f 644 0 0 0 ||f 644 0 0 0 a||", false},
        {"below a link", "d 755 0 0 0 ||l 777 0 0 0 a|.|f 644 0 0 0 a/b||", false},
        {"below a folder not listed", "d 755 0 0 0 ||d 755 0 0 0 ab||f 644 0 0 0 a/b||", false},
        {"upwards", "d 755 0 0 0 ||f 644 0 0 0 ..||", false},
        {"absolute", "d 755 0 0 0 ||f 644 0 0 0 /a||", false},
        {"not clean", "d 755 0 0 0 ||f 644 0 0 0 ./a||", false},
        {"an unknown kind", "x 644 0 0 0 ||", false},
        {"cut in the path", "d 755 0 0 0 ||f 644 0 0 0 a", false},
        {"cut in the target", "d 755 0 0 0 ||l 777 0 0 0 a|b", false},
        {"too large", "f 644 1073741825 0 0 ||", false},
        {"a name twice", "d 755 0 0 0 ||f 644 0 0 0 a||f 644 0 0 0 a||", false},
        {"a hard link", "d 755 0 0 0 ||f 644 1 0 0 a||h 644 1 0 0 b|a|", true},
        {"a hard link to a link", "d 755 0 0 0 ||l 777 0 0 0 a|/etc|h 644 1 0 0 b|a|", false},
        {"a hard link to what is not listed", "d 755 0 0 0 ||h 644 1 0 0 b|../a|", false},
        {"a database with its log", "f 644 1 0 0 ||f 644 1 0 0 -wal||", true},
        {"holes", "f 644 9999999999 0 0 |0+1 8192+1 9999999999+0 |", true},
        {"content out of order", "f 644 9000 0 0 |8192+1 0+1 9000+0 |", false},
        {"content past the end", "f 644 9000 0 0 |8192+9000 9000+0 |", false},
        {"a second too many", "f 644 0 0 1000000000 ||", false},
        {"a size that wraps", "d 755 0 0 0 ||f 644 1 0 0 a||f 644 -1 0 0 b||", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf listing = {0};
        for (const char *at = cases[i].text; *at; at++)
            buf_add(&listing, *at == '|' ? "" : at, 1);
        if (listing_check(&listing, NULL) != cases[i].sound)
            fail_msg("%s", cases[i].name);
    }
}

static void check_takes_no_more_levels_than_a_walk(UNUSED void **state)
{
    AUTO_BUF struct buf listing = {0}, path = {0};
    for (int level = 0; level <= LIMIT_WALK_LEVELS + 1; level++) {
        buf_format(&listing, "d 755 0 0 0 %s", buf_text(&path));
        buf_add(&listing, "\0", 2);
        buf_add_text(&path, level ? "/a" : "a");
        assert_int_equal(listing_check(&listing, NULL), level <= LIMIT_WALK_LEVELS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(check_accepts_only_a_sound_tree),
                                       cmocka_unit_test(check_takes_no_more_levels_than_a_walk)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
