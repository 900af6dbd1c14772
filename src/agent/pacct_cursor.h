/* Reads one accounting file, plain or compressed, from where it was left. */
#pragma once

#include "model/proc.h"

/* How far a file has been read. */
struct mark {
    int64_t head;     /* a hash of its first record */
    int64_t offset;   /* in plain bytes */
    int64_t last;     /* a hash of the record before that */
    int64_t last_end; /* when that process ended */
    bool is_sealed;   /* a compressed copy has been read to its end */
    int64_t missed;   /* by how many passes in a row */
};

typedef struct pacct_cursor pacct_cursor_t;

/* Takes the descriptor. NULL if the file has no whole record yet. */
pacct_cursor_t *pacct_cursor_open(int descriptor);
void pacct_cursor_free(pacct_cursor_t *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pacct_cursor_t, pacct_cursor_free)

int64_t pacct_cursor_head(const pacct_cursor_t *file);

/* After a power cut, the file that the kernel writes can lack its last records and have others there. */
void pacct_cursor_mend_mark(const pacct_cursor_t *file, struct mark *mark);

/* Appends up to `most` records, and returns how many it has read. `damaged` grows by those that were none. */
size_t pacct_cursor_read(pacct_cursor_t *file, struct mark *mark, size_t most, proc_list_t *list,
                         size_t *damaged);
