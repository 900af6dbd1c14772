/* `share`, `share why` and `share simulate`. */
#include "features/share/share.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/plain_call.h"
#include "cli/simulation_page.h"

#include <stdio.h>

static const struct parameter at_options[] = {
    { "at", "TIME", "as it stood then (default: now)" },
    { 0 },
};

static const struct parameter simulate_options[] = {
    { "file", "PATH", "replay this log or folder instead of the store; may be repeated", 'f',
      .is_repeatable = true },
    { "since", "TIME", "replay the jobs submitted from then" },
    { "until", "TIME", "and before then" },
    { "load", "FACTOR", "let them arrive this many times as fast, such as 1.5" },
    { "policy", "LIST", "only these of first-come, fair-tree and corehour" },
    { "html", "FILE", "also write one self-contained page with charts" },
    { 0 },
};

static bool prepare_output(struct invocation *call, bool *is_for_people, GError **error)
{
    if (!plain_check_output(call, is_for_people, error))
        return false;
    if (*is_for_people)
        params_set(call->options, "for-people", "true");
    return true;
}

static bool run_table(struct invocation *call, GError **error)
{
    g_autoptr(table_t) table = table_new();
    bool is_for_people;

    return prepare_output(call, &is_for_people, error) && call_ask(call, "share", PATIENT, table, error) &&
           plain_show(call, table,
                      is_for_people ? "name,share,usage,owed,entitled,target,running,waiting" : NULL, error);
}

static bool starts_paragraph(const char *previous_topic, const char *topic)
{
    bool was_about_queue = g_str_equal(previous_topic, "place") || g_str_equal(previous_topic, "ahead");

    return g_str_equal(topic, "standing") || (g_str_equal(topic, "place") && !was_about_queue);
}

static bool run_why(struct invocation *call, GError **error)
{
    enum { TOPIC, TEXT };
    g_autoptr(table_t) table = table_new();
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_for_people;

    if (!prepare_output(call, &is_for_people, error) || !call_ask(call, "share-why", PATIENT, table, error))
        return false;
    if (!is_for_people)
        return plain_show(call, table, NULL, error);
    for (size_t i = 0; i < table_rows(table); i++) {
        const struct value *row = table_row(table, i);
        g_string_append(text, i > 0 && starts_paragraph(table_row(table, i - 1)[TOPIC].text, row[TOPIC].text)
                                  ? "\n"
                                  : "");
        g_string_append(text, g_str_equal(row[TOPIC].text, "ahead") ? "  " : "");
        text_append_printable(text, row[TEXT].text, NULL);
        g_string_append_c(text, '\n');
    }
    fputs(text->str, stdout);
    output_say_notes(table);
    return true;
}

/* A scenario needs neither the site's store nor its server. */
static bool play_scenario(struct invocation *call, table_t *table, GError **error)
{
    if (call->operands[1])
        return fail(error, ERROR_USAGE, "name one scenario; to replay logs, put --file before them");
    for (const struct parameter *option = log_options; option->name; option++)
        if (params_has(call->options, option->name))
            return fail(error, ERROR_USAGE, "--%s is for reading a log with --file", option->name);
    g_autoptr(store_t) store = plain_read_files(call, error) ? store_open_scratch(error) : NULL;
    if (store && call_operation(call, store, "share-simulate", NULL, table, error))
        return true;
    if (store && error_is(*error, ERROR_INPUT))
        g_prefix_error(error, "%s: ", call->operands[0]);
    return false;
}

static bool run_simulate(struct invocation *call, GError **error)
{
    const char *page = params_get(call->options, "html");
    g_autoptr(table_t) table = table_new();
    bool is_for_people;

    if (!prepare_output(call, &is_for_people, error))
        return false;
    if (page)
        params_set(call->options, "history", "true");
    if (call->operands[0] && !params_has(call->options, "file")
            ? !play_scenario(call, table, error)
            : !call_store_or_logs(call, "share-simulate", table, error))
        return false;
    if (call->status == STATUS_FAILED)
        return true;
    g_autofree char *html = page ? simulation_page(table) : NULL;
    if (page && !output_write_page(html, page, error))
        return false;
    table->has_sections = true;
    return g_strcmp0(page, "-") == 0 ||
           plain_show(call, table,
                      is_for_people ? SIMULATION_FIELDS : SIMULATION_FIELDS ",parent,capacity,days", error);
}

const struct command share_command = {
    "share",
    NULL,
    "Show each project's and user's share, usage and target",
    "  corehour share\n"
    "  corehour share --at 2025-06-01 --half-life 14d\n"
    "  corehour share why 1234          why a job waits\n"
    "  corehour share apply --dry-run   the order for the scheduler\n"
    "  corehour share simulate          the policies compared on your history\n",
    { share_parameters, at_options, field_options, output_options },
    run_table,
};

const struct command share_why_command = {
    "share why",
    "[JOB|USER|PROJECT]",
    "Say why a job, a user or a project waits",
    "  corehour share why 1234\n"
    "  corehour share why physics\n",
    { share_parameters, at_options, output_options },
    run_why,
    { "subject" },
};

const struct command share_simulate_command = {
    "share simulate",
    "[SCENARIO]",
    "Compare first-come, Fair Tree and corehour's rule on real or made-up jobs",
    "  corehour share simulate --since 90d --half-life 14d --html comparison.html\n"
    "  corehour share simulate --file trace.swf --by group\n"
    "  corehour share simulate examples/scenarios/2-2-4-after-90-days-alone.ini\n",
    { simulate_options, share_parameters, log_options, field_options, output_options },
    run_simulate,
};
