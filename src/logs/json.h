/* JSON as logs need it: a huge array one element at a time, and values in either of Slurm's shapes. */
#pragma once

#include "base/error.h"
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

/* Takes the next byte in hand. */
void json_cursor_advance(struct json_cursor *cursor);

/* Passes over blanks, and then over `byte` if it is next. Returns true if it was. */
bool json_cursor_take(struct json_cursor *cursor, int byte);

/*
 * Replaces `text` by the next value, unparsed. Fails with ERROR_INPUT past the limits, or if the input ends
 * inside the value.
 */
bool json_cursor_copy(struct json_cursor *cursor, GString *text, GError **error) MUST_CHECK;

/*
 * Returns the value, which the caller frees, or fails with ERROR_INPUT. Every number in it is a real, and
 * bytes that are not UTF-8 become U+FFFD.
 */
json_t *json_parse(const char *text, size_t length, GError **error);

/* Returns the value at a path such as "time.start", which stays the object's, or NULL if there is none. */
json_t *json_at(const json_t *object, const char *path);

/* Returns the text at the path, or NULL if it is missing or empty. */
const char *json_text_at(const json_t *object, const char *path);

/*
 * Returns the number at the path times `unit`, or UNKNOWN if it is missing, unset or negative. It also takes
 * Slurm's {set, infinite, number}.
 */
int64_t json_quantity_at(const json_t *object, const char *path, double unit);
