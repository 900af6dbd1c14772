#include "probe/gpu_reader.h"

#include "base/error.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * A request is one byte. The answer is a packet for each device, and then a shorter packet with the text to
 * show if there were none.
 */
struct gpu_reader {
    pid_t child;
    int socket;
    GArray *devices; /* of the answer that is awaited; NULL if none is */
    bool has_crashed;
};

static void answer(int socket, const char *root, nvml_t *nvml, const char *why_none)
{
    g_autoptr(GArray) devices = g_array_new(FALSE, FALSE, sizeof(struct gpu_device));

    if (nvml)
        nvml_read(nvml, devices);
    amdgpu_read(root, devices);
    for (size_t i = 0; i < devices->len; i++)
        send(socket, &g_array_index(devices, struct gpu_device, i), sizeof(struct gpu_device), MSG_NOSIGNAL);
    send(socket, why_none, strlen(why_none) + 1, MSG_NOSIGNAL);
}

G_GNUC_NORETURN static void serve(int socket, const char *root)
{
    int nothing = open("/dev/null", O_RDWR);
    GError *error = NULL;
    char request;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* If this child hangs, it must not hold the probe's connection open. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nothing, stream);
    nvml_t *nvml = nvml_open(&error);
    const char *why_none = nvml ? "NVIDIA's driver shows no GPU"
                                : g_strconcat(error->message, ", and no AMD GPU is open to you", NULL);
    /* Some of NVML's figures take two readings, so the first is made now. */
    if (nvml)
        nvml_read(nvml, g_array_new(FALSE, FALSE, sizeof(struct gpu_device)));
    while (read(socket, &request, 1) == 1)
        answer(socket, root, nvml, why_none);
    _exit(0);
}

gpu_reader_t *gpu_reader_start(const char *root)
{
    gpu_reader_t *reader = g_new(gpu_reader_t, 1);
    int ends[2];

    *reader = (gpu_reader_t){ .child = -1, .socket = -1 };
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return reader;
    reader->child = fork();
    if (reader->child == 0) {
        close(ends[0]);
        serve(ends[1], root);
    }
    close(ends[1]);
    reader->socket = ends[0];
    return reader;
}

void gpu_reader_stop(gpu_reader_t *reader)
{
    if (!reader)
        return;
    if (reader->child > 0) {
        kill(reader->child, SIGKILL);
        for (int i = 0; i < 100 && waitpid(reader->child, NULL, WNOHANG) == 0; i++)
            g_usleep(1000);
    }
    if (reader->socket >= 0)
        close(reader->socket);
    if (reader->devices)
        g_array_unref(reader->devices);
    g_free(reader);
}

/* Gathers the awaited answer. `packet` is left holding its last packet. */
static bool await_answer(gpu_reader_t *reader, int timeout_ms, struct gpu_device *packet, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + timeout_ms * INT64_C(1000);
    struct pollfd ready = { .fd = reader->socket, .events = POLLIN };

    while (poll(&ready, 1, (int)MAX(0, (deadline_us - g_get_monotonic_time()) / 1000)) > 0) {
        ssize_t length = recv(reader->socket, packet, sizeof *packet, 0);
        reader->has_crashed = length <= 0;
        if (reader->has_crashed)
            return fail(error, ERROR_FAILED, "the GPU driver crashed the process that read it");
        if (length < (ssize_t)sizeof *packet)
            return true;
        g_array_append_val(reader->devices, *packet);
    }
    return fail(error, ERROR_FAILED, "the GPU driver does not answer");
}

GArray *gpu_reader_read(gpu_reader_t *reader, int timeout_ms, GError **error)
{
    struct gpu_device packet;

    /* A late answer is stale, but shows that the driver is worth asking again. */
    if (reader->devices) {
        if (!await_answer(reader, 0, &packet, error))
            return NULL;
        g_array_unref(reader->devices);
    }
    reader->devices = g_array_new(FALSE, FALSE, sizeof(struct gpu_device));
    send(reader->socket, "?", 1, MSG_NOSIGNAL);
    if (!await_answer(reader, timeout_ms, &packet, error))
        return NULL;
    if (reader->devices->len == 0) {
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "%s", (const char *)&packet);
        g_clear_pointer(&reader->devices, g_array_unref);
    }
    return g_steal_pointer(&reader->devices);
}

bool gpu_reader_is_waiting(const gpu_reader_t *reader)
{
    return reader->devices && !reader->has_crashed;
}
