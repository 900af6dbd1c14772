#include "features/import/archive.h"

#include "base/error.h"
#include "codec/proc_pack.h"
#include "codec/wire_batch.h"

#define TITLE "corehour archive "
#define ARCHIVE_FORMAT "1"

GString *archive_part(const batch_t *batch, bool is_first, GError **error)
{
    g_autofree char *wire_batch = wire_batch_pack(batch);
    g_autoptr(batch_t) trial =
        strlen(wire_batch) < MAX_LINE_LENGTH ? wire_batch_unpack(wire_batch, NULL) : NULL;

    if (!trial) {
        g_set_error_literal(error, COREHOUR_ERROR, ERROR_FAILED,
                            "some records could not be read back from an archive, so they stay in the store");
        return NULL;
    }
    g_autofree char *lines = g_strconcat(is_first ? TITLE ARCHIVE_FORMAT "\n" : "", wire_batch, "\n", NULL);
    GString *part = g_string_new(NULL);
    append_compressed(part, lines, strlen(lines));
    return part;
}

bool archive_recognises(input_t *input)
{
    g_autoptr(GString) head = input_head(input);

    return g_str_has_prefix(head->str, TITLE);
}

batch_t *archive_next(input_t *input, GError **error)
{
    const char *line = input_line(input);

    /* Archives that were joined with cat repeat the title. */
    while (line && g_str_equal(line, TITLE ARCHIVE_FORMAT))
        line = input_line(input);
    if (!line) {
        input_check(input, error);
        return NULL;
    }
    if (g_str_has_prefix(line, TITLE)) {
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT, "line %zu: this archive is from a newer corehour",
                    input_line_number(input));
        return NULL;
    }
    batch_t *batch = input_ended_mid_line(input) ? NULL : wire_batch_unpack(line, NULL);
    if (!batch)
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT, "line %zu of this archive is damaged",
                    input_line_number(input));
    return batch;
}
