/* What the fuzz targets share. */
#pragma once

#include "model/shape.h"
#include "render/encode.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Several texts in one input, each under a line "== NAME". Returns names and texts in turn. */
static inline GPtrArray *sections_of(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strdup_printf("\n%.*s", (int)size, size ? (const char *)data : "");
    g_auto(GStrv) parts = g_strsplit(text, "\n== ", -1);
    GPtrArray *sections = g_ptr_array_new_with_free_func(g_free);

    for (char **part = parts + 1; *part; part++) {
        size_t length = strcspn(*part, "\n");
        g_ptr_array_add(sections, g_strndup(*part, length));
        g_ptr_array_add(sections, g_strdup(*part + length + ((*part)[length] == '\n')));
    }
    return sections;
}

/* The path of a file that holds these bytes until the next call. */
static inline const char *as_file(const void *data, size_t size)
{
    static FILE *file;
    static char path[32];

    file = file ? file : tmpfile();
    g_assert_cmpint(ftruncate(fileno(file), 0), ==, 0);
    g_assert_cmpint(pwrite(fileno(file), data, size, 0), ==, size);
    g_snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    return path;
}

/* A folder that tests/fuzz/run empties. */
static inline const char *scratch_folder(void)
{
    static char *folder;

    return folder ? folder : (folder = g_dir_make_tmp("fuzz-XXXXXX", NULL));
}

/* For LLVMFuzzerInitialize(). A seed that is made by a format's own writer cannot fall behind it. */
static inline void add_seed(const char *name, const char *data, size_t size)
{
    const char *corpus = g_getenv("FUZZ_CORPUS");
    g_autofree char *path = corpus ? g_build_filename(corpus, name, NULL) : NULL;

    if (path)
        g_file_set_contents(path, data, (gssize)size, NULL);
}

/* A zone with summer time. */
static inline zone_t *oslo(void)
{
    static zone_t *zone;

    return zone ? zone : (zone = zone_open("Europe/Oslo", NULL));
}

/* Writes a table in every form. Its JSON must be JSON. */
static inline void show_table(const table_t *table)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (size_t i = 0; i < table_rows(table); i++) {
        const struct value *row = table_row(table, i);
        encode_json_row(g_string_truncate(out, 0), table, row, oslo());
        g_autoptr(json_t) object = json_loads(out->str, JSON_DECODE_INT_AS_REAL, NULL);
        g_assert_nonnull(object);
        encode_csv_row(out, table, row, oslo());
        for (size_t column = 0; column < table->columns->len; column++)
            encode_for_people(out, table_column(table, column)->type, row[column], 2, oslo());
    }
}
