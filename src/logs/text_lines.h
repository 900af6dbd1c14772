/*
 * The lines of a text that was put together from several files. A mark such as `#line 12 slurm.conf` says
 * where the next line comes from, so that a message can name the file that its user has to change.
 */
#pragma once

#include "base/error.h"

/* A line of a file. */
struct text_place {
    const char *file; /* lasts as long as the reader; NULL if the text has no marks */
    size_t line;
};

typedef struct {
    const char *rest;
    struct text_place place; /* of the line last given */
    bool begins_file;        /* that line is the first after a mark */
    GString *line;
    GStringChunk *files;
} text_lines_t;

/* Begins to read a text, which may be NULL and must outlast the reader. Clear it with text_lines_clear(). */
void text_lines_init(text_lines_t *lines, const char *text);
void text_lines_clear(text_lines_t *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(text_lines_t, text_lines_clear)

/*
 * Returns the next line, or NULL at the end. Lines may end in LF, CR LF or a lone CR. The caller may change
 * the line until the next call.
 */
char *text_lines_next(text_lines_t *lines);

/* Appends a mark that the next line is from this place. */
void text_lines_mark(GString *text, struct text_place place);

/* Puts the place before the error's message, and returns false. */
bool text_place_blame(struct text_place place, GError **error);
