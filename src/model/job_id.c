#include "model/job_id.h"

#include "base/hostlist.h"

#include <string.h>

#define LONGEST_WORD 255

/* Reads 3, or 4-9:2,11 with an optional %2, which limits how many of the tasks run at once. */
static bool scan_tasks(const char **cursor, struct job_id *id)
{
    const char *start = *cursor;
    const char *end = start + strspn(start, G_CSET_DIGITS ",-:");
    int64_t at_once;

    if (!scan_count(cursor, &id->task))
        return false;
    if (scan_char(&end, '%') && !scan_count(&end, &at_once))
        return false;
    if (*cursor == end) {
        id->form = ID_ARRAY;
        return true;
    }
    id->form = ID_RANGE;
    id->range = start;
    *cursor = end;
    return is_known(ranges_count(start));
}

/* A PBS server's name may have a port, as in server:15001. */
static bool is_server_name(const char *text)
{
    g_autofree char *without_colons = g_strdelimit(g_strdup(text), ":", '.');

    return is_plain_word(without_colons);
}

/* Reads the rest of 12[], 12[3] or 12[4-9], with or without a server's name. */
static bool parse_after_bracket(const char *text, struct job_id *id)
{
    if (*text != ']' && !scan_tasks(&text, id))
        return false;
    if (!scan_char(&text, ']'))
        return false;
    return !*text || (*text == '.' && is_server_name(text + 1));
}

static bool parse_after_dot(const char *text, enum job_id_dot dot, struct job_id *id)
{
    if (dot == DOT_IS_STEP || is_known(id->task)) {
        id->step = text;
        return is_plain_word(text);
    }
    bool has_only_numbers = !text[strspn(text, G_CSET_DIGITS ",-:")];
    return has_only_numbers ? scan_tasks(&text, id) : is_server_name(text);
}

bool job_id_parse(const char *text, enum job_id_dot dot, struct job_id *id)
{
    *id = (struct job_id){ .task = UNKNOWN, .form = ID_PLAIN };
    if (!text || !scan_count(&text, &id->job))
        return false;
    if (scan_char(&text, '['))
        return parse_after_bracket(text, id);
    if (g_str_has_prefix(text, "_[")) {
        text += strlen("_[");
        return scan_tasks(&text, id) && strcmp(text, "]") == 0;
    }
    if (*text == '_' || *text == '+') {
        id->form = *text == '_' ? ID_ARRAY : ID_COMPONENT;
        text++;
        if (!scan_count(&text, &id->task))
            return false;
    }
    if (scan_char(&text, '.'))
        return parse_after_dot(text, dot, id);
    return !*text;
}

bool job_id_names(const struct job_id *id, int64_t job, int64_t task, int64_t raw_id)
{
    if (!is_known(id->task))
        return id->job == job || id->job == raw_id;
    if (id->job != job)
        return false;
    return id->range ? ranges_contain(id->range, task) : id->task == task;
}

int job_id_compare_jobs(const void *first, const void *second)
{
    const struct job_id *a = first, *b = second;

    return compare_integers(a->job, b->job);
}

void job_id_append(GString *out, const struct job_id *id, char task_mark)
{
    append_integer(out, id->job, 1);
    if (!id->range && !is_known(id->task))
        return;

    if (id->form == ID_COMPONENT)
        task_mark = '+';
    bool has_brackets = task_mark == '[' || (task_mark == '_' && id->range);
    if (task_mark != '[')
        g_string_append_c(out, task_mark);
    if (has_brackets)
        g_string_append_c(out, '[');
    if (id->range)
        g_string_append_len(out, id->range, (gssize)strcspn(id->range, "]"));
    else
        append_integer(out, id->task, 1);
    if (has_brackets)
        g_string_append_c(out, ']');
}

char *job_id_text(const struct job_id *id, char task_mark)
{
    GString *text = g_string_new(NULL);

    job_id_append(text, id, task_mark);
    return g_string_free(text, FALSE);
}

bool is_plain_word(const char *text)
{
    if (!text || !g_ascii_isalnum(*text))
        return false;
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-+@[]");
    return !text[length] && length <= LONGEST_WORD;
}
