/* Prints a result table on standard output, in the form that the options ask for. */
#pragma once

#include "base/table.h"
#include "cli/command.h"

/* The options --csv, --json and --noheader. */
extern const struct parameter output_options[];

/* Fails for wrong output options, so that they are found before the work. Tells if people will read it. */
MUST_CHECK bool output_check(const struct invocation *call, bool *is_for_people, GError **error);

typedef struct output output_t;

/*
 * Returns a printer for the table, or NULL if the options ask for two forms at once. From then on a long
 * table prints its rows as it fills. The caller frees it with output_free().
 */
output_t *output_open(const struct invocation *call, table_t *table, GError **error);
void output_free(output_t *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(output_t, output_free)

/* Returns true if the table will be shown in aligned columns, and false if a program will read it. */
bool output_is_for_people(const output_t *output);

/* Prints the rest of the table, and then its notes. */
void output_finish(output_t *output);

/* Prints a table's notes on standard error, after what has been printed so far. */
void output_say_notes(const table_t *table);

/*
 * Writes the page of --html to a file, or to standard output if the path is -. Returns false if it cannot, or
 * if the file holds something other than a web page.
 */
MUST_CHECK bool output_write_page(const char *html, const char *path, GError **error);
