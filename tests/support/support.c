#include "support/support.h"

int64_t instant_of(const char *zone_name, const char *text)
{
    g_autoptr(zone_t) zone = zone_open(zone_name, NULL);
    int64_t instant = 0;

    g_assert_true(zone_parse_time(zone, text, 0, &instant, NULL));
    return instant;
}
