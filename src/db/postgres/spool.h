/* Bytes that are written once and then read in order. Beyond a megabyte they wait in a temporary file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct spool spool_t;

spool_t *spool_new(void);
void spool_free(spool_t *spool);

/* These are false, with errno set, if the file fails. */
bool spool_write(spool_t *spool, const void *bytes, size_t length);
bool spool_read(spool_t *spool, void *bytes, size_t length);
