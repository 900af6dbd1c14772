#include "agent/problems.h"

/* Takes over the text. */
static void replace(struct problems *problems, enum topic topic, char *text, int64_t until_us)
{
    if (g_strcmp0(text, problems->texts[topic]) != 0)
        problems->log("%s", text);
    g_free(problems->texts[topic]);
    problems->texts[topic] = text;
    problems->until_us[topic] = until_us;
}

void problems_set(struct problems *problems, enum topic topic, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    replace(problems, topic, g_strdup_vprintf(format, arguments), INT64_MAX);
    va_end(arguments);
}

void problems_note(struct problems *problems, enum topic topic, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    replace(problems, topic, g_strdup_vprintf(format, arguments),
            g_get_monotonic_time() + HOUR * G_USEC_PER_SEC);
    va_end(arguments);
}

void problems_clear(struct problems *problems, enum topic topic)
{
    g_clear_pointer(&problems->texts[topic], g_free);
}

char *problems_text(struct problems *problems, size_t longest)
{
    GString *text = g_string_new(NULL);

    for (enum topic topic = 0; topic < TOPICS; topic++) {
        if (g_get_monotonic_time() > problems->until_us[topic])
            problems_clear(problems, topic);
        if (problems->texts[topic])
            g_string_append_printf(text, "%s%s", text->len ? "; " : "", problems->texts[topic]);
    }
    return g_string_free(g_string_truncate(text, longest), FALSE);
}
