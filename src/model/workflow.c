#include "model/workflow.h"

#include <stdbool.h>
#include <string.h>

#define SHORTEST_HASH 6
#define CROMWELL_ID_LENGTH 8
#define UUID_SHAPE "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || (c & 0x80);
}

static bool begins_with_uuid(const char *text)
{
    for (const char *shape = UUID_SHAPE; *shape; shape++, text++)
        if (*shape == 'x' ? !g_ascii_isxdigit(*text) : *text != '-')
            return false;
    return true;
}

/* Words such as "decade" are hexadecimal too, so a short hash must have a digit. */
static bool is_hash(const char *word, size_t length)
{
    size_t digits = 0, hex_digits = 0, turns = 0;

    for (size_t i = 0; i < length; i++) {
        digits += g_ascii_isdigit(word[i]) ? 1 : 0;
        hex_digits += g_ascii_isxdigit(word[i]) ? 1 : 0;
        turns += i > 0 && g_ascii_isdigit(word[i]) != g_ascii_isdigit(word[i - 1]) ? 1 : 0;
    }
    if (hex_digits == length)
        return length >= (digits > 0 ? SHORTEST_HASH : SHORTEST_HASH + 1);
    /* mktemp's names have any letters, and turn between those and digits more often than a word does. */
    return length >= SHORTEST_HASH && turns >= 4;
}

/* A single digit before a letter is part of the word, as in h2o, 3d and bam2fastq. */
static void append_without_numbers(GString *out, const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const bool is_lone_digit =
            i + 1 < length && !g_ascii_isdigit(word[i + 1]) && (i == 0 || !g_ascii_isdigit(word[i - 1]));
        if (!g_ascii_isdigit(word[i]) || is_lone_digit)
            g_string_append_c(out, word[i]);
    }
}

/* A word that is dropped takes the marks before it along, and the name's first word those after it. */
static void append_plain_name(GString *out, const char *name)
{
    for (const char *marks = name; *marks;) {
        const char *word = marks, *end;
        while (*word && !is_word_byte(*word))
            word++;
        for (end = word; is_word_byte(*end);)
            end++;
        const size_t before = out->len;
        if (before > 0 || marks == name)
            g_string_append_len(out, marks, word - marks);
        const size_t with_marks = out->len;
        if (begins_with_uuid(word))
            end = word + strlen(UUID_SHAPE);
        else if (!is_hash(word, (size_t)(end - word)))
            append_without_numbers(out, word, (size_t)(end - word));
        if (out->len == with_marks && end > word) {
            g_string_truncate(out, before);
            if (end[0] && word > marks && strchr("([", word[-1]) && strchr(")]", end[0]))
                end++;
        }
        marks = end;
    }
}

/* Returns the length of snakejob.RULE in snakejob.RULE.17.sh, or 0 for a name of another form. */
static size_t snakemake_length(const char *name)
{
    if (g_str_has_prefix(name, "snakejob."))
        return strlen("snakejob.") + strcspn(name + strlen("snakejob."), ".");
    return g_str_has_prefix(name, "smk-") ? strlen("smk-") + strcspn(name + strlen("smk-"), "-") : 0;
}

/* The tag is in brackets, which Nextflow leaves out for PBS. A number there is then all that can be told. */
static size_t nextflow_length(const char *name)
{
    if (!g_str_has_prefix(name, "nf-"))
        return 0;
    size_t length = strcspn(name, "(");
    if (!name[length]) {
        size_t number = length;
        while (g_ascii_isdigit(name[number - 1]))
            number--;
        length = name[number - 1] == '_' ? number : length;
    }
    while (name[length - 1] == '_' || name[length - 1] == ' ')
        length--;
    return length;
}

/* Returns _CALL of cromwell_ID_CALL, or NULL for a name of another form. */
static const char *cromwell_call(const char *name)
{
    if (!g_str_has_prefix(name, "cromwell_"))
        return NULL;
    const char *id = name + strlen("cromwell_");
    return strspn(id, "0123456789abcdef") == CROMWELL_ID_LENGTH && id[CROMWELL_ID_LENGTH] == '_'
               ? id + CROMWELL_ID_LENGTH
               : NULL;
}

const char *workflow_of_name(const char *name, GString *buffer)
{
    if (!name || !*name)
        return NULL;
    const size_t step_length = MAX(snakemake_length(name), nextflow_length(name));
    const char *call = cromwell_call(name);

    g_string_truncate(buffer, 0);
    if (step_length > 0)
        g_string_append_len(buffer, name, (gssize)step_length);
    else if (call)
        g_string_append(g_string_append(buffer, "cromwell"), call);
    else
        append_plain_name(buffer, name);
    if (buffer->len == 0)
        g_string_assign(buffer, GENERATED_NAME_LABEL);
    return buffer->str;
}
