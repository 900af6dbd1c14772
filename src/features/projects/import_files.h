/* What `user import` and `project import` share: their options, the reading of files, and the dry run. */
#pragma once

#include "features/projects/change_log.h"
#include "features/projects/sheet_columns.h"
#include "features/projects/spreadsheet.h"

extern const struct parameter import_parameters[];

/* It begins as all zeros. */
typedef struct {
    GArray *rows;          /* struct sheet_row */
    bool has_slurm_limits; /* a dump has had one of Slurm's own limits */
    text_lines_t lines;    /* holds the names of the files, which the rows' places point to */
} import_files_t;

/* Reads the parameter "text" into rows, and adds any notes to the log's table. Fails with ERROR_INPUT. */
MUST_CHECK bool import_files_read(import_files_t *files, const params_t *params, const change_log_t *log,
                                  GError **error);
void import_files_clear(import_files_t *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(import_files_t, import_files_clear)

/*
 * Fails with ERROR_INPUT if an earlier row gave this field of the user or project another value. A NULL value
 * agrees with any. `settled` keeps the values, and must free its keys.
 */
MUST_CHECK bool import_check_agreement(GHashTable *settled, const char *name, const char *what,
                                       const char *value, GError **error);

/* Adds a note with the counts. For a dry run it then takes the transaction back, so the store's texts are
 * gone. */
MUST_CHECK bool import_finish(const struct request *request, const change_log_t *log, int64_t holders,
                              int64_t added, GError **error);
