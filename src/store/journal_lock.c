#include "store/journal_lock.h"

#include "db/deferred.h"
#include "db/sql.h"
#include "db/sqlite/engine.h"

#define CREATE_TRIGGER "CREATE TRIGGER journal_is_not_edited BEFORE UPDATE ON journal"
#define REFUSAL "'the journal is append-only'"

void journal_unlock(store_t *store)
{
    deferred_write(store, NULL);
    sql_script(store, store->engine == &sqlite_engine ? "DROP TRIGGER journal_is_not_edited"
                                                      : "DROP TRIGGER journal_is_not_edited ON journal");
}

/* These are the very triggers of 10.sql. */
void journal_lock(store_t *store)
{
    sql_script(store, store->engine == &sqlite_engine
                          ? CREATE_TRIGGER "\n    BEGIN SELECT raise(ABORT, " REFUSAL "); END"
                          : CREATE_TRIGGER " FOR EACH ROW EXECUTE FUNCTION refuse(" REFUSAL ")");
}
