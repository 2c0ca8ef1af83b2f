#include "tests/unit/unit.h"

#include "actors/helper/bundle/key.h"

/* Packets with a body of two bytes, which is all that the check looks at. */
#define PUBLIC "\x98\x02xx"
#define PUBLIC_BASE64 "mAJ4eA=="
#define USER_ID "\xCD\x02xx"
#define SECRET_SUBKEY "\x9C\x02xx"
#define BEGIN "-----BEGIN PGP PUBLIC KEY BLOCK-----\r\n"
#define END "-----END PGP PUBLIC KEY BLOCK-----\r\n"

static void takes_public_keys_and_nothing_else(UNUSED void **state)
{
    static const struct {
        const char *name, *given, *packets, *cause;
    } cases[] = {
        {"binary", PUBLIC USER_ID, PUBLIC USER_ID, NULL},
        {"armoured", "\n" BEGIN "Comment: x\r\n\r\n" PUBLIC_BASE64 "\r\n=abcd\r\n" END, PUBLIC,
         NULL},
        {"two blocks", BEGIN PUBLIC_BASE64 "\n" END BEGIN PUBLIC_BASE64 "\n" END, PUBLIC PUBLIC,
         NULL},
        {"empty", "", NULL, "nothing else"},
        {"text", "root:x:0:0", NULL, "nothing else"},
        {"text after the block", BEGIN PUBLIC_BASE64 "\n" END "password", NULL, "nothing else"},
        {"no end", BEGIN PUBLIC_BASE64 "\n", NULL, "nothing else"},
        {"bytes after the packets", PUBLIC "more", NULL, "nothing else"},
        {"packet cut short", "\x99\x01\x01xx", NULL, "nothing else"},
        {"no key first", USER_ID, NULL, "nothing else"},
        {"a secret among them", PUBLIC SECRET_SUBKEY, NULL, "private key"},
        {"armoured secret", "-----BEGIN PGP PRIVATE KEY BLOCK-----\n", NULL, "private key"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf given = {0};
        AUTO_BUF struct buf packets = {0};
        struct error err = {0};
        buf_add_text(&given, cases[i].given);
        bool taken = key_decode(&given, &packets, &err);
        if (cases[i].cause ? taken || !strstr(err.text, cases[i].cause)
                           : !taken || strcmp(packets.data, cases[i].packets) != 0)
            fail_msg("%s: got \"%s\"", cases[i].name, err.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(takes_public_keys_and_nothing_else)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
