/*
 * Named parameters: what a command line's options and a request's form become, and what an operation is
 * called with. Values arrive as text. params_check() holds them to their declarations and works out the
 * numbers, so that the code that uses them has no failure to handle.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The types from PARAMETER_CHOICE on are read with params_number(), in the unit that is named here. */
enum parameter_type {
    PARAMETER_TEXT,     /* any text; a parameter with no value_name is a flag */
    PARAMETER_LIST,     /* items with commas between; if it is given again, the items add up */
    PARAMETER_PROJECT,  /* a project's name in any case, which reaches the operation as it is stored */
    PARAMETER_CHOICE,   /* one of `choices`; its index */
    PARAMETER_COUNT,    /* a whole number from 0 up */
    PARAMETER_DECIMAL,  /* a number such as 1.5; millionths */
    PARAMETER_AMOUNT,   /* credits; the unit of base/amount.h */
    PARAMETER_DURATION, /* [days-]H:MM:SS; milliseconds */
    PARAMETER_INTERVAL, /* a length of time such as 90s or 7d; milliseconds */
    PARAMETER_TIME,     /* an instant or a window's start, as parse_time() reads it; seconds since 1970 */
    PARAMETER_END_TIME, /* the same for a window's end, where now/d is the end of today */
};

/* The declaration of one parameter. A list of them ends with an empty one. */
struct parameter {
    const char *name;
    const char *value_name; /* what --help calls its value; NULL for a flag */
    const char *help;       /* NULL hides it from --help and from the OpenAPI document */
    char letter;            /* its short form on the command line, if any */
    bool is_repeatable;     /* it may have several values, which params_get_all() returns */
    enum parameter_type type;
    const char *aliases[3]; /* its other names on the command line */

    const char *const *choices; /* ends with NULL; unless the type is a choice, only completion uses them */
    int64_t bare_unit;          /* 1000 makes an interval with no unit seconds; by default that is refused */

    bool is_required;   /* it must be given, and not be empty */
    bool refuses_empty; /* an empty value, as a script's unset variable gives, would mean something else */
    bool is_operand;    /* the command line takes it by position, in the order of declaration */
    bool is_api_only;   /* the command line has no such option, since the command works it out */

    const char *(*help_argument)(void); /* returns what stands for the %s in `help` */
    const char *noun;                   /* what a message calls it when it is missing, if not its name */

    const char *excludes;    /* the names, with blanks between, of parameters that have no effect beside it */
    const char *excludes_if; /* if it is set, they are refused only beside this value */
};

/* Writes the `choices` of a declaration in place. */
#define CHOICES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Writes a list of declarations in place, where only one operation or command uses it. */
#define PARAMETERS(...) ((const struct parameter[]){ __VA_ARGS__, { 0 } })

/* Returns the parameter's help with its help_argument put in. The caller frees it. */
char *parameter_help(const struct parameter *parameter);

typedef struct params params_t;

/* Returns an empty set of parameters, which the caller frees with params_free(). */
params_t *params_new(void);
void params_free(params_t *params);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(params_t, params_free)

/* Returns a copy with every value and number. The caller frees it. */
params_t *params_copy(const params_t *params);

/* Gives a parameter a copy of the value, which from now on is the one that params_get() returns. */
void params_set(params_t *params, const char *name, const char *value);

/* Sets a count or a time in seconds, which params_number() can read with no check in between. */
void params_set_number(params_t *params, const char *name, int64_t number);

/* Adds an item to a list. */
void params_append(params_t *params, const char *name, const char *value);

/*
 * Takes a value that a user gave. Returns false, and changes nothing, if the parameter takes only one value
 * and has a different one already. `parameter` is its declaration, or NULL if it has none.
 */
bool params_take(params_t *params, const char *name, const struct parameter *parameter, const char *value);

/*
 * Holds the values to a list of declarations, and works out their numbers. Times are read in the zone that
 * the parameter "tz" names, and counted from `now`. Fails with ERROR_USAGE at the first that is wrong.
 */
MUST_CHECK bool params_check(params_t *params, const struct parameter *list, int64_t now, GError **error);

/* Returns the last value, or NULL if none was given. It lasts as long as the parameters. */
const char *params_get(const params_t *params, const char *name);

/* Returns the same as params_get(), but NULL for an empty value too. */
const char *params_text(const params_t *params, const char *name);

/* Returns the items of a list, ending with NULL; none if it was not given. Free them with g_strfreev(). */
char **params_list(const params_t *params, const char *name);

/* Returns the number that params_check() has worked out, or `fallback` if the parameter was not given. */
int64_t params_number(const params_t *params, const char *name, int64_t fallback);

/* Returns every value that was set, in order and ending with NULL. They belong to the parameters. */
const char *const *params_get_all(const params_t *params, const char *name);

/* Calls `visit` with each parameter's last value, or all that a user gave for a repeatable one. */
void params_visit(const params_t *params, void (*visit)(const char *name, const char *value, void *data),
                  void *data);

/* Returns true if the parameter was given. This is how a flag is read. */
static inline bool params_has(const params_t *params, const char *name)
{
    return params_get(params, name) != NULL;
}
