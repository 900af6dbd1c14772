#include "store/run_places.h"

#include "db/attachment.h"
#include "db/deferred.h"
#include "db/sql.h"
#include "store/cells.h"
#include "store/profiles.h"

#define BLOCK 64
#define BLOCKS_IN_STRETCH 1024
#define PLACE_OF_RUN FIRST_PLACE("runs.id / 65536", "runs.profile") " + runs.id / 64 % 1024"

/* Each place has a whole block looked at, so they suit only a query for this small a part of the profiles. */
#define FEW_PROFILES 32

/* The places of all time are gone through, so they suit only a window that has at least this part of the
 * stored time. */
#define WIDE_WINDOW 4

static const char *const columns[] = { "place", "its_profile", NULL };
static const struct bulk places_table = { .table = "run_places", .columns = columns, .replaces = true };

/* The places that this transaction has noted in the block at hand. */
struct noted {
    int64_t block;
    int64_t profiles[BLOCK];
    size_t count;
};

void run_places_note(store_t *store, int64_t run, int64_t profile)
{
    static const struct attachment_type type = { .size = sizeof(struct noted) };
    struct noted *noted = attachment_get(store, &type);

    if (noted->block != run / BLOCK || noted->count == BLOCK) {
        noted->block = run / BLOCK;
        noted->count = 0;
    }
    for (size_t i = noted->count; i-- > 0;)
        if (noted->profiles[i] == profile)
            return;
    noted->profiles[noted->count++] = profile;
    const int64_t stretch = noted->block / BLOCKS_IN_STRETCH;
    deferred_add(store, &places_table,
                 (stretch << 32 | profile) * BLOCKS_IN_STRETCH + noted->block % BLOCKS_IN_STRETCH, profile);
}

static bool is_wide(store_t *store, struct span window)
{
    const int64_t first =
        sql_number(store, "SELECT min(day) FROM days WHERE level = $1 AND day >= 0", LEVEL_DAY);
    const int64_t last = sql_number(store, "SELECT max(day) FROM days WHERE level = $1", LEVEL_DAY);

    return WIDE_WINDOW * (MIN(window.until / DAY, last) - MAX(window.from / DAY, first)) > last - first;
}

bool run_places_suit(store_t *store, const struct run_query *query)
{
    if (!query->wanted || query->is_long || is_known(query->job))
        return false;
    /* The edges of a report's periods are many, and each is too short for any store. */
    if (is_known(query->window.from) && query->window.until - query->window.from <= DAY)
        return false;
    const size_t count = profiles_count(store);
    size_t wanted = 0;

    for (size_t id = 0; id < count; id++)
        wanted += query->wanted[id] ? 1 : 0;
    if (wanted * FEW_PROFILES > count || (is_known(query->window.from) && !is_wide(store, query->window)))
        return false;
    deferred_write(store, &places_table);
    return true;
}

int64_t run_places_check(store_t *store)
{
    deferred_write(store, NULL);
    return sql_number(store, "SELECT count(*) FROM runs WHERE NOT EXISTS"
                             " (SELECT 1 FROM run_places WHERE place = " PLACE_OF_RUN
                             " AND its_profile = runs.profile)");
}

void run_places_rebuild(store_t *store)
{
    sql_script(store, "DELETE FROM run_places;"
                      " INSERT INTO run_places SELECT DISTINCT " PLACE_OF_RUN ", profile FROM runs");
}
