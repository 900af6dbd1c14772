#include "features/import/import.h"

#include "api/arguments.h"
#include "api/naming.h"
#include "base/text.h"
#include "features/bank/parts.h"
#include "features/import/doubts.h"
#include "features/import/marks.h"
#include "features/import/warnings.h"
#include "store/job_series.h"

#include <time.h>

#define RECORDS_PER_LOOK 1024
#define MAX_COMPLAINTS 20 /* of one kind in one log */

struct counts {
    int64_t by_mark[MARK_COUNT];
    int64_t skipped;
};

struct importing {
    const struct request *request;
    struct intake intake;
    int64_t import;
    bool is_standing;
    marks_t *marks;
    struct counts total;
    struct proc_counts procs;
    int64_t logs_read, logs_failed;

    /* About the current log. */
    char *source;
    struct counts before; /* the total when it began */
    proc_intake_t proc_intake;
    size_t next; /* of the batch's runs */
    int64_t records, timeless, conflicts, ambiguous, unvouched;
    doubts_t *doubts;
    bool has_load, is_refused, is_broken;

    GPtrArray *unsaid; /* the complaints of a transaction that may have to be run again; else NULL */
};

static void mark_run(int64_t run_id, const struct run *run, enum outcome outcome, void *data)
{
    struct importing *importing = data;
    enum mark mark = outcome == OUTCOME_NEW ? ADDED : outcome == OUTCOME_UPDATED ? CHANGED : SEEN;
    enum mark old = marks_raise(importing->marks, run_id, mark);

    importing->total.by_mark[old]--;
    importing->total.by_mark[MAX(mark, old)]++;
    /* Each pass of sync reads the last few minutes again, and need not repeat itself. */
    if (!importing->is_standing || outcome != OUTCOME_UNCHANGED)
        doubts_note(importing->doubts, run_id, run);
}

G_GNUC_PRINTF(3, 4)
static void complain(const struct importing *importing, const struct run *record, const char *format, ...)
{
    g_autoptr(GString) message = g_string_new(importing->source);
    va_list arguments;

    if (record) {
        g_string_append_printf(message, ":%zu: job ", record->line);
        run_append_id(message, record);
    }
    g_string_append(message, record ? " " : ": ");
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    if (importing->unsaid)
        g_ptr_array_add(importing->unsaid, g_strdup(message->str));
    else
        importing->request->feed->complain(message->str, importing->request->feed->data);
}

static void refuse_log(struct importing *importing, const struct run *record)
{
    g_autofree char *cause =
        describe_near_duplicate(&importing->intake, record, importing->request->caller.cluster != NULL);

    complain(importing, record,
             "%s; if the stored run is the wrong one, `import --undo` takes it back; if they are "
             "different runs, give --force. Nothing of this export was kept",
             cause);
    importing->is_refused = true;
}

static void take_record(struct importing *importing, const struct run *record)
{
    bool is_run = record->state != STATE_STEPS_ONLY;

    if (!store_is_scratch(importing->request->store) &&
        (record->id_form == ID_NONE || (is_run && !run_has_times(record)))) {
        importing->timeless += is_run;
        importing->total.skipped += is_run;
        return;
    }
    importing->records++;
    enum outcome outcome = intake_record(&importing->intake, record);
    if (outcome == OUTCOME_NEAR_DUPLICATE)
        refuse_log(importing, record);
    if (!importing->is_standing && !importing->intake.restores)
        vouching_note(importing->intake.vouching, record);
    importing->total.skipped += outcome == OUTCOME_AMBIGUOUS || outcome == OUTCOME_UNVOUCHED;
    if (outcome == OUTCOME_UNVOUCHED && importing->unvouched++ < MAX_COMPLAINTS)
        complain(importing, record, "%s", describe_unvouched(&importing->intake));
    if (importing->intake.is_withheld && importing->unvouched++ < MAX_COMPLAINTS)
        complain(
            importing, record,
            "has figures or an owner that its safe export lacks; they are left out, since users' text can "
            "forge a row of this log; export them without free text, or give --force");
    if (outcome == OUTCOME_AMBIGUOUS && importing->ambiguous++ < MAX_COMPLAINTS)
        complain(importing, record,
                 "is skipped: it matches several stored runs; every export should have Submit and Start");
    if (importing->intake.conflict && importing->conflicts++ < MAX_COMPLAINTS) {
        g_autofree char *conflict = describe_conflict(&importing->intake, record);
        complain(importing, record, "%s", conflict);
    }
}

static void begin_load(struct importing *importing)
{
    store_t *store = importing->request->store;
    const char *label = params_get(importing->request->params, "logs");

    if (!importing->import && !importing->is_standing)
        importing->import = imports_begin(store, label ? label : "", time(NULL));
    intake_begin_load(&importing->intake, importing->is_standing
                                              ? imports_standing_load(store, label ? label : "", time(NULL))
                                              : imports_begin_load(store, importing->import));
    importing->has_load = true;
}

/* The reader's thread made the record, so it is in another core's cache. */
static void prefetch(const struct run *record)
{
    const size_t cache_line = 64;

    for (size_t done = 0; done < sizeof *record; done += cache_line)
        __builtin_prefetch((const char *)record + done);
}

/* Goes on from `next` until the batch ends or another writer wants its turn. */
static void take_records(struct importing *importing, const batch_t *batch)
{
    store_t *store = importing->request->store;
    struct load *load = &importing->intake.load;
    const struct counts before = importing->total;
    size_t *next = &importing->next;

    load->first_run = runs_last_id(store) + 1;
    do {
        const struct run *records = &g_array_index(batch->runs, struct run, *next);
        size_t count = MIN(batch->runs->len - *next, RECORDS_PER_LOOK);
        runs_expect(store, records, count);
        for (size_t i = 0; i < count && !importing->is_refused; i++, ++*next) {
            prefetch(&records[MIN(i + 2, count - 1)]);
            take_record(importing, &records[i]);
        }
    } while (*next < batch->runs->len && !importing->is_refused && store_check(store, NULL) &&
             !store_is_wanted(store));
    intake_finish_batch(&importing->intake);
    load->new = importing->total.by_mark[ADDED] - before.by_mark[ADDED];
    load->updated = importing->total.by_mark[CHANGED] - before.by_mark[CHANGED];
    imports_save_load(store, load);
    vouching_save(importing->intake.vouching, load->id);
}

static bool store_part(struct importing *importing, const batch_t *batch, GError **error)
{
    store_t *store = importing->request->store;

    store_begin(store, BEGIN_IMPORT);
    if (!importing->has_load)
        begin_load(importing);
    books_t *books = open_books(importing->request, true);
    importing->intake.books = ledger_is_in_use(store) ? books : NULL;
    take_records(importing, batch);
    /* A standing load holds earlier passes too, so it is never taken back. */
    if (!importing->is_standing && (importing->is_refused || importing->records == 0)) {
        imports_take_back_load(store, importing->intake.load.id, (struct reviser){ billing_revise, books });
        importing->has_load = false;
    }
    parts_share_decisions(books);
    books_close(books);
    if (!importing->is_standing || !importing->is_refused)
        return store_commit(store, error);
    bool is_sound = store_check(store, error);
    store_rollback(store);
    return is_sound;
}

static void end_host(struct importing *importing)
{
    proc_intake_t *intake = &importing->proc_intake;
    g_autoptr(GPtrArray) remarks = describe_host(intake, importing->request->caller.cluster != NULL);

    for (size_t i = 0; i < remarks->len; i++)
        complain(importing, NULL, "%s", (const char *)remarks->pdata[i]);
    importing->procs.new += intake->counts.new;
    importing->procs.restored += intake->counts.restored;
    importing->procs.unchanged += intake->counts.unchanged;
    proc_intake_clear(intake);
    *intake = (proc_intake_t){ 0 };
}

static void turn_to_host(struct importing *importing, const batch_t *batch)
{
    proc_intake_t *intake = &importing->proc_intake;

    if (g_strcmp0(intake->host, batch->host) == 0 && g_strcmp0(intake->cluster, batch->cluster) == 0)
        return;
    end_host(importing);
    *intake = (proc_intake_t){ importing->request->store, g_intern_string(batch->cluster),
                               g_intern_string(batch->host), .is_forced = importing->intake.is_forced,
                               .restores = batch->is_archived };
}

static bool store_procs(struct importing *importing, const batch_t *batch, GError **error)
{
    store_t *store = importing->request->store;
    proc_intake_t *intake = &importing->proc_intake;
    struct load *load = &importing->intake.load;
    const struct proc_counts before = intake->counts;

    store_begin(store, BEGIN_IMPORT);
    if (!importing->has_load)
        begin_load(importing);
    intake->load = load->id;
    proc_intake_take(intake, batch->procs);
    importing->records += batch->procs->procs->len;
    load->first_run = runs_last_id(store) + 1;
    load->new = intake->counts.new - before.new;
    load->updated = intake->counts.restored - before.restored;
    imports_save_load(store, load);
    return store_commit(store, error);
}

static bool store_histories(struct importing *importing, const batch_t *batch, GError **error)
{
    store_t *store = importing->request->store;

    store_begin(store, BEGIN_IMPORT);
    for (size_t i = 0; i < batch->series_list->len; i++) {
        g_autoptr(GError) fault = NULL;
        GBytes *series = batch->series_list->pdata[i];
        bool is_new;
        if (!stored_series_put_back(store, g_bytes_get_data(series, NULL), g_bytes_get_size(series), NULL,
                                    &is_new, &fault)) {
            complain(importing, NULL, "skipped: %s", fault->message);
            importing->total.skipped++;
        }
    }
    return store_commit(store, error);
}

static bool has_seen(int64_t run_id, void *marks)
{
    return marks_get(marks, run_id) != UNSEEN;
}

static bool store_end(struct importing *importing, G_GNUC_UNUSED const batch_t *batch, GError **error)
{
    store_begin(importing->request->store, BEGIN_IMPORT);
    imports_finish(importing->request->store, importing->import, has_seen, importing->marks);
    return store_commit(importing->request->store, error);
}

/* Forgets all that a transaction did, after it was cut off. */
static void go_back(struct importing *importing, const struct importing *before)
{
    proc_intake_t proc_intake = importing->proc_intake;

    *importing = *before;
    proc_intake_forget(&proc_intake);
    proc_intake.counts = before->proc_intake.counts;
    importing->proc_intake = proc_intake;
    marks_go_back(importing->marks, BEFORE_TRANSACTION);
    g_hash_table_remove_all(importing->intake.overlapped);
    g_ptr_array_set_size(importing->unsaid, 0);
}

/* Runs one transaction, so that a lost connection changes neither the counts nor what is said. */
static bool transact(struct importing *importing,
                     bool (*step)(struct importing *, const batch_t *, GError **), const batch_t *batch,
                     GError **error)
{
    const struct request *request = importing->request;

    if (!store_may_be_cut_off(request->store))
        return step(importing, batch, error);
    marks_save(importing->marks, BEFORE_TRANSACTION);
    g_autoptr(GPtrArray) unsaid = importing->unsaid = g_ptr_array_new_with_free_func(g_free);
    const struct importing before = *importing;
    bool is_done = step(importing, batch, error);
    while (store_retries(request->store, error)) {
        go_back(importing, &before);
        is_done = step(importing, batch, error);
    }
    for (size_t i = 0; is_done && i < unsaid->len; i++)
        request->feed->complain(unsaid->pdata[i], request->feed->data);
    importing->unsaid = NULL;
    return is_done;
}

static void doubt_unconfirmed(const struct stored_run *stored, void *doubts)
{
    doubts_add(
        doubts, stored->id, &stored->run,
        "is not in this safe export of its time, but only in a log that users' text can forge; unless this "
        "export left it out on purpose, take that log back with `import --undo` and import it again");
}

/* Such runs stay, since a safe export may well be of only some users or partitions. */
static void look_for_unconfirmed(struct importing *importing)
{
    store_t *store = importing->request->store;

    if (!importing->has_load || importing->is_standing ||
        !(importing->intake.stored_vague_ids & VAGUE_FORGEABLE))
        return;
    store_begin(store, BEGIN_IMPORT);
    vouching_read_unconfirmed(importing->intake.vouching, doubt_unconfirmed, importing->doubts);
    store_commit(store, NULL);
}

static void end_log(struct importing *importing)
{
    int64_t unsaid = MAX(importing->conflicts - MAX_COMPLAINTS, 0) +
                     MAX(importing->ambiguous - MAX_COMPLAINTS, 0) +
                     MAX(importing->unvouched - MAX_COMPLAINTS, 0);

    if (!importing->source)
        return;
    end_host(importing);
    look_for_unconfirmed(importing);
    g_autoptr(GPtrArray) doubts = doubts_take(importing->doubts);
    for (size_t i = 0; i < doubts->len && !importing->is_refused; i++)
        complain(importing, NULL, "warning: %s", (const char *)doubts->pdata[i]);
    if (unsaid > 0)
        complain(importing, NULL, "and %" G_GINT64_FORMAT " more such jobs", unsaid);
    if (importing->timeless > 0)
        complain(importing, NULL,
                 "%" G_GINT64_FORMAT
                 " record%s cannot be stored without a JobID and one of Submit, Start and End; "
                 "`report --file` and `jobs --file` read such a log",
                 importing->timeless, plural(importing->timeless));
    bool gave_nothing =
        importing->is_refused || (importing->records == 0 && (importing->is_broken || importing->timeless));
    importing->logs_read += !gave_nothing;
    importing->logs_failed += gave_nothing || importing->is_broken;
    g_clear_pointer(&importing->source, g_free);
}

static bool take_batch(struct importing *importing, const batch_t *batch, GError **error)
{
    const struct feed *feed = importing->request->feed;

    if (batch->starts_log) {
        end_log(importing);
        importing->source = g_strdup(batch->source);
        importing->before = importing->total;
        marks_save(importing->marks, BEFORE_LOG);
        importing->records = importing->timeless = importing->conflicts = importing->ambiguous =
            importing->unvouched = 0;
        importing->has_load = importing->is_refused = importing->is_broken = false;
    }
    if (importing->is_refused)
        return true;
    for (size_t i = 0; i < batch->notes->len; i++)
        feed->complain(batch->notes->pdata[i], feed->data);
    importing->total.skipped += (int64_t)batch->skipped;
    importing->is_broken |= batch->breaks_off;
    importing->intake.restores = batch->is_archived;
    for (importing->next = 0; importing->next < batch->runs->len && !importing->is_refused;)
        if (!transact(importing, store_part, batch, error))
            return false;
    if (importing->is_refused) {
        marks_go_back(importing->marks, BEFORE_LOG);
        importing->total = importing->before;
    }
    if (batch->procs)
        turn_to_host(importing, batch);
    return (!batch->procs || transact(importing, store_procs, batch, error)) &&
           (batch->series_list->len == 0 || transact(importing, store_histories, batch, error));
}

static bool finish(struct importing *importing, table_t *result, GError **error)
{
    static const char *const names[] = { "new",
                                         "updated",
                                         "unchanged",
                                         "skipped",
                                         "logs_read",
                                         "logs_failed",
                                         "processes_new",
                                         "processes_restored",
                                         "processes_unchanged" };
    const struct counts *total = &importing->total;
    const struct proc_counts *procs = &importing->procs;

    end_log(importing);
    const int64_t counts[] = {
        total->by_mark[ADDED], total->by_mark[CHANGED], total->by_mark[SEEN], total->skipped,
        importing->logs_read,  importing->logs_failed,  procs->new,           procs->restored,
        procs->unchanged
    };
    struct value row[G_N_ELEMENTS(counts)];
    size_t columns = procs->new + procs->restored + procs->unchanged > 0 ? IMPORT_COLUMNS : IMPORT_PROCS_NEW;
    for (size_t i = 0; i < columns; i++) {
        table_add_column(result, (struct column){ names[i], COLUMN_COUNT });
        row[i] = value_quantity(counts[i]);
    }
    table_add_row(result, row);
    return transact(importing, store_end, NULL, error);
}

bool import_run(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(marks_t) marks = marks_new();
    g_autoptr(doubts_t) doubts = doubts_new();
    struct importing importing = { request, .marks = marks, .doubts = doubts };
    bool is_sound = true;

    importing.is_standing = params_has(request->params, "standing");

    importing.intake = (struct intake){ request->store, .is_forced = params_has(request->params, "force"),
                                        .mark = mark_run, .mark_data = &importing };
    intake_init(&importing.intake);
    for (batch_t *batch; is_sound && (batch = request->feed->next(request->feed->data)); batch_free(batch))
        is_sound = naming_settle_batch(request->store, batch, error) && take_batch(&importing, batch, error);
    is_sound = is_sound && finish(&importing, result, error);
    intake_clear(&importing.intake);
    proc_intake_clear(&importing.proc_intake);
    g_free(importing.source);
    return is_sound;
}
