#include "server/peer.h"

#include "core/text.h"

#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

static bool is_listed(const config_t *config, const char *key, const char *user)
{
    const char *list = config_get(config, "server", key);
    g_auto(GStrv) names = list ? text_split_list(list) : NULL;

    return names && g_strv_contains((const char *const *)names, user);
}

bool peer_identify(int descriptor, const config_t *config, struct caller *caller)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    struct passwd entry, *found = NULL;
    char buffer[16 * KIB];

    if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    getpwuid_r(peer.uid, &entry, buffer, sizeof buffer, &found);
    g_autofree char *name = found ? g_strdup(found->pw_name) : g_strdup_printf("%u", peer.uid);
    *caller =
        (struct caller){ g_intern_string(name),
                         peer.uid == 0 || peer.uid == geteuid() || is_listed(config, "administrators", name),
                         is_listed(config, "schedulers", name) };
    return true;
}
