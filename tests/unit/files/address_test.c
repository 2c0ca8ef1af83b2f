#include "tests/unit/unit.h"

#include <netdb.h>

#include "actors/runtime/link/address.h"

/* Addresses are only judged here. Nothing is sent to any. */
static void only_public_and_listed_addresses_are_allowed(UNUSED void **state)
{
    static const struct {
        const char *listed, *address;
        bool allowed;
    } cases[] = {
        {"", "203.0.113.77", true},
        {"", "2001:db8::77", true},
        {"", "::ffff:203.0.113.77", true},
        {"", "172.15.255.255", true},
        {"", "172.16.0.0", false},
        {"", "172.31.255.255", false},
        {"", "169.254.7.7", false},
        {"", "127.9.9.9", false},
        {"", "0.0.0.0", false},
        {"", "255.255.255.255", false},
        {"", "::", false},
        {"", "::1", false},
        {"", "::ffff:10.0.0.7", false},
        {"", "64:ff9b::a00:7", false},
        {"", "2002:a00:7::1", false},
        {"", "fd00::7", false},
        {"", "fe80::7", false},
        {"10.8.0.0/15, fd00::/8", "10.9.1.1", true},
        {"10.8.0.0/15, fd00::/8", "10.10.0.0", false},
        {"10.8.0.0/15, fd00::/8", "fd00::7", true},
        {"0.0.0.0/0", "::1", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct addrinfo *found;
        setenv("CARREL_DOWNLOAD_ALLOW", cases[i].listed, 1);
        assert_true(address_check_allowance(NULL));
        assert_int_equal(getaddrinfo(cases[i].address, NULL,
                                     &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found),
                         0);
        if (address_is_allowed(found->ai_addr) != cases[i].allowed)
            fail_msg("%s, with \"%s\" listed", cases[i].address, cases[i].listed);
        freeaddrinfo(found);
    }
}

static void a_bad_list_is_refused(UNUSED void **state)
{
    static const char *const lists[] = {"10.0.0.0/33", "10.0.0.0/", "10.0.0", "mirror.test",
                                        "all,::1"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        setenv("CARREL_DOWNLOAD_ALLOW", lists[i], 1);
        if (address_check_allowance(NULL))
            fail_msg("%s was taken", lists[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_public_and_listed_addresses_are_allowed),
        cmocka_unit_test(a_bad_list_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
