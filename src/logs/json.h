/* JSON as logs need it: a huge array one element at a time, and values in either of Slurm's shapes. */
#pragma once

#include "logs/input.h"

#include <jansson.h>

#define MAX_JSON_DEPTH 64
#define MAX_JSON_VALUE_LENGTH ((size_t)(256 * MIB))

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Walks over the outer brackets of a document. */
struct json_cursor {
    input_t *input;
    int next; /* the byte in hand, or -1 at the end */
};

void json_cursor_advance(struct json_cursor *cursor);

/* Passes over blanks, and then over `byte` if it is next. */
bool json_cursor_take(struct json_cursor *cursor, int byte);

/* Copies the next value's text, unparsed. Fails past the limits, or if the input ends inside it. */
bool json_cursor_copy(struct json_cursor *cursor, GString *text, GError **error);

/* Bytes that are not UTF-8 become U+FFFD. */
json_t *json_parse(const char *text, size_t length, GError **error);

/* Follows a path such as "time.start". NULL if it leads nowhere. */
json_t *json_at(const json_t *object, const char *path);

/* NULL if it is missing or empty. */
const char *json_text_at(const json_t *object, const char *path);

/* A number, or Slurm's {set, infinite, number}, times `unit`. UNKNOWN if missing, unset or negative. */
int64_t json_quantity_at(const json_t *object, const char *path, double unit);
