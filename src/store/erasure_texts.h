/* Finds a person's names in free text, such as notes and paths, and puts pseudonyms there. */
#pragma once

#include "store/name_columns.h"

struct replacement {
    const char *word, *pseudonym;
};

struct wording {
    GArray *replacements; /* struct replacement; where two fit, the longer counts */
    GHashTable *others;   /* names that merely contain one of the words, as alice-b does, are left alone */
};

/*
 * Returns the text with each word replaced where it stands by itself, in any capitals. Returns NULL if there
 * is none. The caller frees it.
 */
char *wording_apply(const struct wording *wording, const char *text);

/* What is looked for of one person. A name such as `storage` need not mean them wherever it stands. */
struct person_wordings {
    struct wording anywhere;     /* the words that can only mean them */
    struct wording among_people; /* those and each login name, for where a person's name is to be expected */
    struct wording of_projects;  /* the first, and the names that projects lose with the person */
    struct wording all;          /* every word of theirs */
};

/* Frees the arrays. */
void person_wordings_clear(struct person_wordings *wordings);

/* Puts the pseudonyms into all columns of free text, of attributes' values, of messages and of requests. */
void texts_erase(store_t *store, const struct person_wordings *wordings);

/* Adds to two sets, which own what they get, the typed texts that it would change and those that keep a word.
 */
void texts_find(store_t *store, const struct person_wordings *wordings, GHashTable *changed,
                GHashTable *kept);

/*
 * These return a text that is about to be stored, with pseudonyms for those who were erased earlier. It lasts
 * until the transaction ends, or is the one that was given, even NULL.
 */
const char *text_without_erased(store_t *store, const char *text);
const char *attribute_without_erased(store_t *store, const char *attribute, const char *value);
