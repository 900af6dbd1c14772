#include "features/import/marks.h"

#include <string.h>

#define PAGE_BYTES 4096
#define MARK_BITS 2
#define MARK_MASK 3
#define MARKS_PER_BYTE 4

marks_t *marks_new(void)
{
    marks_t *marks = g_new0(marks_t, 1);

    marks->bits = g_byte_array_new();
    return marks;
}

void marks_free(marks_t *marks)
{
    for (size_t point = 0; point < SAVEPOINTS; point++)
        g_clear_pointer(&marks->old_pages[point], g_hash_table_unref);
    g_byte_array_unref(marks->bits);
    g_free(marks);
}

/* Copies a page that is about to change, if this is its first change since the savepoint. */
static void keep_page(GHashTable *pages, const GByteArray *bits, size_t page)
{
    if (!pages || g_hash_table_contains(pages, GSIZE_TO_POINTER(page)))
        return;
    void *copy = g_malloc(PAGE_BYTES);
    memcpy(copy, bits->data + page * PAGE_BYTES, PAGE_BYTES);
    g_hash_table_insert(pages, GSIZE_TO_POINTER(page), copy);
}

static void restore_page(void *page, void *bytes, void *bits)
{
    memcpy(((GByteArray *)bits)->data + GPOINTER_TO_SIZE(page) * PAGE_BYTES, bytes, PAGE_BYTES);
}

enum mark marks_get(const marks_t *marks, int64_t run_id)
{
    const size_t byte = (size_t)run_id / MARKS_PER_BYTE;
    const size_t shift = (size_t)run_id % MARKS_PER_BYTE * MARK_BITS;

    if (byte >= marks->bits->len)
        return UNSEEN;
    return (marks->bits->data[byte] >> shift) & MARK_MASK;
}

enum mark marks_raise(marks_t *marks, int64_t run_id, enum mark mark)
{
    static const uint8_t blank_page[PAGE_BYTES];
    const size_t id = (size_t)MAX(run_id, 0);
    const size_t byte = id / MARKS_PER_BYTE;
    const size_t shift = id % MARKS_PER_BYTE * MARK_BITS;

    while (marks->bits->len <= byte)
        g_byte_array_append(marks->bits, blank_page, PAGE_BYTES);
    enum mark old = marks_get(marks, (int64_t)id);
    if (mark <= old)
        return old;
    for (size_t point = 0; point < SAVEPOINTS; point++)
        keep_page(marks->old_pages[point], marks->bits, byte / PAGE_BYTES);
    marks->bits->data[byte] ^= (old ^ mark) << shift;
    return old;
}

void marks_save(marks_t *marks, enum savepoint point)
{
    g_clear_pointer(&marks->old_pages[point], g_hash_table_unref);
    marks->old_pages[point] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void marks_go_back(marks_t *marks, enum savepoint point)
{
    if (marks->old_pages[point])
        g_hash_table_foreach(marks->old_pages[point], restore_page, marks->bits);
}
