#include "features/outbox/kinds.h"

#define NAMED(name) name, "notify " name

const struct notice_kind_info notice_kinds[NOTICE_KINDS] = {
    [NOTICE_LOW_BALANCE] = { NAMED("low_balance"), true, 2, "a project that you manage is short of credits" },
    [NOTICE_EXPIRING] = { NAMED("expiring"), true, 2, "credits of a project that you manage will lapse" },
    [NOTICE_HELD] = { NAMED("held"), true, 2, "a job of yours is held by the bank" },
    [NOTICE_REQUEST] = { NAMED("request"), false, 24, "a request for credits is made or decided" },
    [NOTICE_INVOICE] = { NAMED("invoice"), false, 2, "the month's invoice of a project that you manage" },
    [NOTICE_WASTE] = { NAMED("waste"), true, 2, "what your jobs of the week asked for and did not use" },
    [NOTICE_IDLE_JOB] = { NAMED("idle_job"), false, 12, "a running job of yours is idle, or is cancelled" },
};

const char *notice_setting(const config_t *config, enum notice_kind kind, const char *key)
{
    return config_get(config, notice_kinds[kind].section, key);
}

bool notice_kind_is_on(const config_t *config, enum notice_kind kind)
{
    return config_get(config, "notify", "from") &&
           g_strcmp0(notice_setting(config, kind, "enabled"), "false") != 0;
}
