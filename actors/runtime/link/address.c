#include "actors/runtime/link/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>

#include <bsd/stdlib.h>

#include "proto/settings.h"
#include "proto/text.h"

/* Of IPv6, Teredo and 6to4 are left out, since they can wrap any IPv4 address. */
#define PUBLIC "0.0.0.0/0, 2000::/3"
#define NOT_PUBLIC                                                                                 \
    "0.0.0.0/8, 127.0.0.0/8, 224.0.0.0/3, 2001::/32, 2002::/16, " ADDRESS_PRIVATE_RANGES

#define MAPPING_BITS 96

/* IPv4 is held as IPv6 maps it, so that neither spelling escapes a range. */
struct range {
    struct in6_addr start;
    int bits;
};

static struct in6_addr map(struct in_addr four)
{
    struct in6_addr six = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(&six.s6_addr[MAPPING_BITS / 8], &four, sizeof(four));
    return six;
}

static bool read_range(char *text, struct range *range)
{
    const char *address = strsep(&text, "/"), *problem = NULL;
    struct in_addr four;
    int skipped = inet_pton(AF_INET, address, &four) == 1 ? MAPPING_BITS : 0;
    if (skipped)
        range->start = map(four);
    else if (inet_pton(AF_INET6, address, &range->start) != 1)
        return false;
    range->bits = text ? skipped + (int)strtonum(text, 0, 128 - skipped, &problem) : 128;
    return !problem;
}

static bool range_has(const struct range *range, const struct in6_addr *address)
{
    for (int bit = 0; bit < range->bits; bit++)
        if ((range->start.s6_addr[bit / 8] ^ address->s6_addr[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

/* Says in *found whether the list, which may be NULL, has the address. False if it is ill-formed.
 */
static bool search(const char *list, const struct in6_addr *address, bool *found)
{
    AUTO_FREE char *copy = xstrdup(list ? list : "");
    *found = false;
    for (char *rest = copy, *each; (each = strsep(&rest, ", "));) {
        struct range range;
        if (*each && !read_range(each, &range))
            return false;
        *found |= *each && range_has(&range, address);
    }
    return true;
}

static bool lists(const char *list, const struct in6_addr *address)
{
    bool found;
    return search(list, address, &found) && found;
}

bool address_all_allowed(void)
{
    return text_is(setting_text(CARREL_DOWNLOAD_ALLOW), "all");
}

bool address_check_allowance(struct error *err)
{
    bool found;
    return address_all_allowed() ||
           search(setting_text(CARREL_DOWNLOAD_ALLOW), &in6addr_any, &found) ||
           error_set(err, ERROR_UNAVAILABLE,
                     "CARREL_DOWNLOAD_ALLOW is \"%s\". Set it to addresses and ranges, such as "
                     "10.8.0.0/16, separated by commas; or to all.",
                     setting_text(CARREL_DOWNLOAD_ALLOW));
}

static struct in6_addr widen(const struct sockaddr *address)
{
    return address && address->sa_family == AF_INET
               ? map(((const struct sockaddr_in *)address)->sin_addr)
           : address && address->sa_family == AF_INET6
               ? ((const struct sockaddr_in6 *)address)->sin6_addr
               : in6addr_any;
}

static bool may_be_our_own(const struct in6_addr *address)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) < 0)
        return true;
    bool ours = false;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        struct in6_addr own = widen(one->ifa_addr);
        ours |= IN6_ARE_ADDR_EQUAL(&own, address);
    }
    freeifaddrs(all);
    return ours;
}

bool address_is_allowed(const struct sockaddr *address)
{
    struct in6_addr wide = widen(address);
    return lists(setting_text(CARREL_DOWNLOAD_ALLOW), &wide) ||
           (lists(PUBLIC, &wide) && !lists(NOT_PUBLIC, &wide) && !may_be_our_own(&wide));
}
