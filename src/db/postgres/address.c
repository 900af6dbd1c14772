#include "db/postgres/address.h"

#include "base/quantity.h"
#include "db/postgres/libpq.h"

#include <string.h>

static const char *value_of(const PQconninfoOption *options, const char *keyword)
{
    for (; options->keyword; options++)
        if (options->val && strcmp(options->keyword, keyword) == 0)
            return options->val;
    return "";
}

/* libpq would take what follows a password's own @ or / for the host or database, and print it. */
static bool has_stray_at_sign(const char *location)
{
    const char *rest = strstr(location, "://") + strlen("://");

    rest += strcspn(rest, "@/");
    return *rest && strchr(rest + 1, '@');
}

static char *describe(const PQconninfoOption *options)
{
    const char *user = value_of(options, "user"), *port = value_of(options, "port");
    g_autofree char *host = g_uri_escape_string(value_of(options, "host"), ",:", TRUE);

    return g_strconcat("postgresql://", user, *user ? "@" : "", host, *port ? ":" : "", port, "/",
                       value_of(options, "dbname"), NULL);
}

bool address_read(const char *location, struct address *address)
{
    /* Its own message is not asked for, since that quotes the address. */
    PQconninfoOption *options = has_stray_at_sign(location) ? NULL : pq.conninfoParse(location, NULL);

    if (!options)
        return false;
    address->name = describe(options);
    if (!parse_count(value_of(options, "connect_timeout"), &address->timeout) || address->timeout == 0)
        address->timeout = MINUTE;
    address->timeout = MIN(address->timeout, DAY);
    pq.conninfoFree(options);
    return true;
}
