#include "watch/recording.h"

#include "base/calendar.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define VERSION 1
#define HEADER_START "{\"corehour_recording\":"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

struct recording {
    char *path;
    int file;
};

static bool failed_on(const char *path, GError **error)
{
    return fail(error, ERROR_FAILED, "%s: %s", path, g_strerror(errno));
}

static bool read_header(FILE *file, const char *path, GError **error)
{
    char line[256] = "";
    const char *cursor = line + strlen(HEADER_START);
    int64_t version;

    if (!fgets(line, sizeof line, file) && ferror(file))
        return failed_on(path, error);
    if (!g_str_has_prefix(line, HEADER_START) || !scan_count(&cursor, &version))
        return fail(error, ERROR_FAILED, "%s is not a recording made by `corehour job --record`", path);
    if (version > VERSION)
        return fail(error, ERROR_FAILED, "%s was recorded by a later corehour; use that one to read it",
                    path);
    return true;
}

/*
 * Reads a line into `entry`, which is NULL if that is not JSON. Returns false at the end of the file. A last
 * line with no line end is still being written, and counts as the end.
 */
static bool read_entry(FILE *file, json_t **entry)
{
    g_autofree char *line = NULL;
    size_t room = 0;
    ssize_t length = getline(&line, &room, file);

    *entry = length > 0 ? json_loadb(line, length, 0, NULL) : NULL;
    return length > 0 && line[length - 1] == '\n';
}

static bool is_sound(const struct job *job)
{
    for (size_t i = 0; i < job->allocations->len; i++)
        if (!job_allocation(job, i)->node)
            return false;
    return job->id && job->state && job->scheduler && job->submit < LAST_TIME && job->start < LAST_TIME &&
           job->as_of_ms / 1000 < LAST_TIME;
}

static struct job *job_in(const json_t *entry)
{
    g_autoptr(job_t) job = shape_from_json(&job_shape, json_object_get(entry, "job"));

    return is_sound(job) ? g_steal_pointer(&job) : NULL;
}

static bool check_continues(const char *path, const struct job *job, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    g_autoptr(json_t) entry = NULL;

    if (!file)
        return failed_on(path, error);
    if (!read_header(file, path, error))
        return false;
    read_entry(file, &entry);
    g_autoptr(job_t) earlier = job_in(entry);
    if (earlier && (!g_str_equal(earlier->id, job->id) || !g_str_equal(earlier->scheduler, job->scheduler)))
        return fail(error, ERROR_FAILED, "%s is a recording of job %s; name another file for job %s", path,
                    earlier->id, job->id);
    return true;
}

static bool append(recording_t *recording, const char *text, GError **error)
{
    for (size_t left = strlen(text); left > 0;) {
        ssize_t written = write(recording->file, text, left);
        if (written < 0)
            return failed_on(recording->path, error);
        text += written;
        left -= written;
    }
    return true;
}

static bool start_writing(recording_t *recording, const struct job *job, GError **error)
{
    char last = '\n';

    if (recording->file < 0)
        return failed_on(recording->path, error);
    /* Some cluster file systems have no locks, which is no reason not to record. */
    if (flock(recording->file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, ERROR_FAILED, "%s is being recorded by another corehour", recording->path);
    off_t size = lseek(recording->file, 0, SEEK_END);
    if (size <= 0)
        return append(recording, HEADER_START G_STRINGIFY(VERSION) "}\n", error);
    if (!check_continues(recording->path, job, error))
        return false;
    /* A line that a crash cut short must not swallow the next one. */
    if (pread(recording->file, &last, 1, size - 1) == 1 && last == '\n')
        return true;
    return append(recording, "\n", error);
}

recording_t *recording_open(const char *path, const struct job *job, GError **error)
{
    g_autoptr(recording_t) recording = g_new(recording_t, 1);

    recording->path = g_strdup(path);
    recording->file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (!start_writing(recording, job, error) || !recording_add_job(recording, job, error))
        return NULL;
    return g_steal_pointer(&recording);
}

void recording_close(recording_t *recording)
{
    if (!recording)
        return;
    if (recording->file >= 0)
        close(recording->file);
    g_free(recording->path);
    g_free(recording);
}

static bool add_entry(recording_t *recording, const char *key, json_t *value, GError **error)
{
    g_autoptr(json_t) entry = json_pack("{so}", key, value);
    g_autofree char *text = json_dumps(entry, JSON_COMPACT);
    g_autofree char *line = g_strconcat(text, "\n", NULL);

    return append(recording, line, error);
}

bool recording_add_job(recording_t *recording, const struct job *job, GError **error)
{
    return add_entry(recording, "job", shape_to_json(&job_shape, job), error);
}

bool recording_add_frame(recording_t *recording, const struct frame *frame, GError **error)
{
    return add_entry(recording, "frame", shape_to_json(&frame_shape, frame), error);
}

/*
 * Adds an entry to the timeline, which the first job creates. Returns false if the entry is damaged. One of a
 * kind that a later release added is passed over.
 */
static bool replay(const json_t *entry, int64_t until, timeline_t **timeline)
{
    if (json_object_get(entry, "frame")) {
        struct frame *frame = shape_from_json(&frame_shape, json_object_get(entry, "frame"));
        int64_t instant = frame->time_ms / 1000;
        if (*timeline && instant < until)
            return timeline_add(*timeline, frame);
        frame_free(frame);
        return instant >= until && instant < LAST_TIME;
    }
    g_autoptr(job_t) job = job_in(entry);
    if (!job)
        return json_is_object(entry) && !json_object_get(entry, "job");
    if (job->as_of_ms / 1000 >= until)
        return true;
    if (*timeline)
        timeline_set_job(*timeline, g_steal_pointer(&job));
    else
        *timeline = timeline_new(g_steal_pointer(&job));
    (*timeline)->is_replay = true;
    (*timeline)->is_whole_replay = until >= LAST_TIME;
    return true;
}

timeline_t *recording_load(const char *path, int64_t until, struct recording_damage *damage, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    g_autoptr(timeline_t) timeline = NULL;

    if (!file) {
        failed_on(path, error);
        return NULL;
    }
    if (!read_header(file, path, error))
        return NULL;
    for (size_t line = 2;; line++) {
        g_autoptr(json_t) entry = NULL;
        if (!read_entry(file, &entry))
            break;
        if (replay(entry, until, &timeline))
            continue;
        if (damage->lines == 0)
            damage->first_line = line;
        damage->lines++;
    }
    if (ferror(file)) {
        failed_on(path, error);
        return NULL;
    }
    if (!timeline)
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "%s holds no job%s", path,
                    until < LAST_TIME ? " before that time" : "");
    return g_steal_pointer(&timeline);
}
