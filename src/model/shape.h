/* Describes a struct's fields once, so that making, freeing and its JSON form all follow from one table. */
#pragma once

#include "base/quantity.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum field_kind {
    FIELD_TEXT,     /* char *, owned; starts as NULL */
    FIELD_QUANTITY, /* int64_t; starts as UNKNOWN */
    FIELD_FLAG,     /* bool */
    FIELD_LIST,     /* GPtrArray * that owns its items; starts empty */
};

struct field {
    const char *name;
    enum field_kind kind;
    size_t offset;
    const struct shape *items; /* of a FIELD_LIST */
};

/* Gives the first three members of a struct field. */
#define FIELD(type, member, kind) #member, kind, offsetof(struct type, member)

struct shape {
    size_t size;
    GDestroyNotify free;        /* calls shape_free() */
    const struct field *fields; /* ends with an empty one */
};

/* Returns a struct whose fields are unknown, false or empty. Free it with shape_free(), which takes NULL. */
void *shape_new(const struct shape *shape);
void shape_free(const struct shape *shape, void *object);

/* Returns a deep copy, which the caller frees. */
void *shape_copy(const struct shape *shape, const void *object);

/* Returns a JSON object without the fields that are unknown, false or empty. The caller frees it. */
json_t *shape_to_json(const struct shape *shape, const void *object);

/*
 * Returns a new struct, which the caller frees. A field that is absent, of the wrong type or absurdly large
 * stays unknown, and other keys are ignored.
 */
void *shape_from_json(const struct shape *shape, const json_t *json);

/* Returns a JSON string of any bytes, made valid UTF-8, or JSON's null for NULL. The caller frees it. */
json_t *json_text(const char *text);

/* Frees a text field and puts a copy of `text` there. */
void set_text(char **field, const char *text);
