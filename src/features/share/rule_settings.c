#include "features/share/rule_settings.h"

#include "base/amount.h"
#include "base/quantity.h"
#include "base/time_text.h"

const struct rule_setting rule_settings[] = {
    { "half-life", "half_life" },
    { "horizon", "horizon" },
    { "floor", "floor" },
    { 0 },
};

bool share_rule_set(struct share_rule *rule, const char *name, const char *text, const char *where,
                    GError **error)
{
    bool is_horizon = g_str_equal(name, "horizon");
    int64_t number;

    if (g_str_equal(name, "floor")) {
        if (!parse_fraction(text, &number))
            return fail(error, ERROR_USAGE, "%s is \"%s\"; it must be from 0 to 1, such as 0.5", where, text);
        rule->floor = (double)number / MILLION;
        return true;
    }
    if (!parse_timespan(text, &number) || (is_horizon && number == 0))
        return fail(error, ERROR_USAGE, "%s is \"%s\"; it must be a time with its unit, such as 12h or 7d%s",
                    where, text, is_horizon ? "" : ", or 0 for never");
    if (is_horizon)
        rule->horizon = (double)number / HOUR;
    else
        rule->half_life = (double)number / HOUR;
    return true;
}
