#include "features/import/marks.h"

#include <string.h>

#define PAGE_BYTES 4096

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

static void keep_page(GHashTable *pages, const GByteArray *marks, size_t page)
{
    if (pages && !g_hash_table_contains(pages, GSIZE_TO_POINTER(page)))
        g_hash_table_insert(pages, GSIZE_TO_POINTER(page),
                            memcpy(g_malloc(PAGE_BYTES), marks->data + page * PAGE_BYTES, PAGE_BYTES));
}

static void restore_page(void *page, void *bytes, void *marks)
{
    memcpy(((GByteArray *)marks)->data + GPOINTER_TO_SIZE(page) * PAGE_BYTES, bytes, PAGE_BYTES);
}

enum mark marks_get(const marks_t *marks, int64_t run_id)
{
    const size_t place = (size_t)run_id / 4;

    return place < marks->bits->len ? marks->bits->data[place] >> (run_id % 4 * 2) & 3 : UNSEEN;
}

enum mark marks_raise(marks_t *marks, int64_t run_id, enum mark mark)
{
    static const uint8_t blank_page[PAGE_BYTES];
    size_t place = (size_t)MAX(run_id, 0) / 4, shift = (size_t)MAX(run_id, 0) % 4 * 2;

    while (marks->bits->len <= place)
        g_byte_array_append(marks->bits, blank_page, PAGE_BYTES);
    enum mark old = marks->bits->data[place] >> shift & 3;
    if (mark <= old)
        return old;
    for (size_t point = 0; point < SAVEPOINTS; point++)
        keep_page(marks->old_pages[point], marks->bits, place / PAGE_BYTES);
    marks->bits->data[place] ^= (old ^ mark) << shift;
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
