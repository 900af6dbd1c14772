/* Bytes that are written once and then read in order. Beyond a megabyte they wait in a temporary file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct spool spool_t;

/* Returns an empty spool, which the caller frees with spool_free(). */
spool_t *spool_new(void);
void spool_free(spool_t *spool);

/* Appends bytes. Returns false, with errno set, if the file fails. */
bool spool_write(spool_t *spool, const void *bytes, size_t length);

/* Reads the next bytes, after the last write. Returns false, with errno set, if the file fails. */
bool spool_read(spool_t *spool, void *bytes, size_t length);
