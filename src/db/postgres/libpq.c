#include "db/postgres/libpq.h"

#include <dlfcn.h>

#define LOOK_UP(name)                                                                                        \
    pq.name = dlsym(library, "PQ" #name);                                                                    \
    if (!pq.name)                                                                                            \
        return NULL;

struct libpq pq;

static void *load(G_GNUC_UNUSED void *data)
{
    void *library = dlopen("libpq.so.5", RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return NULL;
    LIBPQ_FUNCTIONS(LOOK_UP)
    return library;
}

bool libpq_load(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, load, NULL) != NULL;
}
