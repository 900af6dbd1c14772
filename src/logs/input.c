#include "logs/input.h"

#include "base/error.h"
#include "base/text.h"

#include <archive.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#define BLOCK_SIZE ((size_t)(256 * KIB))

struct input {
    struct archive *archive;
    int file; /* -1 if it cannot be read at any offset */
    char *buffer;
    size_t capacity, next, filled; /* the unread bytes are from `next` up to `filled` */
    char *line;                    /* the last one given */
    char line_end;
    size_t line_number;
    bool is_drained;     /* no more will come into the buffer */
    bool repeats_line;   /* after input_unread() */
    bool lacks_line_end; /* of the last line given */
    bool is_mid_line;    /* for input_byte() */
    GError *failure;

    /*
     * zstd is unpacked here. libarchive's filter drops the last 128 KiB before a frame that is cut short, and
     * in an archive of `expire` those are whole frames whose records have left the store.
     */
    ZSTD_DStream *zstd; /* NULL for any other file */
    char *packed_buffer;
    ZSTD_inBuffer packed;
    bool is_mid_frame;
};

static struct archive *new_archive(void)
{
    struct archive *archive = archive_read_new();

    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    return archive;
}

static bool is_compressed(const input_t *input)
{
    return input->zstd || archive_filter_count(input->archive) > 1;
}

static void note_failure(input_t *input, const char *cause)
{
    g_set_error(&input->failure, COREHOUR_ERROR, ERROR_INPUT, "%s: %s",
                is_compressed(input) ? "the compressed file is damaged or cut short" : "cannot read it",
                cause ? cause : g_strerror(archive_errno(input->archive)));
    input->is_drained = true;
}

static bool begins_zstd_frame(const char *head, size_t length)
{
    uint32_t magic = 0;

    memcpy(&magic, head, MIN(length, sizeof magic));
    magic = GUINT32_FROM_LE(magic);
    /* pzstd puts a skippable one first. */
    return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/* Returns less than BLOCK_SIZE only at the end. If that has come too soon, it sets `cause` to a constant. */
static size_t read_zstd(input_t *input, char *out, const char **cause)
{
    ZSTD_outBuffer unpacked = { .dst = out, .size = BLOCK_SIZE };

    while (unpacked.pos < BLOCK_SIZE) {
        if (input->packed.pos == input->packed.size) {
            la_ssize_t count = archive_read_data(input->archive, input->packed_buffer, BLOCK_SIZE);
            input->packed = (ZSTD_inBuffer){ .src = input->packed_buffer, .size = (size_t)MAX(count, 0) };
            if (count < 0) {
                *cause = g_strerror(archive_errno(input->archive));
                break;
            }
        }
        size_t before = unpacked.pos;
        size_t status = ZSTD_decompressStream(input->zstd, &unpacked, &input->packed);
        if (ZSTD_isError(status)) {
            *cause = ZSTD_getErrorName(status);
            break;
        }
        if (input->packed.size == 0 && unpacked.pos == before) {
            *cause = input->is_mid_frame ? "its last frame has no end" : NULL;
            break;
        }
        input->is_mid_frame = status != 0;
    }
    return unpacked.pos;
}

static size_t read_block(input_t *input, char *out)
{
    const char *cause = NULL;
    la_ssize_t count = input->zstd ? (la_ssize_t)read_zstd(input, out, &cause)
                                   : archive_read_data(input->archive, out, BLOCK_SIZE);

    if (count < 0 || cause)
        note_failure(input, cause ? cause : archive_error_string(input->archive));
    return (size_t)MAX(count, 0);
}

/* Moves the unread bytes to the front and reads more after them. */
static bool refill(input_t *input)
{
    if (input->is_drained)
        return false;
    input->filled -= input->next;
    memmove(input->buffer, input->buffer + input->next, input->filled);
    input->next = 0;
    if (input->capacity - input->filled <= BLOCK_SIZE) {
        input->capacity *= 2;
        input->buffer = g_realloc(input->buffer, input->capacity);
    }
    size_t count = read_block(input, input->buffer + input->filled);
    if (count == 0)
        input->is_drained = true;
    input->filled += count;
    return count > 0;
}

/* Excel for the Mac ends lines with a carriage return alone, though its cells may hold line feeds. */
static char find_kind_of_line_end(const char *bytes, size_t length)
{
    bool has_only_returns = !memchr(bytes, '\n', length) && memchr(bytes, '\r', length);
    bool ends_with_return = length > 0 && length < BLOCK_SIZE && bytes[length - 1] == '\r' &&
                            !g_strstr_len(bytes, (gssize)length, "\r\n");

    return has_only_returns || ends_with_return ? '\r' : '\n';
}

static input_t *input_new(struct archive *archive, int status, GError **error)
{
    g_autoptr(input_t) input = g_new0(input_t, 1);
    struct archive_entry *entry;

    input->archive = archive;
    input->file = -1;
    input->capacity = 2 * BLOCK_SIZE;
    input->buffer = g_malloc(input->capacity);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(archive, &entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_EOF) {
        note_failure(input, archive_error_string(archive));
        input_check(input, error);
        return NULL;
    }
    input->is_drained = status == ARCHIVE_EOF;
    refill(input);
    if (begins_zstd_frame(input->buffer, input->filled)) {
        input->zstd = ZSTD_createDStream();
        input->packed_buffer = g_malloc(BLOCK_SIZE);
        memcpy(input->packed_buffer, input->buffer, input->filled);
        input->packed = (ZSTD_inBuffer){ .src = input->packed_buffer, .size = input->filled };
        input->is_mid_frame = true;
        input->filled = read_block(input, input->buffer);
    }
    input->line_end = find_kind_of_line_end(input->buffer, input->filled);
    return g_steal_pointer(&input);
}

input_t *input_from_descriptor(int descriptor, GError **error)
{
    struct archive *archive = new_archive();
    bool is_at_start = lseek(descriptor, 0, SEEK_CUR) == 0;
    input_t *input = input_new(archive, archive_read_open_fd(archive, descriptor, BLOCK_SIZE), error);

    if (input && is_at_start && !is_compressed(input))
        input->file = descriptor;
    return input;
}

input_t *input_from_memory(const void *bytes, size_t length, GError **error)
{
    struct archive *archive = new_archive();

    return input_new(archive, archive_read_open_memory(archive, bytes, length), error);
}

void input_free(input_t *input)
{
    if (!input)
        return;
    ZSTD_freeDStream(input->zstd);
    g_free(input->packed_buffer);
    archive_read_free(input->archive);
    g_clear_error(&input->failure);
    g_free(input->buffer);
    g_free(input);
}

static size_t mark_length(const char *bytes, size_t length)
{
    return length >= 3 && memcmp(bytes, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
}

GString *input_head(input_t *input)
{
    size_t mark = mark_length(input->buffer, input->filled);

    return g_string_new_len(input->buffer + mark, (gssize)(input->filled - mark));
}

/* Returns the length of the next line, or of the rest if no line end comes. */
static size_t find_line_end(input_t *input)
{
    size_t searched = 0;

    do {
        const char *start = input->buffer + input->next;
        const char *end = memchr(start + searched, input->line_end, input->filled - input->next - searched);
        if (end)
            return (size_t)(end - start);
        searched = input->filled - input->next;
    } while (searched <= MAX_LINE_LENGTH && refill(input));
    return searched;
}

char *input_line(input_t *input)
{
    if (input->repeats_line) {
        input->repeats_line = false;
        input->line_number++;
        return input->line;
    }
    size_t length = find_line_end(input);
    if (length > MAX_LINE_LENGTH && !input->failure) {
        g_set_error(&input->failure, COREHOUR_ERROR, ERROR_INPUT,
                    "line %zu is longer than the limit of %d MiB", input->line_number + 1,
                    (int)(MAX_LINE_LENGTH / MIB));
        input->is_drained = true;
    }
    bool is_last = input->next + length == input->filled;
    if (length > MAX_LINE_LENGTH || (is_last && (length == 0 || input->failure)))
        return NULL;

    char *line = input->buffer + input->next;
    input->next += is_last ? length : length + 1;
    input->lacks_line_end = is_last;
    input->line_number++;
    for (char *zero = memchr(line, 0, length); zero; zero = memchr(zero, 0, (size_t)(line + length - zero)))
        *zero = ZERO_BYTE_MARK;
    while (length > 0 && line[length - 1] == '\r')
        length--;
    line[length] = '\0';
    /* Files that were joined with cat have a mark in the middle. */
    input->line = line + mark_length(line, length);
    return input->line;
}

char input_line_end(const input_t *input)
{
    return input->line_end;
}

void input_unread(input_t *input)
{
    input->repeats_line = true;
    input->line_number--;
}

size_t input_line_number(const input_t *input)
{
    return input->line_number;
}

bool input_ended_mid_line(const input_t *input)
{
    return input->lacks_line_end && !input->repeats_line;
}

int input_byte(input_t *input)
{
    if (input->next == input->filled && !refill(input))
        return -1;
    unsigned char byte = input->buffer[input->next++];
    if (!input->is_mid_line)
        input->line_number++;
    input->is_mid_line = byte != (unsigned char)input->line_end;
    return input->is_mid_line ? byte : '\n';
}

size_t input_records(input_t *input, size_t size, const char **bytes, size_t *rest)
{
    while (input->filled - input->next < size && refill(input))
        continue;
    size_t count = (input->filled - input->next) / size;
    *bytes = input->buffer + input->next;
    input->next += count * size;
    *rest = input->filled - input->next;
    return count;
}

int input_plain_file(const input_t *input)
{
    return input->file;
}

int64_t input_position(const input_t *input)
{
    return archive_filter_bytes(input->archive, -1);
}

bool input_check(const input_t *input, GError **error)
{
    if (input->failure)
        g_propagate_error(error, g_error_copy(input->failure));
    return !input->failure;
}
