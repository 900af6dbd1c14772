/*
 * The former names of users and projects, and the history of their renames. Most tables hold only present
 * names. The journal, closed months, processes and job series keep a name as it was, and their readers ask
 * here. A name that these functions return lasts until the transaction ends, or is the one that they were
 * given.
 *
 * An erased name is a former name too, which leads to a pseudonym. Only a salted hash of it is kept.
 */
#pragma once

#include "db/database.h"

/* Stores hold these numbers. All but the first two are only ever erased, and never renamed. */
enum name_kind {
    NAME_OF_USER,
    NAME_OF_PROJECT,
    NAME_OF_GROUP,
    NAME_UID,
    NAME_GID,
    NAME_IN_FULL, /* a name or an address that is kept out of texts, in lower case */
    NAME_KINDS,
};

#define PSEUDONYM_PREFIX "erased-"

/* Returns a number that grows with each rename or erasure, or 0 if there has been none. */
int64_t renames_last(store_t *store);

/*
 * Returns what the user, whom this entry of the journal names so, was called once the rename `last_rename`
 * had been made. INT64_MAX stands for today. The name may be NULL.
 */
const char *renames_user_as_of(store_t *store, const char *name, int64_t entry, int64_t last_rename);

/* Returns today's name of the user who had this one just after that rename. The name may be NULL. */
const char *renames_user_since(store_t *store, const char *name, int64_t rename);

/* Returns the present name of the user who goes by this one, or else the name itself, even NULL. */
const char *renames_present_user(store_t *store, const char *name);

/* Does the same for a project. A former name counts in other capitals too, unless a project is spelt so. */
const char *renames_present_project(store_t *store, const char *name);

/* Returns true if anybody has been erased. */
bool renames_have_erased(store_t *store);

/* Returns true for the pseudonym of an erased user. The name may be NULL. */
bool renames_is_pseudonym(store_t *store, const char *name);

struct rename {
    int64_t id;
    enum name_kind kind;
    const char *old_name, *new_name; /* pseudonyms, once they are erased */
    const char *leads_to;            /* the present name, which lasts as long as the process */
    int64_t made_at;
    int64_t freed_at;   /* from then on the old name is somebody else's; LAST_TIME until it is freed */
    int64_t last_entry; /* the journal's last when it was made */
    bool is_erased;
};

/* Returns the rename that a name leads by in a record from that time, or NULL. The name may be NULL. */
const struct rename *renames_find(store_t *store, enum name_kind kind, const char *name, int64_t instant);

/* Returns the name that this rename leads to, or else the name itself. */
const char *renames_follow(store_t *store, enum name_kind kind, const char *name, int64_t instant);

/* Does the same for a project's name whose capitals do not count. */
const char *renames_follow_any_case(store_t *store, const char *name, int64_t instant);

/* Returns every struct rename, in order. The array lasts until the next change. */
const GPtrArray *renames_all(store_t *store);

/* Notes a rename, makes the former names of the old name lead to the new one, and returns its id. */
int64_t renames_add(store_t *store, enum name_kind kind, const char *old_name, const char *new_name);

/* Frees a former name from now on. Earlier records that have it still follow. */
void renames_free(store_t *store, enum name_kind kind, const char *name);

/* Puts these two in place of a rename's names. Its old name is then known only by its hash. */
void renames_hide(store_t *store, const struct rename *rename, const char *old_name, const char *new_name);

/* Returns the salted hash of a text, or NULL if nobody has been erased. */
const char *renames_hash(store_t *store, const char *text);

/* Returns a request's key, or its hash if `user erase` has put that in its place. */
const char *renames_stored_key(store_t *store, const char *key);

/* Returns true if two texts are the same, but for present names in the later where the earlier has former. */
bool renames_texts_agree(store_t *store, const char *earlier, const char *later);
