/* The texts of notices: those in texts/ here, and the site's replacements for them. */
#pragma once

#include "base/config.h"
#include "base/table.h"
#include "store/outbox_mail.h"

/* The text that goes around every mail. */
#define FRAME_TEXT "frame"

typedef struct texts texts_t;

/* Returns the names of the built-in texts, in order. The caller frees the array. */
GPtrArray *texts_names(void);

/* Returns a built-in text, which is static, or NULL if there is none of that name. */
const char *texts_built_in(const char *name);

/*
 * Reads the folder that the config names, if any. A file that cannot be used must not stop the mail, so the
 * built-in text stays, and a note in `result` says why. The texts borrow the config. Free them with
 * texts_free().
 */
texts_t *texts_load(const config_t *config, table_t *result);
void texts_free(texts_t *texts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(texts_t, texts_free)

/* A text with its values put in. */
typedef struct {
    char *subject, *body;
} letter_t;

void letter_clear(letter_t *letter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(letter_t, letter_clear)

/* Puts values, by name, into a text. Nothing in a value is read as a {name}. The caller clears the letter. */
letter_t texts_fill(const texts_t *texts, const char *name, GHashTable *values);

/* Does so for a notice, with its facts, its names and its link. */
letter_t texts_fill_notice(const texts_t *texts, store_t *store, const struct stored_notice *notice);
