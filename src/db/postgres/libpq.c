#include "db/postgres/libpq.h"

#include <dlfcn.h>
#include <glib.h>

#define LOOK_UP(result, name, ...) is_whole = is_whole && (pq.name = dlsym(library, "PQ" #name));

struct libpq pq;

static void *load(G_GNUC_UNUSED void *data)
{
    void *library = dlopen("libpq.so.5", RTLD_NOW | RTLD_LOCAL);
    bool is_whole = library;

    LIBPQ_FUNCTIONS(LOOK_UP)
    return is_whole ? library : NULL;
}

bool libpq_load(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, load, NULL);
}
