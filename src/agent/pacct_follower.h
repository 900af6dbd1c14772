/*
 * Follows accounting files through every kind of rotation. A file is known by its first record, whatever its
 * name or inode and whether it is compressed, so a copy is the same file and an emptied one is another.
 */
#pragma once

#include "agent/problems.h"
#include "db/sql.h"
#include "model/proc.h"

typedef struct trail trail_t;

/* The agent's own file is always followed. */
trail_t *trail_new(const char *own_path, struct problems *problems);
void trail_free(trail_t *trail);

/* Somebody else's file, or NULL for none. If it is new, what has been rotated out of it so far is left alone.
 */
void trail_follow(trail_t *trail, const char *path);
const char *trail_followed(const trail_t *trail);

/* Appends what `most` new records or fewer hold, oldest first. False if more may be waiting. */
bool trail_read(trail_t *trail, size_t most, proc_list_t *list);

/* How far it has read. Damaged or empty bytes restore a trail that has read nothing. */
void trail_save(const trail_t *trail, GString *out);
void trail_restore(trail_t *trail, struct bytes cursor);

/* The same, but it goes on following the same file. */
void trail_rewind(trail_t *trail, struct bytes cursor);
