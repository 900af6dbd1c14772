/* The attributes of users and projects, as --by, --fields and --where name them: user.department. */
#pragma once

#include "api/operation.h"
#include "store/attributes.h"

/* What stands for the attributes of a project that the caller may not see. */
#define HIDDEN_LABEL "(hidden)"

/* What a process's project and job are called, and so that project's attributes, if it fits several. */
#define AMBIGUOUS_LABEL "(ambiguous)"

#define MAX_ATTRIBUTES_IN_BY 8

/* For the help of --by, and for its completion. */
#define ATTRIBUTES_HELP "attributes such as user.department or project.grant"
#define ATTRIBUTE_CHOICES "user.", "project.", "user.full_name", "project.description"

struct attribute_field {
    struct column column; /* its name is the whole, such as user.department */
    enum holder_kind kind;
    const char *name;                                                  /* the part after the dot */
    enum { FROM_ATTRIBUTES, FROM_FULL_NAME, FROM_DESCRIPTION } source; /* only the first is dated */
};

/* Whose usage something is. Either may be NULL. */
struct holders {
    const char *user, *project;
};

/* Returns true if the text begins with "user." or "project.", in any capitals, and then sets `kind`. */
bool names_attribute(const char *text, enum holder_kind *kind);

/* Returns true if any text, of a list that ends with NULL, begins with "project.". */
bool names_project_attribute(char *const *texts);

/*
 * Reads a name for which names_attribute() is true. The field's texts last until the transaction ends. It
 * fails with ERROR_USAGE if nobody has such an attribute.
 */
MUST_CHECK bool attribute_field_read(const struct request *request, const char *text,
                                     struct attribute_field *field, GError **error);

/* Returns "user" or "project", the dimension that names the field's holder. */
static inline const char *attribute_field_holder(const struct attribute_field *field)
{
    return field->kind == OF_USER ? "user" : "project";
}

/* Appends a field to an array of them, unless that has it already. Returns its index. */
size_t attribute_fields_add_once(GArray *fields, const struct attribute_field *field);

/*
 * Reads the attributes that --by, --fields and --sort of a summary name, each once, and makes the parameters
 * spell them as their columns do. Returns an array of struct attribute_field, or NULL on failure.
 *
 * A user has one full name, so beside `user` that need not be in --by, and this adds it. The same goes for a
 * project's description.
 */
GArray *attribute_fields_of_summary(const struct request *request, params_t *params, GError **error);

/* Returns the value at an instant as the caller may see it, or NULL. It lasts until the transaction ends. */
const char *attribute_field_value(const struct request *request, const struct attribute_field *field,
                                  struct holders holders, int64_t instant);

/* Returns the instants (int64_t), in order, at which that value may change. The caller frees the array. */
GArray *attribute_field_changes(const struct request *request, const struct attribute_field *field,
                                struct holders holders);

/* Adds rows of name and meaning, for --help-fields. `when` says at what time the value is taken. */
void attribute_fields_describe(table_t *description, const char *when);

static inline const struct attribute_field *attribute_field_at(const GArray *fields, size_t index)
{
    return &g_array_index(fields, struct attribute_field, index);
}
