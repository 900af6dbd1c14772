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

/* Applies that to all columns of one sort. */
void wording_apply_to_columns(store_t *store, const struct wording *wording, enum column_holds holds);

/*
 * Returns a text that is about to be stored, with pseudonyms for those who were erased earlier. It lasts
 * until the transaction ends, or is the one that was given, even NULL.
 */
const char *text_without_erased(store_t *store, const char *text);
