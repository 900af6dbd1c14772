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
    const struct shape *items;
};

#define FIELD(type, member, kind) #member, kind, offsetof(struct type, member)

struct shape {
    size_t size;
    GDestroyNotify free;        /* calls shape_free() */
    const struct field *fields; /* ends with an empty one */
};

void *shape_new(const struct shape *shape);
void shape_free(const struct shape *shape, void *object);
void *shape_copy(const struct shape *shape, const void *object);

/* Leaves out what is unknown, false or empty. */
json_t *shape_to_json(const struct shape *shape, const void *object);

/* A field that is absent, of the wrong type or absurdly large stays unknown; other keys are ignored. */
void *shape_from_json(const struct shape *shape, const json_t *json);

/* A JSON string of any bytes; null for NULL. */
json_t *json_text(const char *text);

/* Frees a text field and puts a copy of `text` there. */
void set_text(char **field, const char *text);
