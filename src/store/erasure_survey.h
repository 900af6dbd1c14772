/* Finds what a store has of one person, without changing anything. `user erase` shows it, and works from it.
 */
#pragma once

#include "store/copies.h"
#include "store/renames.h"

/* A condition on `user_attributes`: the row is of the user $1, and nobody else has ever had its value. */
#define IS_UNIQUE_ATTRIBUTE                                                                                  \
    "\"user\" = $1 AND value IS NOT NULL AND NOT EXISTS (SELECT 1 FROM user_attributes other"                \
    " WHERE other.\"user\" != $1 AND other.name = user_attributes.name AND other.value = "                   \
    "user_attributes.value)"

/* It owns all that it holds, so it outlasts the transaction. Each set is of texts. */
typedef struct survey {
    const char *name;        /* the present one */
    GPtrArray *names;        /* that, and then each former name once */
    GHashTable *freed_names; /* those of them that have since been given up to somebody else */
    GPtrArray *other_words;  /* their full names and their address */
    GHashTable *ambiguous;   /* those of the names and words that may mean something else in a text */
    GHashTable *others; /* the names of other users and of projects, which must not be taken for theirs */

    /* By enum name_kind, from NAME_OF_PROJECT on. Numbers are written out. */
    GHashTable *
        own[NAME_KINDS]; /* their uids, and the groups, gids and projects of their name that only they have */
    GHashTable *shared[NAME_KINDS]; /* those that somebody else has too, which therefore stay */

    GHashTable *former_projects;            /* names of theirs that projects had before a rename */
    GHashTable *named_projects;             /* those with such a name as a part of theirs, which stay */
    GHashTable *changed_texts, *kept_texts; /* see texts_find() */

    const char *qos; /* one of their name, which stays since rates go by it; NULL if there is none */

    GHashTable *series_uids;      /* under which their job series are stored */
    GPtrArray *unique_attributes; /* the names of those in which nobody else has their value */
    int64_t runs, processes, series, commands;
    GArray *copies; /* struct copy: those that may have the person */
    GStringChunk *texts;
} survey_t;

/* Returns what there is of the user with this present name, or pseudonym. Free it with survey_free(). */
survey_t *survey_person(store_t *store, const char *name);
void survey_free(survey_t *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(survey_t, survey_free)

/* Returns true if this is one of the person's names, in any capitals. */
bool survey_has_name(const survey_t *survey, const char *text);

/* Returns the texts of a set in order. The caller frees the list, but not what is in it. */
GList *survey_sorted(GHashTable *set);
