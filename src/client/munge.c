#include "client/munge.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define OPTION_SOCKET 8

static struct library {
    void *(*create)(void);
    void (*destroy)(void *context);
    int (*set)(void *context, int option, ...);
    int (*encode)(char **credential, void *context, const void *payload, int length);
    int (*decode)(const char *credential, void *context, void **payload, int *length, uid_t *uid, gid_t *gid);
    const char *(*explain)(int status);
} munge;

static void *load(G_GNUC_UNUSED void *data)
{
    void *library = dlopen("libmunge.so.2", RTLD_NOW | RTLD_LOCAL);

    if (library)
        munge = (struct library){ dlsym(library, "munge_ctx_create"), dlsym(library, "munge_ctx_destroy"),
                                  dlsym(library, "munge_ctx_set"),    dlsym(library, "munge_encode"),
                                  dlsym(library, "munge_decode"),     dlsym(library, "munge_strerror") };
    return library;
}

static void *open_context(const char *socket, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    void *context = g_once(&once, load, NULL) ? munge.create() : NULL;

    if (!context)
        g_set_error(error, COREHOUR_ERROR, ERROR_FORBIDDEN, "MUNGE is not installed");
    else if (socket)
        munge.set(context, OPTION_SOCKET, socket);
    return context;
}

char *munge_digest(const char *method, const char *route, const char *query, const char *body)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    const char *parts[] = { "corehour\n", method, "\n", route, "\n", query ? query : "", "\n", body };

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_checksum_update(checksum, (const guchar *)parts[i], -1);
    return g_strdup(g_checksum_get_string(checksum));
}

char *munge_sign(const char *socket, const char *digest, GError **error)
{
    void *context = open_context(socket, error);
    char *credential = NULL;

    if (!context)
        return NULL;
    int status = munge.encode(&credential, context, digest, (int)strlen(digest));
    munge.destroy(context);
    if (status != 0)
        g_set_error(error, COREHOUR_ERROR, ERROR_FORBIDDEN, "MUNGE says: %s", munge.explain(status));
    return credential;
}

bool munge_verify(const char *socket, const char *credential, const char *digest, uid_t *uid, GError **error)
{
    void *context = open_context(socket, error);
    g_autofree void *payload = NULL;
    int length = 0;

    if (!context)
        return false;
    int status = munge.decode(credential, context, &payload, &length, uid, NULL);
    munge.destroy(context);
    if (status != 0)
        return fail(error, ERROR_FORBIDDEN, "the server's MUNGE says: %s", munge.explain(status));
    return ((size_t)length == strlen(digest) && memcmp(payload, digest, (size_t)length) == 0) ||
           fail(error, ERROR_FORBIDDEN, "the MUNGE credential was made for another request");
}
