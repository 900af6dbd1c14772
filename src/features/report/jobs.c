#include "features/report/jobs.h"

#include "api/arguments.h"
#include "base/text.h"
#include "features/report/job_fields.h"
#include "features/report/selection.h"
#include "schedulers/slurm/values.h"
#include "store/commands.h"
#include "store/days.h"
#include "store/runs.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_FIELDS "jobstep,jobname,partition,nprocs,status,error,user,ncpus,elapsed,cpu_eff,mem_eff"
#define BRIEF_FIELDS "jobstep,status,error"
#define LONG_FIELDS "jobstep,usercpu,systemcpu,minflt,majflt,nprocs,ncpus,elapsed,status,error"

const struct parameter jobs_parameters[] = {
    { "jobs", "LIST", "only these: 12, an array task 12_3, or a step 12.0", 'j' },
    { "total", NULL, "one row for each job, with no steps", 'X', .aliases = { "allocations" } },
    { "brief", NULL, "show " BRIEF_FIELDS, 'b' },
    { "long", NULL, "show " LONG_FIELDS, 'l' },
    { "fields", "LIST", "the columns to show, after those of --brief or --long", 'o',
      .aliases = { "format" } },
    { "last", "N", "only the N runs that ended last, those that have not ended first" },
    { "all", NULL, "all users' jobs, which is the default", 'a', .aliases = { "allusers" } },
    { "duplicates", NULL, "every run of a requeued job, which is the default", 'D' },
    { "allclusters", NULL, NULL, 'L' },
    { 0 },
};

struct listing {
    store_t *store;
    selection_t *selection;
    table_t *result;
    GPtrArray *fields;
    GArray *ids; /* struct run, of --jobs */
    int64_t job; /* the one of them that is being read */
    GArray *steps;
    struct job_line line;
    GStringChunk *id_texts;
    size_t listed, archived, intruders;
    /* For what `corehour run` measured. */
    const char *owner; /* whose records alone the caller may see outside a job; NULL for all */
    GArray *guests;
    GStringChunk *step_texts;
    GHashTable *hosts; /* the ids that have guests; NULL where so few runs are listed that each is asked */
    GHashTable *listed_guests; /* by guest_key() */
};

static void listing_clear(struct listing *listing)
{
    selection_free(listing->selection);
    g_ptr_array_unref(listing->fields);
    g_array_unref(listing->ids);
    g_array_unref(listing->steps);
    g_string_chunk_free(listing->line.texts);
    g_string_chunk_free(listing->id_texts);
    g_array_unref(listing->guests);
    g_string_chunk_free(listing->step_texts);
    g_clear_pointer(&listing->hosts, g_hash_table_unref);
    g_hash_table_unref(listing->listed_guests);
}

/* A column is headed as it was typed, so that a script finds it under that name. sacct's %width is dropped.
 */
static bool add_fields(struct listing *listing, const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(list, ", ", -1);

    for (char **name = names; *name; name++) {
        *strchrnul(*name, '%') = '\0';
        const struct job_field *field = job_field_named(*name);
        bool is_all = g_ascii_strcasecmp(*name, "all") == 0;
        if (**name && !field && !is_all)
            return fail(error, ERROR_USAGE, "there is no field \"%s\"; --help-fields lists them", *name);
        for (const struct job_field *each = job_fields; each->value; each++) {
            if (!is_all && each != field)
                continue;
            table_add_column(listing->result,
                             (struct column){ is_all ? each->column.name : *name, each->column.type });
            g_ptr_array_add(listing->fields, (void *)each);
        }
    }
    return true;
}

static bool choose_fields(struct listing *listing, const params_t *params, GError **error)
{
    const char *chosen = params_get(params, "fields");

    if (params_has(params, "long") || params_has(params, "brief"))
        add_fields(listing, params_has(params, "long") ? LONG_FIELDS : BRIEF_FIELDS, NULL);
    if (chosen && !add_fields(listing, chosen, error))
        return false;
    return listing->fields->len > 0 || add_fields(listing, DEFAULT_FIELDS, error);
}

static int compare_ids(const void *first, const void *second)
{
    const struct run *a = first, *b = second;

    return (a->job > b->job) - (a->job < b->job);
}

static bool read_ids(struct listing *listing, const char *list, GError **error)
{
    g_auto(GStrv) items = list ? text_split_list(list) : NULL;

    for (char **item = items; item && *item; item++) {
        char *text = g_string_chunk_insert(listing->id_texts, *item), *bracket = strchr(text, '[');
        struct run id;
        /* PBS writes 12[3] */
        if (bracket && bracket > text && bracket[-1] != '_' && strchr(bracket, ']')) {
            *strchr(bracket, ']') = '\0';
            *bracket = bracket[1] ? '_' : '\0';
        }
        run_init(&id);
        char *dot = strchr(text, '.');
        if (dot)
            *dot = '\0';
        if (!slurm_parse_id(text, &id))
            return fail(error, ERROR_USAGE, "\"%s\" is not a job id such as 12, 12_3 or 12.0", *item);
        id.step = dot ? dot + 1 : NULL;
        g_array_append_val(listing->ids, id);
    }
    g_array_sort(listing->ids, compare_ids);
    return true;
}

static bool names_run(const struct run *id, const struct run *run)
{
    return is_known(id->task) ? id->job == run->job && id->task == run->task
                              : id->job == run->job || id->job == run->raw_id;
}

static bool is_asked_for(const struct listing *listing, const struct run *run, const struct run *item)
{
    for (size_t i = 0; i < listing->ids->len; i++) {
        const struct run *id = &g_array_index(listing->ids, struct run, i);
        if (names_run(id, run) &&
            (!id->step || listing->line.is_total || g_strcmp0(id->step, item->step) == 0))
            return true;
    }
    return listing->ids->len == 0;
}

/* An array task is found under its array's id and under its raw id, but is listed once. */
static bool is_listed_under_array(const struct listing *listing, const struct run *run)
{
    for (size_t i = 0; run->job != listing->job && i < listing->ids->len; i++)
        if (g_array_index(listing->ids, struct run, i).job == run->job)
            return true;
    return false;
}

static void add_line(struct listing *listing, const struct run *run, const struct run *item)
{
    if (!is_asked_for(listing, run, item))
        return;
    g_autofree struct value *row = g_new(struct value, listing->fields->len);
    listing->line.run = run;
    listing->line.item = item;
    for (size_t i = 0; i < listing->fields->len; i++) {
        const struct job_field *field = listing->fields->pdata[i];
        row[i] = field->value(&listing->line, field->argument);
    }
    table_add_row(listing->result, row);
    g_string_chunk_clear(listing->line.texts);
    listing->listed++;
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

/* With the steps that the listing holds. */
static void add_lines(struct listing *listing, struct run run)
{
    run.steps = (struct run *)listing->steps->data;
    run.step_count = listing->steps->len;
    add_line(listing, &run, &run);
    for (size_t i = 0; !listing->line.is_total && i < run.step_count; i++)
        add_line(listing, &run, &run.steps[i]);
    listing->line.run = listing->line.item = NULL;
}

static char *guest_key(const struct run *guest)
{
    return g_strdup_printf("%" PRId64 " %" PRId64 " %s %s", guest->job, guest->task, guest->step,
                           guest->user);
}

/* The scheduler's figures hold theirs already, so they are no steps of the run, and are only listed after
 * them.
 */
static void add_guests(struct listing *listing, const struct run *run)
{
    if (listing->line.is_total || (listing->hosts && !g_hash_table_contains(listing->hosts, &run->job) &&
                                   !g_hash_table_contains(listing->hosts, &run->raw_id)))
        return;
    g_string_chunk_clear(listing->step_texts);
    commands_read_steps(listing->store, run, g_array_set_size(listing->guests, 0), listing->step_texts);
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

    if (!is_chosen(listing, &stored->run))
        return;
    if (is_known(stored->run.archived)) {
        listing->archived += is_asked_for(listing, &stored->run, &stored->run);
        return;
    }
    runs_unpack_steps(listing->store, stored, g_array_set_size(listing->steps, 0));
    add_lines(listing, stored->run);
    add_guests(listing, &stored->run);
}

/* A job of `corehour run`, or a guest whose job has not been listed. */
static bool list_command(const struct run *record, void *data)
{
    struct listing *listing = data;
    g_autofree char *key = record->step ? guest_key(record) : NULL;

    if (!is_chosen(listing, record) || !selection_has_profile(listing->selection, record) ||
        (key && g_hash_table_contains(listing->listed_guests, key)))
        return true;
    /* Its sender still sees it, and so learns nothing of which ids are whose. */
    if (record->step && !listing->owner && commands_names_another(listing->store, record)) {
        listing->intruders++;
        return true;
    }
    g_string_chunk_clear(listing->step_texts);
    g_array_set_size(listing->steps, 0);
    if (!record->step)
        commands_read_steps(listing->store, record, listing->steps, listing->step_texts);
    add_lines(listing, *record);
    return store_check(listing->store, NULL);
}

/* With UNKNOWN, all of them. */
static void list_with_id(struct listing *listing, int64_t job)
{
    const selection_t *selection = listing->selection;
    struct run_query query = { selection->has_window ? selection->window : (struct span){ UNKNOWN, UNKNOWN },
                               selection->wanted, job, true };
    struct command_query of_commands = { true, listing->owner, job, selection->window };

    listing->job = job;
    runs_read(listing->store, &query, list_run, listing);
    if (!listing->line.is_total)
        commands_read(listing->store, &of_commands, list_command, listing);
    of_commands.wants_guests = false;
    commands_read(listing->store, &of_commands, list_command, listing);
}

static void list(struct listing *listing)
{
    if (listing->ids->len == 0) {
        listing->hosts = listing->line.is_total ? NULL : commands_hosting_jobs(listing->store);
        list_with_id(listing, UNKNOWN);
    }
    for (size_t i = 0; i < listing->ids->len; i++)
        if (i == 0 || g_array_index(listing->ids, struct run, i).job != listing->job)
            list_with_id(listing, g_array_index(listing->ids, struct run, i).job);
}

struct candidate {
    int64_t id, until;
    bool is_command;
};

/* A stretch of time in which runs ended, and those found so far. */
struct search {
    const selection_t *selection;
    struct span bucket;
    GArray *candidates;
    int64_t commands_wanted;
};

static void add_candidate(const struct stored_run *stored, void *data)
{
    struct search *search = data;
    int64_t until = run_span(&stored->run).until;

    if (until >= search->bucket.from && until < search->bucket.until &&
        is_in_window(search->selection, &stored->run) && selection_has_run(search->selection, &stored->run))
        g_array_append_vals(search->candidates, &(struct candidate){ stored->id, until }, 1);
}

static bool add_command_candidate(const struct run *record, void *data)
{
    struct search *search = data;

    if (!selection_has_run(search->selection, record) || !selection_has_profile(search->selection, record))
        return true;
    g_array_append_vals(search->candidates,
                        &(struct candidate){ record->job, MAX(record->start, record->end), true }, 1);
    return --search->commands_wanted > 0;
}

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;

    return a->until != b->until ? (a->until < b->until) - (a->until > b->until)
                                : (a->id < b->id) - (a->id > b->id);
}

/* Looks back over ever longer stretches, so that a short list does not read the whole history. */
static void list_last(struct listing *listing, int64_t count)
{
    const struct span window = listing->selection->window;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct search search = { listing->selection, { LAST_TIME + 1 }, candidates, count };
    struct command_query of_commands = { false, listing->owner, UNKNOWN, window, true };
    int64_t latest = MIN(window.until, days_extent(listing->store).until);
    struct stored_run stored;

    for (int64_t reach = DAY; candidates->len < count && search.bucket.from > window.from; reach *= 2) {
        search.bucket = (struct span){ MAX(latest - reach, window.from), search.bucket.from };
        struct span touched = { search.bucket.from, MIN(search.bucket.until, window.until) };
        runs_read(listing->store, &(struct run_query){ touched, listing->selection->wanted, UNKNOWN },
                  add_candidate, &search);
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

bool jobs_run(const struct request *request, table_t *result, GError **error)
{
    __attribute__((cleanup(listing_clear))) struct listing listing = {
        request->store,
        .result = result,
        .fields = g_ptr_array_new(),
        .ids = g_array_new(FALSE, FALSE, sizeof(struct run)),
        .steps = g_array_new(FALSE, FALSE, sizeof(struct run)),
        .line = { .is_total = params_has(request->params, "total"),
                  request->config,
                  request->store,
                  g_string_chunk_new(256) },
        .id_texts = g_string_chunk_new(256),
        .owner = request->caller.is_administrator ? NULL : request->caller.user,
        .guests = g_array_new(FALSE, FALSE, sizeof(struct run)),
        .step_texts = g_string_chunk_new(256),
        .listed_guests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    int64_t last = UNKNOWN;

    if (params_has(request->params, "last") && params_has(request->params, "jobs"))
        return fail(error, ERROR_USAGE, "give either --last or --jobs");
    if (!take_count(request->params, "last", &last, error) ||
        !choose_fields(&listing, request->params, error) ||
        !read_ids(&listing, params_get(request->params, "jobs"), error))
        return false;
    listing.selection = selection_new(request, error);
    if (!listing.selection)
        return false;
    if (is_known(last))
        list_last(&listing, last);
    else
        list(&listing);
    if (listing.intruders > 0)
        table_add_note(result, "records of `corehour run` that name another user's job are not listed (%zu)",
                       listing.intruders);
    if (listing.archived > 0)
        table_add_note(result,
                       "expired runs are not listed (%zu); `corehour import` reads their archive back, and "
                       "--file lists it",
                       listing.archived);
    else if (listing.listed == 0 && params_has(request->params, "for-people"))
        table_add_note(result, "no job matches");
    return true;
}

void jobs_describe_fields(table_t *description)
{
    for (const struct job_field *field = job_fields; field->value; field++) {
        g_autofree char *others = g_strdelimit(g_strdup(field->other_names), " ", '/');
        g_autofree char *help = g_strdup_printf(*others ? "%s (also %s)" : "%s", field->column.help, others);
        ADD_ROW(description, value_text(field->column.name), value_text(help));
    }
}
