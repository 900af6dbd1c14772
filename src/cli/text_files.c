#include "cli/text_files.h"

#include "cli/say.h"
#include "logs/input.h"
#include "logs/text_lines.h"
#include "schedulers/slurm/conf.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_TEXT ((size_t)(5 * MIB))
#define DEEPEST_INCLUDE 16

static bool append_lines(int descriptor, GString *text, GError **error)
{
    g_autoptr(input_t) input = input_from_descriptor(descriptor, error);

    if (!input)
        return false;
    while (text->len <= LARGEST_TEXT) {
        const char *line = input_line(input);
        if (!line)
            break;
        g_string_append_printf(text, "%s\n", line);
    }
    if (strchr(text->str, ZERO_BYTE_MARK))
        return fail(error, ERROR_INPUT, "it is not UTF-8 text; save it as that");
    if (text->len > LARGEST_TEXT)
        return fail(error, ERROR_INPUT, "it is over the limit of 5 MiB");
    return input_check(input, error);
}

bool text_file_append(const char *path, GString *text, GError **error)
{
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return fail(error, ERROR_FAILED, "%s: %s", path, g_strerror(errno));
    bool is_read = append_lines(descriptor, text, error);
    close(descriptor);
    if (!is_read)
        g_prefix_error(error, "%s: ", path);
    return is_read;
}

struct including {
    GString *text;
    const char *main_path;
    char *cluster; /* the last ClusterName so far, which %c in a file's name stands for */
    int depth;
};

static bool append_with_includes(struct including *including, const char *path, GError **error);

static char *path_beside(const char *path, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(path);

    return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

static bool include(struct including *including, const char *from, const char *pattern, GError **error)
{
    g_auto(GStrv) pieces = g_strsplit(pattern, "%c", -1);

    if (strchr(pattern, '*')) {
        say("%s: \"Include %s\" was passed over, since Slurm takes no patterns there", from, pattern);
        return true;
    }
    if (pieces[1] && !including->cluster)
        return fail(error, ERROR_INPUT, "%s has %%c, but no ClusterName comes before it", pattern);
    if (including->depth == DEEPEST_INCLUDE)
        return fail(error, ERROR_INPUT, "the files include each other");
    g_autofree char *name = g_strjoinv(including->cluster, pieces);
    /* Slurm looks beside slurm.conf, and older releases beside the file that has the line. */
    g_autofree char *usual = path_beside(including->main_path, name);
    g_autofree char *older = path_beside(from, name);
    including->depth++;
    bool is_read = append_with_includes(including, access(usual, F_OK) == 0 ? usual : older, error);
    including->depth--;
    return is_read;
}

static bool append_with_includes(struct including *including, const char *path, GError **error)
{
    g_autoptr(GString) own = g_string_new(NULL);

    if (!text_file_append(path, own, error))
        return false;
    g_auto(text_lines_t) lines;
    text_lines_init(&lines, own->str);
    text_lines_mark(including->text, (struct text_place){ .file = path, .line = 1 });
    for (const char *line = text_lines_next(&lines); line; line = text_lines_next(&lines)) {
        g_autofree char *included = slurm_conf_include(line);
        g_autofree char *cluster = slurm_conf_value(line, "ClusterName");
        if (cluster) {
            g_free(including->cluster);
            including->cluster = g_ascii_strdown(cluster, -1);
        }
        if (!included) {
            g_string_append_printf(including->text, "%s\n", line);
            continue;
        }
        if (!include(including, path, included, error)) {
            if (including->depth == 0)
                text_place_blame((struct text_place){ .file = path, .line = lines.place.line }, error);
            return false;
        }
        text_lines_mark(including->text, (struct text_place){ .file = path, .line = lines.place.line + 1 });
    }
    if (including->text->len > LARGEST_TEXT)
        return fail(error, ERROR_INPUT, "the files are over the limit of 5 MiB");
    return true;
}

bool text_file_append_marked(const char *path, bool follows_includes, GString *text, GError **error)
{
    struct including including = { .text = text, .main_path = path };

    if (!follows_includes) {
        text_lines_mark(text, (struct text_place){ .file = path, .line = 1 });
        return text_file_append(path, text, error);
    }
    bool is_read = append_with_includes(&including, path, error);
    g_free(including.cluster);
    return is_read;
}
