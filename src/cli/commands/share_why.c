/* `share why` gives people its sentences as paragraphs, and programs the table. */
#include "base/text.h"
#include "cli/plain_call.h"
#include "features/share/operations.h"

#include <stdio.h>

static bool starts_paragraph(const char *previous_topic, const char *topic)
{
    bool was_about_queue = g_str_equal(previous_topic, "place") || g_str_equal(previous_topic, "ahead");

    return g_str_equal(topic, "standing") || (g_str_equal(topic, "place") && !was_about_queue);
}

static bool run(struct invocation *call, GError **error)
{
    enum { TOPIC, TEXT };
    g_autoptr(table_t) table = table_new();
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_for_people;

    if (!output_check(call, &is_for_people, error) ||
        !call_ask(call, "share-why", USUAL_TIMEOUT_MS, table, error))
        return false;
    if (!is_for_people)
        return plain_show(call, table, NULL, error);
    for (size_t i = 0; i < table_rows(table); i++) {
        const struct value *row = table_row(table, i);
        if (i > 0 && starts_paragraph(table_row(table, i - 1)[TOPIC].text, row[TOPIC].text))
            g_string_append_c(text, '\n');
        if (g_str_equal(row[TOPIC].text, "ahead"))
            g_string_append(text, "  ");
        text_append_printable(text, row[TEXT].text, NULL);
        g_string_append_c(text, '\n');
    }
    fputs(text->str, stdout);
    output_say_notes(table);
    return true;
}

const struct command share_why_command = {
    .name = "share why",
    .operation = &share_why_operation,
    .options = { output_options },
    .run = run,
};
