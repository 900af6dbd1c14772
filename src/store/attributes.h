/*
 * The dated attributes of users and projects, and users' names and addresses. A transaction reads each table
 * once, when it first asks, so these calls are cheap. Texts last until the transaction ends. The caller frees
 * each array that is returned, but not what is in it.
 */
#pragma once

#include "db/database.h"

/* Whose attribute it is. */
enum holder_kind { OF_USER, OF_PROJECT, HOLDER_KINDS };

/* An attribute has this value from `since` until its next one. The first also holds for all time before. */
struct attribute {
    const char *name;
    const char *value;  /* NULL where the attribute has been ended */
    int64_t since;      /* 0 for a first value that was given no day */
    const char *holder; /* the user, or the project that it was set on */
};

/*
 * Returns the name as it is stored: in lower case, with one _ for whatever parts its words. So "Cost Centre:"
 * is cost_centre. It is empty if the text has no letter or digit. The caller frees it.
 */
char *attributes_plain_name(const char *spelling);

/* Returns the user's value at the instant, or NULL. The user may be NULL. */
const char *attributes_of_user(store_t *store, const char *user, const char *name, int64_t instant);

/*
 * Returns the project's value at the instant, or NULL. The project may be NULL. Where it has no value of its
 * own, it has that of the project above it. That also goes for the time before its first value's day.
 */
const char *attributes_of_project(store_t *store, const char *project, const char *name, int64_t instant);

/* Returns the one or the other. */
const char *attributes_value(store_t *store, enum holder_kind kind, const char *holder, const char *name,
                             int64_t instant);

/* Returns a struct attribute for each value that holds at the instant, inherited too, in order of name. */
GArray *attributes_at(store_t *store, enum holder_kind kind, const char *holder, int64_t instant);

/*
 * Returns the int64_t instants, ascending and distinct, at which the holder's value of the attribute may
 * change, or with a NULL name that of any. For a project they include those of the projects above it.
 */
GArray *attributes_changes(store_t *store, enum holder_kind kind, const char *holder, const char *name);

/* Returns each struct attribute that was set on just this holder, in order of name and time. */
GArray *attributes_history(store_t *store, enum holder_kind kind, const char *holder);

/* One holder's values of one attribute, in order of time. They last until an attribute is changed. */
struct attribute_values {
    const struct attribute *all;
    size_t count;
    size_t begun; /* how many of them begin at the instant that was asked for, or before it */
};

/* Returns all the values that were set on just this holder for the name. */
struct attribute_values attributes_own(store_t *store, enum holder_kind kind, const char *holder,
                                       const char *name, int64_t instant);

/* Returns the names of the attributes that any user, or any project, has or has had, in order. */
GPtrArray *attributes_names(store_t *store, enum holder_kind kind);

/* Stores a value, in place of any that the holder has for the same name and instant. */
void attributes_save(store_t *store, enum holder_kind kind, const struct attribute *attribute);

/* Removes the value that the holder has for this name and instant. */
void attributes_remove(store_t *store, enum holder_kind kind, const struct attribute *attribute);

/* What has been set for a user. Either may be NULL. */
struct person {
    const char *full_name, *email;
};

/* Returns what has been set for the user, who may be NULL. Check who may see an address before you show it.
 */
struct person people_get(store_t *store, const char *user);

/* Stores the user's name and address. */
void people_save(store_t *store, const char *user, struct person person);

/* Returns the users for whom a name, an address or an attribute has been stored, in no particular order. */
GPtrArray *people_names(store_t *store);

/*
 * Returns the full name that has been set, else the one in the system's user database, else NULL. That
 * database may be a slow directory. So ask only for names that are shown, and not in a transaction that
 * writes.
 */
const char *people_full_name(store_t *store, const char *user);

/* Forgets what has been read. Another file that changes these tables calls this. */
void attributes_forget(store_t *store);
