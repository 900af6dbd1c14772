#include "base/pool.h"

#include "base/quantity.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FIRST_BLOCK ((size_t)(16 * KIB))
#define HUGE_PAGE ((size_t)(2 * MIB))

void *alloc_large(size_t size)
{
    void *room;

    if (size < HUGE_PAGE || posix_memalign(&room, HUGE_PAGE, size) != 0)
        return g_malloc(size);
    madvise(room, size, MADV_HUGEPAGE);
    return room;
}

static void add_block(struct pool *pool, size_t least)
{
    const size_t usual = pool->size < HUGE_PAGE / 8 ? MAX(pool->size, FIRST_BLOCK) : HUGE_PAGE;

    if (!pool->blocks)
        pool->blocks = g_ptr_array_new_with_free_func(g_free);
    pool->free_length = MAX(least, usual);
    pool->free_bytes = alloc_large(pool->free_length);
    pool->size += pool->free_length;
    g_ptr_array_add(pool->blocks, pool->free_bytes);
}

void *pool_take(struct pool *pool, size_t size, size_t alignment)
{
    size_t padding = -(uintptr_t)pool->free_bytes & (alignment - 1);

    if (!pool->blocks || padding + size > pool->free_length) {
        add_block(pool, size);
        padding = 0;
    }
    char *room = pool->free_bytes + padding;
    pool->free_bytes = room + size;
    pool->free_length -= padding + size;
    return room;
}

char *pool_copy(struct pool *pool, const char *bytes, size_t length)
{
    char *copy = pool_take(pool, length + 1, 1);

    if (length > 0)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

void pool_clear(struct pool *pool)
{
    g_clear_pointer(&pool->blocks, g_ptr_array_unref);
    *pool = (struct pool){ 0 };
}
