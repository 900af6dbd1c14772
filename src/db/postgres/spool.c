#include "db/postgres/spool.h"

#include "base/quantity.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct spool {
    GString *start; /* what came before the file was needed */
    size_t read;    /* how much of that has been read */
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
    if (spool->start->len < MIB) {
        g_string_append_len(spool->start, bytes, (gssize)length);
        return true;
    }
    if (!spool->file)
        spool->file = nameless_file();
    return spool->file && fwrite(bytes, 1, length, spool->file) == length;
}

bool spool_read(spool_t *spool, void *bytes, size_t length)
{
    size_t from_memory = MIN(length, spool->start->len - spool->read);

    memcpy(bytes, spool->start->str + spool->read, from_memory);
    spool->read += from_memory;
    if (from_memory == length)
        return true;
    if (!spool->file)
        return false;
    if (!spool->is_rewound && fseek(spool->file, 0, SEEK_SET) != 0)
        return false;
    spool->is_rewound = true;
    return fread((char *)bytes + from_memory, 1, length - from_memory, spool->file) == length - from_memory;
}
