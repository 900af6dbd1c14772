#include "logs/unzstd.h"

#include <archive.h>
#include <string.h>
#include <zstd.h>

struct unzstd {
    struct archive *source;
    ZSTD_DStream *decoder;
    ZSTD_inBuffer packed;
    bool is_mid_frame;
    size_t capacity;
    char buffer[];
};

static bool begins_frame(const char *head, size_t length)
{
    uint32_t magic = 0;

    memcpy(&magic, head, MIN(length, sizeof magic));
    magic = GUINT32_FROM_LE(magic);
    /* pzstd puts a skippable one first. */
    return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

unzstd_t *unzstd_new(struct archive *source, const char *head, size_t length)
{
    if (!begins_frame(head, length))
        return NULL;
    unzstd_t *stream = g_malloc(sizeof *stream + length);

    *stream = (unzstd_t){
        .source = source,
        .decoder = ZSTD_createDStream(),
        .packed = { .src = stream->buffer, .size = length },
        .is_mid_frame = true,
        .capacity = length,
    };
    memcpy(stream->buffer, head, length);
    return stream;
}

void unzstd_free(unzstd_t *stream)
{
    if (stream)
        ZSTD_freeDStream(stream->decoder);
    g_free(stream);
}

size_t unzstd_read(unzstd_t *stream, char *out, size_t room, const char **cause)
{
    ZSTD_outBuffer unpacked = { .dst = out, .size = room };

    while (unpacked.pos < room) {
        if (stream->packed.pos == stream->packed.size) {
            la_ssize_t count = archive_read_data(stream->source, stream->buffer, stream->capacity);
            stream->packed = (ZSTD_inBuffer){ .src = stream->buffer, .size = (size_t)MAX(count, 0) };
            if (count < 0) {
                *cause = g_strerror(archive_errno(stream->source));
                break;
            }
        }
        size_t before = unpacked.pos;
        size_t status = ZSTD_decompressStream(stream->decoder, &unpacked, &stream->packed);
        if (ZSTD_isError(status)) {
            *cause = ZSTD_getErrorName(status);
            break;
        }
        if (stream->packed.size == 0 && unpacked.pos == before) {
            *cause = stream->is_mid_frame ? "its last frame has no end" : NULL;
            break;
        }
        stream->is_mid_frame = status != 0;
    }
    return unpacked.pos;
}
