/* The kinds of notice, and the site's settings for each. */
#pragma once

#include "base/config.h"
#include "store/outbox.h"

struct notice_kind_info {
    const char *name;
    const char *section; /* of the config */
    bool is_optional;    /* a user may turn it off */
    int64_t daily_limit; /* the most mails to one recipient in 24 hours, unless the config says otherwise */
    const char *meaning;
};

extern const struct notice_kind_info notice_kinds[NOTICE_KINDS];

/* Returns true if the site sends this kind: it has set [notify] from, and has not turned the kind off. */
bool notice_kind_is_on(const config_t *config, enum notice_kind kind);

/* Returns the value of a key in the kind's section of the config, or NULL. */
const char *notice_setting(const config_t *config, enum notice_kind kind, const char *key);
