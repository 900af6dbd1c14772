#include "client/munge.h"

#include <dlfcn.h>
#include <munge.h>
#include <string.h>

static struct {
    __typeof__(&munge_ctx_create) create;
    __typeof__(&munge_ctx_destroy) destroy;
    __typeof__(&munge_ctx_set) set;
    __typeof__(&munge_encode) encode;
    __typeof__(&munge_decode) decode;
    __typeof__(&munge_strerror) explain;
} munge;

static void *load(G_GNUC_UNUSED void *data)
{
    void *library = dlopen("libmunge.so.2", RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return NULL;
    munge.create = dlsym(library, "munge_ctx_create");
    munge.destroy = dlsym(library, "munge_ctx_destroy");
    munge.set = dlsym(library, "munge_ctx_set");
    munge.encode = dlsym(library, "munge_encode");
    munge.decode = dlsym(library, "munge_decode");
    munge.explain = dlsym(library, "munge_strerror");
    return library;
}

static munge_ctx_t open_context(const char *socket, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    munge_ctx_t context = g_once(&once, load, NULL) ? munge.create() : NULL;

    if (!context)
        g_set_error(error, COREHOUR_ERROR, ERROR_FORBIDDEN, "MUNGE is not installed");
    else if (socket)
        munge.set(context, MUNGE_OPT_SOCKET, socket);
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
    munge_ctx_t context = open_context(socket, error);
    char *credential = NULL;

    if (!context)
        return NULL;
    munge_err_t status = munge.encode(&credential, context, digest, (int)strlen(digest));
    munge.destroy(context);
    if (status != EMUNGE_SUCCESS)
        g_set_error(error, COREHOUR_ERROR, ERROR_FORBIDDEN, "MUNGE says: %s", munge.explain(status));
    return credential;
}

bool munge_verify(const char *socket, const char *credential, const char *digest, uid_t *uid, GError **error)
{
    munge_ctx_t context = open_context(socket, error);
    g_autofree void *payload = NULL;
    int length = 0;

    if (!context)
        return false;
    munge_err_t status = munge.decode(credential, context, &payload, &length, uid, NULL);
    munge.destroy(context);
    if (status != EMUNGE_SUCCESS)
        return fail(error, ERROR_FORBIDDEN, "the server's MUNGE says: %s", munge.explain(status));
    if ((size_t)length != strlen(digest) || memcmp(payload, digest, (size_t)length) != 0)
        return fail(error, ERROR_FORBIDDEN, "the MUNGE credential was made for another request");
    return true;
}
