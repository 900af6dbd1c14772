#include "store/erasure_survey.h"

#include "codec/job_series_pack.h"
#include "db/sql.h"
#include "store/attributes.h"
#include "store/ordinary_words.h"
#include "store/proc_blocks.h"
#include "store/profiles.h"
#include "store/projects.h"
#include "store/runs.h"

#include <inttypes.h>

struct search {
    store_t *store;
    survey_t *survey;
    GHashTable *of_others[NAME_KINDS]; /* the numbers, groups and projects that other people have */
    GArray *copies;                    /* all of them */
    bool *has_person;                  /* for each of those */
    bool has_nameless;                 /* some process or job series has a uid and no name */
    bool counts_nameless;              /* this is the second pass, which knows the person's uids */
};

static GHashTable *set_new(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

static char *keep(const survey_t *survey, const char *text)
{
    return text ? g_string_chunk_insert_const(survey->texts, text) : NULL;
}

static char *keep_number(const survey_t *survey, int64_t number)
{
    char digits[24];

    g_snprintf(digits, sizeof digits, "%" PRId64, number);
    return is_known(number) ? keep(survey, digits) : NULL;
}

static void add_once(const survey_t *survey, GPtrArray *list, const char *text)
{
    if (text && *text && !g_ptr_array_find_with_equal_func(list, text, g_str_equal, NULL))
        g_ptr_array_add(list, keep(survey, text));
}

static void find_names(store_t *store, survey_t *survey)
{
    const GPtrArray *renames = renames_all(store);

    add_once(survey, survey->names, survey->name);
    for (size_t i = 0; i < renames->len; i++) {
        const struct rename *rename = renames->pdata[i];
        if (rename->kind != NAME_OF_USER || !g_str_equal(rename->leads_to, survey->name))
            continue;
        add_once(survey, survey->names, rename->old_name);
        if (!g_str_equal(renames_present_user(store, rename->old_name), survey->name))
            g_hash_table_add(survey->freed_names, keep(survey, rename->old_name));
    }
}

static void find_other_words(store_t *store, survey_t *survey)
{
    sql_t *rows = sql_start(store, "SELECT DISTINCT \"user\", full_name, last_rename FROM invoice_users"
                                   " JOIN invoices ON invoices.id = invoice JOIN closings USING (month)"
                                   " WHERE full_name IS NOT NULL");

    while (sql_row(store, rows))
        if (texts_are_same(renames_user_since(store, sql_lent_text(rows, 0), sql_integer(rows, 2)),
                           survey->name))
            add_once(survey, survey->other_words, sql_lent_text(rows, 1));
    add_once(survey, survey->other_words, people_get(store, survey->name).email);
    /* The system's user database may still know them only under a former name. */
    for (size_t i = 0; i < survey->names->len; i++)
        if (!g_hash_table_contains(survey->freed_names, survey->names->pdata[i]))
            add_once(survey, survey->other_words, people_full_name(store, survey->names->pdata[i]));
}

bool survey_has_name(const survey_t *survey, const char *text)
{
    for (size_t i = 0; text && i < survey->names->len; i++)
        if (g_ascii_strcasecmp(text, survey->names->pdata[i]) == 0)
            return true;
    return false;
}

static void note(const struct search *search, bool is_theirs, enum name_kind kind, const char *text)
{
    if (text)
        g_hash_table_add(is_theirs ? search->survey->own[kind] : search->of_others[kind],
                         keep(search->survey, text));
}

static void note_group(const struct search *search, bool is_theirs, const char *group, int64_t gid)
{
    const bool is_namesake = survey_has_name(search->survey, group);

    if (is_namesake)
        note(search, is_theirs, NAME_OF_GROUP, group);
    if (is_namesake || !is_theirs)
        note(search, is_theirs, NAME_GID, keep_number(search->survey, gid));
}

/* Learns whose a uid is from a record that also has a name. Returns true if it is the person's. */
static bool note_user(const struct search *search, const char *present_name, int64_t uid)
{
    const bool is_theirs = g_str_equal(present_name, search->survey->name);

    note(search, is_theirs, NAME_UID, keep_number(search->survey, uid));
    if (!is_theirs)
        g_hash_table_add(search->survey->others, keep(search->survey, present_name));
    return is_theirs;
}

static bool has_own_uid(const survey_t *survey, int64_t uid)
{
    return is_known(uid) && g_hash_table_contains(survey->own[NAME_UID], keep_number(survey, uid));
}

static bool is_their_profile(const survey_t *survey, const struct run *profile)
{
    return profile->user ? g_str_equal(profile->user, survey->name) : has_own_uid(survey, profile->uid);
}

/* An archive is taken to have the person if anything of theirs ended between its first end and its last. */
static void note_ends(const struct search *search, struct span ends)
{
    for (size_t i = 0; i < search->copies->len; i++) {
        const struct copy *copy = &g_array_index(search->copies, struct copy, i);
        if (ends.from <= copy->ends.until && ends.until >= copy->ends.from)
            search->has_person[i] = true;
    }
}

static void search_block(const struct block *block, const proc_list_t *sums, void *data)
{
    struct search *search = data;
    survey_t *survey = search->survey;
    int64_t count = 0;

    for (size_t i = 0; i < sums->procs->len; i++) {
        const struct proc *proc = proc_at(sums, i);
        const struct proc_kind *kind = kind_of(sums, proc);
        const char *user =
            renames_follow(search->store, NAME_OF_USER, proc_name_in(sums->users, kind->uid), proc->start);
        bool is_theirs = false;
        if (!user) {
            search->has_nameless = true;
            is_theirs = search->counts_nameless && has_own_uid(survey, kind->uid);
        } else if (!search->counts_nameless) {
            is_theirs = note_user(search, user, kind->uid);
            /* Root takes on a user's group while it starts their job or session. */
            if (is_theirs || kind->uid != 0)
                note_group(search, is_theirs, proc_name_in(sums->groups, kind->gid), kind->gid);
        }
        if (is_theirs)
            count += proc->count;
    }
    survey->processes += count;
    if (count > 0)
        note_ends(search, (struct span){ block->extent.first_end, block->extent.last_end });
}

static void search_series(struct search *search)
{
    survey_t *survey = search->survey;
    sql_t *rows = sql_start(search->store, "SELECT detail FROM tracks");

    while (sql_row(search->store, rows)) {
        struct byte_reader reader = { .rest = sql_bytes(rows, 0) };
        g_autoptr(job_series_t) series = bytes_read_job_series(&reader);
        if (!series) {
            sql_note_damage(search->store);
            continue;
        }
        const char *user = renames_follow(search->store, NAME_OF_USER, series->user, series->first_ms / 1000);
        if (!user)
            search->has_nameless = true;
        const bool is_theirs = search->counts_nameless ? !user && has_own_uid(survey, series->uid)
                                                       : user && note_user(search, user, series->uid);
        if (!is_theirs)
            continue;
        survey->series++;
        g_hash_table_add(survey->series_uids, keep_number(survey, series->uid));
    }
}

static void note_project(const struct search *search, bool is_theirs, const char *name)
{
    if (!survey_has_name(search->survey, name))
        return;
    const struct project *project = projects_find(search->store, name);
    note(search, is_theirs, NAME_OF_PROJECT, project ? project->name : name);
}

/* Members, and projects below, make a project more than one person's, even if nobody else has run in it. */
static void search_projects(const struct search *search)
{
    const survey_t *survey = search->survey;
    sql_t *rows = sql_start(search->store,
                            "SELECT name, (SELECT count(*) FROM members WHERE project = p.name"
                            " AND \"user\" != $1) + (SELECT count(*) FROM projects c"
                            " WHERE c.parent = p.name), (SELECT count(*) FROM members WHERE project = p.name"
                            " AND \"user\" = $1) FROM projects p",
                            survey->name);

    while (sql_row(search->store, rows)) {
        const char *name = sql_lent_text(rows, 0);
        if (!survey_has_name(survey, name)) {
            g_hash_table_add(survey->others, keep(survey, name));
            continue;
        }
        /* A project `storage` that the person has nothing to do with is not named after them. */
        const bool is_unrelated = word_is_ordinary(name) && sql_integer(rows, 2) == 0 &&
                                  !g_hash_table_contains(survey->own[NAME_OF_PROJECT], name);
        note(search, true, NAME_OF_PROJECT, name);
        if (sql_integer(rows, 1) > 0 || is_unrelated)
            note(search, false, NAME_OF_PROJECT, name);
    }
    rows = sql_start(search->store,
                     "SELECT \"user\" FROM members WHERE \"user\" != $1"
                     " UNION SELECT \"user\" FROM people WHERE \"user\" != $1",
                     survey->name);
    while (sql_row(search->store, rows))
        g_hash_table_add(survey->others, keep(survey, sql_lent_text(rows, 0)));
}

static void set_shared_apart(const struct search *search, enum name_kind kind)
{
    g_autoptr(GList) texts = g_hash_table_get_keys(search->survey->own[kind]);

    for (const GList *text = texts; text; text = text->next) {
        if (!g_hash_table_contains(search->of_others[kind], text->data))
            continue;
        g_hash_table_remove(search->survey->own[kind], text->data);
        g_hash_table_add(search->survey->shared[kind], text->data);
    }
}

static void count_run(const struct stored_run *stored, void *data)
{
    const struct search *search = data;
    const int64_t end = run_span(&stored->run).until;

    search->survey->runs++;
    note_ends(search, (struct span){ end, end });
}

static void search_runs(struct search *search)
{
    const size_t count = profiles_count(search->store);
    g_autofree bool *is_theirs = g_new0(bool, count + 1);
    struct run_query query = run_query_all();

    for (size_t id = 0; id < count; id++) {
        const struct run *profile = profiles_get(search->store, (int64_t)id);
        /* Steps that wait for their run may have no owner at all, which is no sign of another person. */
        if (!profile || (!profile->user && !is_known(profile->uid)))
            continue;
        is_theirs[id] = is_their_profile(search->survey, profile);
        note_group(search, is_theirs[id], profile->group, profile->gid);
        const char *const projects[] = { profile->account, profile->project, profile->wckey,
                                         profile->billed };
        for (size_t i = 0; i < G_N_ELEMENTS(projects); i++)
            note_project(search, is_theirs[id], projects[i]);
        if (survey_has_name(search->survey, profile->qos))
            search->survey->qos = keep(search->survey, profile->qos);
    }
    query.wanted = is_theirs;
    runs_read(search->store, &query, count_run, search);
}

static void search_records(struct search *search)
{
    for (size_t id = 0; id < profiles_count(search->store); id++) {
        const struct run *profile = profiles_get(search->store, (int64_t)id);
        if (profile && profile->user)
            note_user(search, profile->user, profile->uid);
    }
    blocks_visit_sums(search->store, search_block, search);
    search_series(search);
    set_shared_apart(search, NAME_UID);
    search->counts_nameless = true;
    if (search->has_nameless && g_hash_table_size(search->survey->own[NAME_UID]) > 0) {
        blocks_visit_sums(search->store, search_block, search);
        search_series(search);
    }
    search_runs(search);
    search_projects(search);
    set_shared_apart(search, NAME_OF_PROJECT);
    /* Runs may have their project only by the name of their group. */
    g_autoptr(GList) projects = g_hash_table_get_keys(search->survey->shared[NAME_OF_PROJECT]);
    for (const GList *project = projects; project; project = project->next)
        note(search, false, NAME_OF_GROUP, project->data);
    set_shared_apart(search, NAME_OF_GROUP);
    if (g_hash_table_size(search->survey->own[NAME_OF_GROUP]) == 0)
        g_hash_table_remove_all(search->survey->own[NAME_GID]);
    set_shared_apart(search, NAME_GID);
}

/* A copy that was begun after the erasure has only the pseudonym. */
static void choose_copies(const struct search *search)
{
    const survey_t *survey = search->survey;
    const GPtrArray *renames = renames_all(search->store);
    int64_t erasure = INT64_MAX;

    for (size_t i = 0; i < renames->len; i++) {
        const struct rename *rename = renames->pdata[i];
        if (rename->kind == NAME_OF_USER && rename->is_erased && g_str_equal(rename->leads_to, survey->name))
            erasure = rename->id;
    }
    for (size_t i = 0; i < search->copies->len; i++) {
        struct copy copy = g_array_index(search->copies, struct copy, i);
        if (copy.last_rename >= erasure || (copy.kind == COPY_ARCHIVE && !search->has_person[i]))
            continue;
        copy.host = keep(survey, copy.host);
        copy.location = keep(survey, copy.location);
        g_array_append_val(survey->copies, copy);
    }
}

survey_t *survey_person(store_t *store, const char *name)
{
    survey_t *survey = g_new(survey_t, 1);
    g_autoptr(GArray) copies = copies_read(store);
    g_autofree bool *has_person = g_new0(bool, copies->len + 1);
    struct search search = { .store = store, .survey = survey, .copies = copies, .has_person = has_person };

    *survey = (survey_t){ .names = g_ptr_array_new(),
                          .freed_names = set_new(),
                          .other_words = g_ptr_array_new(),
                          .ambiguous = set_new(),
                          .others = set_new(),
                          .former_projects = set_new(),
                          .named_projects = set_new(),
                          .changed_texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          .kept_texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          .series_uids = set_new(),
                          .unique_attributes = g_ptr_array_new(),
                          .copies = g_array_new(FALSE, FALSE, sizeof(struct copy)),
                          .texts = g_string_chunk_new(4 * KIB) };
    survey->name = keep(survey, name);
    for (size_t kind = 0; kind < NAME_KINDS; kind++) {
        survey->own[kind] = set_new();
        survey->shared[kind] = set_new();
        search.of_others[kind] = set_new();
    }
    find_names(store, survey);
    find_other_words(store, survey);
    search_records(&search);
    choose_copies(&search);
    survey->commands = sql_number(store, "SELECT count(*) FROM commands WHERE owner = $1", name);
    sql_t *rows = sql_start(
        store, "SELECT DISTINCT name FROM user_attributes WHERE " IS_UNIQUE_ATTRIBUTE " ORDER BY name", name);
    while (sql_row(store, rows))
        add_once(survey, survey->unique_attributes, sql_lent_text(rows, 0));
    for (size_t kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(search.of_others[kind]);
    return survey;
}

void survey_free(survey_t *survey)
{
    if (!survey)
        return;
    for (size_t kind = 0; kind < NAME_KINDS; kind++) {
        g_hash_table_unref(survey->own[kind]);
        g_hash_table_unref(survey->shared[kind]);
    }
    g_ptr_array_unref(survey->names);
    g_hash_table_unref(survey->freed_names);
    g_ptr_array_unref(survey->other_words);
    g_hash_table_unref(survey->ambiguous);
    g_hash_table_unref(survey->others);
    g_hash_table_unref(survey->former_projects);
    g_hash_table_unref(survey->named_projects);
    g_hash_table_unref(survey->changed_texts);
    g_hash_table_unref(survey->kept_texts);
    g_hash_table_unref(survey->series_uids);
    g_ptr_array_unref(survey->unique_attributes);
    g_array_unref(survey->copies);
    g_string_chunk_free(survey->texts);
    g_free(survey);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

GList *survey_sorted(GHashTable *set)
{
    return g_list_sort(g_hash_table_get_keys(set), compare_texts);
}
