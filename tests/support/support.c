#include "support/support.h"

#include "base/time_text.h"

int64_t instant_of(const char *zone_name, const char *text)
{
    g_autoptr(zone_t) zone = zone_open(zone_name, NULL);
    int64_t instant = 0;

    g_assert_true(parse_time(zone, text, 0, TIME_SINCE, &instant, NULL));
    return instant;
}
