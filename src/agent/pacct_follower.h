/*
 * Follows accounting files through every kind of rotation. A file is known by its first record, whatever its
 * name or inode and whether it is compressed, so a copy is the same file and an emptied one is another.
 */
#pragma once

#include "agent/problems.h"
#include "base/bytes.h"
#include "model/proc.h"

typedef struct pacct_follower pacct_follower_t;

/* The agent's own file is always followed. */
pacct_follower_t *pacct_follower_new(const char *own_path, struct problems *problems);
void pacct_follower_free(pacct_follower_t *follower);

/* Somebody else's file, or NULL for none. If it is new, what has been rotated out of it so far is left alone.
 */
void pacct_follower_follow(pacct_follower_t *follower, const char *path);
const char *pacct_follower_followed(const pacct_follower_t *follower);

/* Appends what `most` new records or fewer hold, oldest first. False if more may be waiting. */
bool pacct_follower_read(pacct_follower_t *follower, size_t most, proc_list_t *list);

/* How far it has read. Damaged or empty bytes restore a trail that has read nothing. */
void pacct_follower_save(const pacct_follower_t *follower, GString *out);
void pacct_follower_restore(pacct_follower_t *follower, struct bytes cursor);

/* The same, but it goes on following the same file. */
void pacct_follower_rewind(pacct_follower_t *follower, struct bytes cursor);
