#include "store/day_parts.h"

#include "db/sql.h"

#include <zstd.h>

/* Neither engine takes a larger value. */
#define LARGEST_LIST ((size_t)GIB)
/* Where every job has a name of its own, a day's cells by kind are too many to rewrite for each new run. */
#define FULL_PART ((size_t)(24 * KIB))
/* At this level zstd only finds repeats. The next would save a hundredth of a store, but slow reports by
 * name. */
#define FAST_LEVEL (-1)

struct bytes day_part_open(store_t *store, enum level level, struct bytes stored, GString *room)
{
    if (level != LEVEL_KIND)
        return stored;
    const unsigned long long length = ZSTD_getFrameContentSize(stored.data, stored.length);

    g_string_set_size(room, length <= LARGEST_LIST ? (size_t)length : 0);
    if (ZSTD_decompress(room->str, room->len, stored.data, stored.length) != length ||
        length > LARGEST_LIST) {
        sql_note_damage(store);
        g_string_truncate(room, 0);
    }
    return bytes_of(room);
}

bool day_part_is_full(enum level level, struct bytes stored)
{
    return level == LEVEL_KIND && ZSTD_getFrameContentSize(stored.data, stored.length) >= FULL_PART;
}

void day_part_save(store_t *store, enum level level, int64_t day, int64_t part, struct bytes list)
{
    g_autofree char *compressed = NULL;

    if (level == LEVEL_KIND) {
        const size_t room = ZSTD_compressBound(list.length);
        compressed = g_malloc(room);
        list =
            (struct bytes){ compressed, ZSTD_compress(compressed, room, list.data, list.length, FAST_LEVEL) };
        /* With that much room, it fails only for lack of memory. */
        g_assert(!ZSTD_isError(list.length));
    }
    sql_run(store,
            "INSERT INTO days (level, day, part, sums) VALUES ($1, $2, $3, $4)"
            " ON CONFLICT (level, day, part) DO UPDATE SET sums = $4",
            level, day, part, list);
}
