/* Prints a result table on standard output, in the form that the options ask for. */
#pragma once

#include "base/table.h"
#include "cli/command.h"

/* --csv, --json and --noheader */
extern const struct parameter output_options[];

typedef struct output output_t;

/* Checks the options. From then on a long `table` prints its rows as it fills. */
output_t *output_open(const struct invocation *call, table_t *table, GError **error);

bool output_is_for_people(const output_t *output);

/* On standard error, after what has been printed so far. */
void output_say_notes(const table_t *table);

/* Prints the rest of the table, then says its notes. */
void output_finish(output_t *output);

void output_free(output_t *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(output_t, output_free)

/* True if standard output is a terminal that wants colour. */
bool output_has_colour(void);

/* For --html. A path of - is standard output. */
bool output_write_page(const char *html, const char *path, GError **error);
