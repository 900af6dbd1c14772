/*
 * The `jobs` operation: one row for each run and step. It also lists what `corehour run` measured, which is
 * either a job of its own or a guest, that is, a command that ran inside a scheduler's job.
 */
#include "base/text.h"
#include "features/report/job_fields.h"
#include "features/report/node_filter.h"
#include "features/report/operations.h"
#include "features/report/selection.h"
#include "model/job_id.h"
#include "render/fields.h"
#include "render/sorted_rows.h"
#include "render/summary.h"
#include "store/commands.h"
#include "store/days.h"
#include "store/runs.h"

#include <inttypes.h>

#define DEFAULT_FIELDS "jobstep,jobname,partition,nprocs,status,error,user,ncpus,elapsed,cpu_eff,mem_eff"
#define BRIEF_FIELDS "jobstep,status,error"
#define LONG_FIELDS "jobstep,usercpu,systemcpu,minflt,majflt,nprocs,ncpus,elapsed,status,error"

/* A longer listing is sorted in temporary files. */
#define SORT_BYTES (32 * KIB * KIB)

typedef struct listing {
    store_t *store;
    selection_t *selection;
    node_filter_t *nodes;
    table_t *result;
    GArray *fields;  /* struct job_field */
    char **id_texts; /* the items of --jobs */
    GArray *ids;     /* struct job_id, in order of job; they point into those texts */
    int64_t job;     /* the one of them that is being read */
    GArray *steps;   /* struct run, of the run that is being listed */
    struct job_line line;
    size_t listed, archived; /* the rows that were added, and the runs that have expired */

    /* For --sort. A run is ranked by its first line, and its other lines follow that. */
    sorted_rows_t *sorted; /* NULL without it */
    struct job_field sort;
    enum { RUN_IS_UNRANKED, RUN_IS_KEPT, RUN_IS_BELOW_TOP } rank;

    /* For what `corehour run` measured. */
    const char *owner; /* whose records alone the caller may see outside a job; NULL for all */
    GArray *guests;    /* struct run, of the run that is being listed */
    GStringChunk *step_texts;
    GHashTable *jobs_with_guests; /* their ids; NULL where so few runs are listed that each is looked up */
    GHashTable *listed_guests;    /* by guest_key() */
    size_t foreign_guests;        /* those that name another user's job, and are left out */
} listing_t;

static void listing_clear(listing_t *listing)
{
    selection_free(listing->selection);
    node_filter_free(listing->nodes);
    sorted_rows_free(listing->sorted);
    g_array_unref(listing->fields);
    g_array_unref(listing->line.attributes);
    g_strfreev(listing->id_texts);
    g_array_unref(listing->ids);
    g_array_unref(listing->steps);
    g_string_chunk_free(listing->line.texts);
    g_array_unref(listing->guests);
    g_string_chunk_free(listing->step_texts);
    g_clear_pointer(&listing->jobs_with_guests, g_hash_table_unref);
    g_hash_table_unref(listing->listed_guests);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listing_t, listing_clear)

static void add_field(struct listing *listing, const struct job_field *field, const char *heading)
{
    table_add_column(listing->result, (struct column){ .name = heading, .type = field->column.type });
    g_array_append_vals(listing->fields, field, 1);
}

static bool find_field(struct listing *listing, const char *name, struct job_field *field, GError **error)
{
    struct attribute_field attribute;

    if (names_attribute(name, NULL)) {
        if (!attribute_field_read(listing->line.request, name, &attribute, error))
            return false;
        *field = job_field_of_attribute(attribute_fields_add_once(listing->line.attributes, &attribute));
        return true;
    }
    const struct job_field *named = job_field_named(name);
    if (!named)
        return fields_fail_unknown(name, error);
    *field = *named;
    return true;
}

/*
 * Scripts that were written for sacct find a column by its heading or its position. So a column is headed as
 * it was typed, and a field that is named twice is shown twice.
 */
static bool add_fields(struct listing *listing, const char *list, GError **error)
{
    g_auto(GStrv) names = fields_split(list);

    for (char **name = names; *name; name++) {
        if (g_ascii_strcasecmp(*name, "all") == 0) {
            for (const struct job_field *field = job_fields; field->value; field++)
                add_field(listing, field, field->column.name);
            continue;
        }
        struct job_field field = { 0 };
        if (!find_field(listing, *name, &field, error))
            return false;
        add_field(listing, &field, *name);
    }
    return true;
}

static bool choose_fields(struct listing *listing, const params_t *params, GError **error)
{
    if (params_has(params, "long"))
        add_fields(listing, LONG_FIELDS, NULL);
    else if (params_has(params, "brief"))
        add_fields(listing, BRIEF_FIELDS, NULL);
    if (!add_fields(listing, params_get(params, "fields"), error))
        return false;
    if (listing->fields->len == 0)
        add_fields(listing, DEFAULT_FIELDS, NULL);
    return true;
}

static bool choose_order(struct listing *listing, const params_t *params, GError **error)
{
    g_auto(GStrv) names = fields_split(params_get(params, "sort"));
    struct row_order order = { .max_bytes = SORT_BYTES };

    if (!params_has(params, "sort")) {
        if (params_has(params, "top") || params_has(params, "reverse"))
            return fail(error, ERROR_USAGE, "--top and --reverse need --sort, as in --sort elapsed");
        return true;
    }
    if (g_strv_length(names) != 1)
        return fail(error, ERROR_USAGE, "--sort takes one field");
    /* As a text, 900K would rank above 1M. */
    const char *name = g_ascii_strcasecmp(names[0], "consumedenergy") == 0 ? "energy" : names[0];
    if (!find_field(listing, name, &listing->sort, error) || !summary_read_top(params, &order.top, error))
        return false;
    const bool is_figure =
        listing->sort.column.type != COLUMN_TEXT && listing->sort.column.type != COLUMN_TIME;
    order.is_downwards = is_figure != params_has(params, "reverse");
    listing->sorted = sorted_rows_new(listing->result, order);

    /* The usual columns gain the one that explains the order. */
    if (params_has(params, "fields") || params_has(params, "brief") || params_has(params, "long"))
        return true;
    for (size_t i = 0; i < listing->fields->len; i++)
        if (g_array_index(listing->fields, struct job_field, i).column.name == listing->sort.column.name)
            return true;
    add_field(listing, &listing->sort, name);
    return true;
}

static const struct job_id *id_at(const struct listing *listing, size_t index)
{
    return &g_array_index(listing->ids, struct job_id, index);
}

static bool read_ids(struct listing *listing, const char *list, GError **error)
{
    if (!list)
        return true;
    listing->id_texts = text_split_list(list);
    for (char **text = listing->id_texts; *text; text++) {
        struct job_id id;
        if (!job_id_parse(*text, DOT_IS_STEP, &id))
            return fail(error, ERROR_USAGE, "\"%s\" is not a job id such as 12, 12_3 or 12.0", *text);
        g_array_append_val(listing->ids, id);
    }
    g_array_sort(listing->ids, job_id_compare_jobs);
    return true;
}

/* Returns true if --jobs is not given, or names this line. `item` is the run or one of its steps. */
static bool is_asked_for(const struct listing *listing, const struct run *run, const struct run *item)
{
    for (size_t i = 0; i < listing->ids->len; i++) {
        const struct job_id *id = id_at(listing, i);
        if (!job_id_names(id, run->job, run->task, run->raw_id))
            continue;
        if (!id->step || listing->line.is_total || g_strcmp0(id->step, item->step) == 0)
            return true;
    }
    return listing->ids->len == 0;
}

/* An array task is found under its array's id and under its raw id, but is listed once. */
static bool is_listed_under_array(const struct listing *listing, const struct run *run)
{
    if (run->job == listing->job)
        return false;
    for (size_t i = 0; i < listing->ids->len; i++)
        if (id_at(listing, i)->job == run->job)
            return true;
    return false;
}

static void add_row(struct listing *listing)
{
    g_autofree struct value *row = g_new(struct value, listing->fields->len);

    for (size_t i = 0; i < listing->fields->len; i++) {
        const struct job_field *field = &g_array_index(listing->fields, struct job_field, i);
        row[i] = field->value(&listing->line, field->argument);
    }
    if (listing->sorted)
        sorted_rows_add(listing->sorted, row);
    else
        table_add_row(listing->result, row);
    listing->listed++;
}

static void add_line(struct listing *listing, const struct run *run, const struct run *item)
{
    if (!is_asked_for(listing, run, item))
        return;
    listing->line.run = run;
    listing->line.item = item;
    if (listing->sorted && listing->rank == RUN_IS_UNRANKED) {
        const struct value key = listing->sort.value(&listing->line, listing->sort.argument);
        listing->rank = sorted_rows_begin(listing->sorted, key) ? RUN_IS_KEPT : RUN_IS_BELOW_TOP;
    }
    if (listing->rank != RUN_IS_BELOW_TOP)
        add_row(listing);
    g_string_chunk_clear(listing->line.texts);
}

static bool is_in_window(const selection_t *selection, const struct run *run)
{
    struct span span = run_span(run);

    return !selection->has_window ||
           (span.until >= selection->window.from && span.from < selection->window.until);
}

static bool is_chosen(const struct listing *listing, const struct run *run)
{
    return is_in_window(listing->selection, run) && selection_has_run(listing->selection, run) &&
           !is_listed_under_array(listing, run);
}

/* Adds the lines of a run and of its steps, which are in `listing->steps`. */
static void add_lines(struct listing *listing, struct run run)
{
    run.steps = (struct run *)listing->steps->data;
    run.step_count = listing->steps->len;
    listing->rank = RUN_IS_UNRANKED;
    add_line(listing, &run, &run);
    if (!listing->line.is_total)
        for (size_t i = 0; i < run.step_count; i++)
            add_line(listing, &run, &run.steps[i]);
    listing->line.run = listing->line.item = NULL;
}

static char *guest_key(const struct run *guest)
{
    return g_strdup_printf("%" PRId64 " %" PRId64 " %s %s", guest->job, guest->task, guest->step,
                           guest->user);
}

/* The scheduler's figures take in the guests already, so these are no steps, and are only listed next. */
static void add_guests(struct listing *listing, const struct run *run)
{
    GHashTable *with_guests = listing->jobs_with_guests;

    if (listing->line.is_total)
        return;
    if (with_guests && !g_hash_table_contains(with_guests, &run->job) &&
        !g_hash_table_contains(with_guests, &run->raw_id))
        return;
    g_string_chunk_clear(listing->step_texts);
    g_array_set_size(listing->guests, 0);
    commands_read_steps(listing->store, run, listing->guests, listing->step_texts);
    for (size_t i = 0; i < listing->guests->len; i++) {
        struct run *guest = &g_array_index(listing->guests, struct run, i);
        guest->cluster = run->cluster;
        if (g_hash_table_add(listing->listed_guests, guest_key(guest)))
            add_line(listing, run, guest);
    }
}

static void list_run(const struct stored_run *stored, void *data)
{
    struct listing *listing = data;

    if (!is_chosen(listing, &stored->run) ||
        !node_filter_keeps_stored(listing->nodes, listing->store, stored))
        return;
    if (is_known(stored->run.archived)) {
        if (is_asked_for(listing, &stored->run, &stored->run))
            listing->archived++;
        return;
    }
    g_array_set_size(listing->steps, 0);
    runs_unpack_steps(listing->store, stored, listing->steps);
    add_lines(listing, stored->run);
    add_guests(listing, &stored->run);
}

/* Lists a job of `corehour run`, or a guest whose job has not been listed. */
static bool list_command(const struct run *record, void *data)
{
    struct listing *listing = data;
    g_autofree char *key = record->step ? guest_key(record) : NULL;

    if (!is_chosen(listing, record) || !node_filter_keeps(listing->nodes, record) ||
        !selection_has_profile(listing->selection, record) ||
        (key && g_hash_table_contains(listing->listed_guests, key)))
        return true;
    /* A guest of another user's job is hidden from administrators. Its sender still sees it, and so learns
     * nothing of which ids are whose. */
    if (record->step && !listing->owner && commands_names_another(listing->store, record)) {
        listing->foreign_guests++;
        return true;
    }
    g_string_chunk_clear(listing->step_texts);
    g_array_set_size(listing->steps, 0);
    if (!record->step)
        commands_read_steps(listing->store, record, listing->steps, listing->step_texts);
    add_lines(listing, *record);
    return store_check(listing->store, NULL);
}

/* Lists what has this job's number, or with UNKNOWN everything. */
static void list_with_id(struct listing *listing, int64_t job)
{
    const selection_t *selection = listing->selection;
    const struct run_query query = {
        .window = selection->has_window ? selection->window : (struct span){ UNKNOWN, UNKNOWN },
        .wanted = selection->wanted,
        .job = job,
        .is_listing = true,
    };
    struct command_query of_commands = {
        .wants_guests = true,
        .owner = listing->owner,
        .job = job,
        .window = selection->window,
    };

    listing->job = job;
    runs_read(listing->store, &query, list_run, listing);
    if (!listing->line.is_total)
        commands_read(listing->store, &of_commands, list_command, listing);
    of_commands.wants_guests = false;
    commands_read(listing->store, &of_commands, list_command, listing);
}

static void list_in_order(struct listing *listing)
{
    if (listing->ids->len == 0) {
        if (!listing->line.is_total)
            listing->jobs_with_guests = commands_hosting_jobs(listing->store);
        list_with_id(listing, UNKNOWN);
    }
    for (size_t i = 0; i < listing->ids->len; i++)
        if (i == 0 || id_at(listing, i)->job != id_at(listing, i - 1)->job)
            list_with_id(listing, id_at(listing, i)->job);
}

/* A run that may be among those of --last. */
struct candidate {
    int64_t id; /* the run's in the store, or the number of a job of `corehour run` */
    int64_t until;
    bool is_command;
};

/* The search for the runs that ended last. */
struct search {
    const listing_t *listing;
    const selection_t *selection;
    struct span ends;   /* the time in which runs are now looked for */
    GArray *candidates; /* struct candidate */
    int64_t commands_wanted;
};

static void add_candidate(const struct stored_run *stored, void *data)
{
    struct search *search = data;
    int64_t until = run_span(&stored->run).until;

    if (until >= search->ends.from && until < search->ends.until &&
        is_in_window(search->selection, &stored->run) && selection_has_run(search->selection, &stored->run) &&
        node_filter_keeps_stored(search->listing->nodes, search->listing->store, stored))
        g_array_append_vals(search->candidates, &(struct candidate){ .id = stored->id, .until = until }, 1);
}

static bool add_command_candidate(const struct run *record, void *data)
{
    struct search *search = data;

    if (!selection_has_run(search->selection, record) || !selection_has_profile(search->selection, record) ||
        !node_filter_keeps(search->listing->nodes, record))
        return true;
    struct candidate candidate = { .id = record->job,
                                   .until = MAX(record->start, record->end),
                                   .is_command = true };
    g_array_append_val(search->candidates, candidate);
    search->commands_wanted--;
    return search->commands_wanted > 0;
}

/* Puts the latest first. */
static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;

    if (a->until != b->until)
        return compare_integers(b->until, a->until);
    return compare_integers(b->id, a->id);
}

/* Looks back over ever longer times, so that a short list does not read all runs. */
static void list_last(struct listing *listing, int64_t count)
{
    const struct span window = listing->selection->window;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct search search = {
        .listing = listing,
        .selection = listing->selection,
        .ends.from = LAST_TIME + 1,
        .candidates = candidates,
        .commands_wanted = count,
    };
    struct command_query of_commands = {
        .owner = listing->owner,
        .job = UNKNOWN,
        .window = window,
        .is_latest_first = true,
    };
    int64_t latest = MIN(window.until, days_extent(listing->store).until);
    struct stored_run stored;

    for (int64_t reach = DAY; candidates->len < count && search.ends.from > window.from; reach *= 2) {
        search.ends = (struct span){ MAX(latest - reach, window.from), search.ends.from };
        const struct run_query query = {
            .window = { search.ends.from, MIN(search.ends.until, window.until) },
            .wanted = listing->selection->wanted,
            .job = UNKNOWN,
            .is_listing = node_filter_is_given(listing->nodes),
        };
        runs_read(listing->store, &query, add_candidate, &search);
    }
    commands_read(listing->store, &of_commands, add_command_candidate, &search);
    g_array_sort(candidates, compare_candidates);
    for (int64_t i = 0; i < MIN(count, candidates->len); i++) {
        const struct candidate *chosen = &g_array_index(candidates, struct candidate, i);
        of_commands.job = chosen->id;
        if (chosen->is_command)
            commands_read(listing->store, &of_commands, list_command, listing);
        else if (runs_get(listing->store, chosen->id, &stored))
            list_run(&stored, listing);
    }
}

static bool list_jobs(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    g_auto(listing_t) listing = {
        .store = request->store,
        .result = result,
        .fields = g_array_new(FALSE, FALSE, sizeof(struct job_field)),
        .ids = g_array_new(FALSE, FALSE, sizeof(struct job_id)),
        .steps = g_array_new(FALSE, FALSE, sizeof(struct run)),
        .line.is_total = params_has(params, "total"),
        .line.request = request,
        .line.attributes = g_array_new(FALSE, FALSE, sizeof(struct attribute_field)),
        .line.texts = g_string_chunk_new(256),
        .owner = reads_everything(&request->caller) ? NULL : request->caller.user,
        .guests = g_array_new(FALSE, FALSE, sizeof(struct run)),
        .step_texts = g_string_chunk_new(256),
        .listed_guests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };

    if (params_has(params, "last") && params_has(params, "jobs"))
        return fail(error, ERROR_USAGE, "give either --last or --jobs");
    if (!selection_check_tree(params, error) || !choose_fields(&listing, params, error) ||
        !choose_order(&listing, params, error) || !read_ids(&listing, params_get(params, "jobs"), error))
        return false;
    listing.nodes = node_filter_new(params, error);
    listing.selection = listing.nodes ? selection_new(request, error) : NULL;
    if (!listing.selection)
        return false;

    if (params_has(params, "last"))
        list_last(&listing, params_number(params, "last", 0));
    else
        list_in_order(&listing);
    if (listing.sorted && !sorted_rows_finish(listing.sorted, error))
        return false;

    if (listing.foreign_guests > 0)
        table_add_note(result, "records of `corehour run` that name another user's job are not listed (%zu)",
                       listing.foreign_guests);
    if (listing.archived > 0)
        table_add_note(result,
                       "expired runs are not listed (%zu); `corehour import` reads their archive back, and "
                       "--file lists it",
                       listing.archived);
    else if (listing.listed == 0 && params_has(params, "for-people"))
        table_add_note(result, "no job matches");
    return true;
}

static const struct parameter parameters[] = {
    { "jobs", "LIST", "only these: 12, an array task 12_3, or a step 12.0", .letter = 'j',
      .type = PARAMETER_LIST },
    { NODE_PARAMETER },
    { "total", NULL, "one row for each job, with no steps", .letter = 'X', .aliases = { "allocations" } },
    { "brief", NULL, "show " BRIEF_FIELDS, .letter = 'b' },
    { "long", NULL, "show " LONG_FIELDS, .letter = 'l', .excludes = "brief" },
    { "fields", "LIST", "the columns to show, after those of --brief or --long", .letter = 'o',
      .aliases = { "format" }, .type = PARAMETER_LIST },
    { "last", "N", "only the N runs that ended last, those that have not ended first",
      .type = PARAMETER_COUNT },
    { "sort", "FIELD", "rank the runs by this field: figures downwards, names and times upwards" },
    { "reverse", NULL, "rank the other way" },
    { "top", "N", "with --sort, only the first N runs", .type = PARAMETER_COUNT },
    { "all", NULL, "all users' jobs, which is the default", .letter = 'a', .aliases = { "allusers" } },
    { "duplicates", NULL, "every run of a requeued job, which is the default", .letter = 'D' },
    { "allclusters", NULL, NULL, .letter = 'L' },
    { 0 },
};

const struct operation jobs_operation = {
    .name = "jobs",
    .summary = "List jobs and their steps, with sacct's options",
    .examples = "  corehour jobs -u alice -S 7d\n"
                "  corehour jobs -X -s f,to,oom -o JobID,User,State,Elapsed,MaxRSS,mem_eff\n"
                "  corehour jobs -X -o job,user.full_name --where user.department=physics\n"
                "  corehour jobs -X -S 30d --sort cost --top 10\n"
                "  corehour jobs -j 1234 --long\n",
    .parameters = { parameters, selection_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = list_jobs,
    .describe_fields = job_fields_describe,
};
