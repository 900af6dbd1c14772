/*
 * Memory for very many small things that are all freed together. Its blocks grow to the size of a huge page
 * and ask to be one, since taking a hundred megabytes from the kernel page by page is slower than filling
 * them.
 */
#pragma once

#include <glib.h>

/* All zeros is an empty one. */
struct pool {
    GPtrArray *blocks;
    char *free_bytes; /* the rest of the last block */
    size_t free_length;
    size_t size; /* of all its blocks */
};

/* Returns room that is not cleared. The alignment is a power of two, and no more than that of malloc(). */
void *pool_take(struct pool *pool, size_t size, size_t alignment);

/* Returns a copy of the bytes, with a zero byte after them. */
char *pool_copy(struct pool *pool, const char *bytes, size_t length);

/* Frees all that was taken, and leaves the pool empty. */
void pool_clear(struct pool *pool);

/* Returns room as g_malloc() does, but in huge pages if it is large enough. Free it with g_free(). */
void *alloc_large(size_t size);
