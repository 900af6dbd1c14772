#include "db/postgres/spool.h"

#include "base/quantity.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct spool {
    GString *start; /* what came before the file was needed */
    size_t read;    /* of those */
    FILE *file;
    bool is_rewound;
};

spool_t *spool_new(void)
{
    spool_t *spool = g_new0(spool_t, 1);

    spool->start = g_string_new(NULL);
    return spool;
}

void spool_free(spool_t *spool)
{
    if (spool->file)
        fclose(spool->file);
    g_string_free(spool->start, TRUE);
    g_free(spool);
}

static FILE *nameless_file(void)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp(NULL, &path, NULL);

    if (descriptor < 0)
        return NULL;
    unlink(path);
    return fdopen(descriptor, "w+");
}

bool spool_write(spool_t *spool, const void *bytes, size_t length)
{
    if (spool->start->len < MIB)
        return g_string_append_len(spool->start, bytes, (gssize)length);
    if (!spool->file)
        spool->file = nameless_file();
    return spool->file && fwrite(bytes, 1, length, spool->file) == length;
}

bool spool_read(spool_t *spool, void *bytes, size_t length)
{
    size_t near = MIN(length, spool->start->len - spool->read);

    memcpy(bytes, spool->start->str + spool->read, near);
    spool->read += near;
    if (near == length)
        return true;
    if (!spool->file || (!spool->is_rewound && fseek(spool->file, 0, SEEK_SET) != 0))
        return false;
    spool->is_rewound = true;
    return fread((char *)bytes + near, 1, length - near, spool->file) == length - near;
}
