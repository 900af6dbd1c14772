/* Named parameters: what the command line's options become, and what an operation is called with. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A list of these ends with an empty one. */
struct parameter {
    const char *name;
    const char *value_name; /* NULL for a flag; "LIST" may be given more than once */
    const char *help;       /* NULL hides it from --help */
    char letter;            /* its short form on the command line, if any */
    bool is_repeatable;     /* it is read with params_get_all() */
    const char *aliases[3];
};

typedef struct params params_t;

params_t *params_new(void);
void params_free(params_t *params);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(params_t, params_free)

void params_set(params_t *params, const char *name, const char *value);

/* Adds to a comma-separated list. */
void params_append(params_t *params, const char *name, const char *value);

/*
 * Takes a value that a user gave. Those of a LIST add up. It is false, with nothing changed, if any other
 * parameter has a different value already. `parameter` may be NULL for one that is not described.
 */
bool params_take(params_t *params, const char *name, const struct parameter *parameter, const char *value);

/* NULL if it was not given. */
const char *params_get(const params_t *params, const char *name);

/* Each value that was set, in order, ending with NULL. */
const char *const *params_get_all(const params_t *params, const char *name);

/* Visits the last value of each. */
void params_visit(const params_t *params, void (*visit)(const char *name, const char *value, void *data),
                  void *data);

static inline bool params_has(const params_t *params, const char *name)
{
    return params_get(params, name) != NULL;
}
