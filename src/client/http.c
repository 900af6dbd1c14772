#include "client/http.h"

#include <dlfcn.h>
#include <string.h>

#define CONNECT_MS 10000

/* From curl.h, where they never change. */
enum {
    OPTION_WRITE_DATA = 10001,
    OPTION_URL = 10002,
    OPTION_ERROR_BUFFER = 10010,
    OPTION_WRITE_FUNCTION = 20011,
    OPTION_POST_FIELDS = 10015,
    OPTION_HEADERS = 10023,
    OPTION_CA_FILE = 10065,
    OPTION_NO_SIGNAL = 99,
    OPTION_TIMEOUT_MS = 155,
    OPTION_CONNECT_TIMEOUT_MS = 156,
    OPTION_NO_PROXY = 10177,
    INFO_STATUS = 0x200002,
    ERROR_BYTES = 256,
};

static struct library {
    void *(*open)(void);
    void (*close)(void *handle);
    int (*set)(void *handle, int option, ...);
    int (*get)(void *handle, int info, ...);
    int (*perform)(void *handle);
    void *(*append)(void *list, const char *text);
    void (*free_list)(void *list);
} curl;

static void *load(G_GNUC_UNUSED void *data)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);

    if (library)
        curl = (struct library){ dlsym(library, "curl_easy_init"),     dlsym(library, "curl_easy_cleanup"),
                                 dlsym(library, "curl_easy_setopt"),   dlsym(library, "curl_easy_getinfo"),
                                 dlsym(library, "curl_easy_perform"),  dlsym(library, "curl_slist_append"),
                                 dlsym(library, "curl_slist_free_all") };
    return library;
}

static size_t take_bytes(const char *bytes, size_t size, size_t count, void *body)
{
    g_string_append_len(body, bytes, (gssize)(size * count));
    return size * count;
}

static void set_options(void *handle, const struct http_post *post)
{
    const char *authorities = g_getenv("CURL_CA_BUNDLE");

    curl.set(handle, OPTION_URL, post->url);
    curl.set(handle, OPTION_POST_FIELDS, post->form);
    curl.set(handle, OPTION_WRITE_FUNCTION, take_bytes);
    curl.set(handle, OPTION_NO_SIGNAL, 1L);
    curl.set(handle, OPTION_TIMEOUT_MS, (long)MAX(post->timeout_ms, 1));
    curl.set(handle, OPTION_CONNECT_TIMEOUT_MS, (long)CONNECT_MS);
    if (authorities && *authorities)
        curl.set(handle, OPTION_CA_FILE, authorities);
    /* The proxy of http_proxy would be another host, and would see the token. */
    if (g_str_has_prefix(post->url, "http:"))
        curl.set(handle, OPTION_NO_PROXY, "*");
}

bool http_post(const struct http_post *post, int64_t *status, GString *body, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    static _Thread_local void *kept;
    void *handle = kept ? g_steal_pointer(&kept) : g_once(&once, load, NULL) ? curl.open() : NULL;
    g_autofree char *authorization = g_strconcat("Authorization: ", post->authorization, NULL);
    g_autofree char *accept = g_strconcat("Accept: ", post->accept, NULL);
    char cause[ERROR_BYTES] = "";
    long code = 0;

    if (!handle)
        return fail(error, ERROR_FAILED, "libcurl is not installed");
    void *headers = curl.append(curl.append(curl.append(NULL, authorization), accept), "Expect:");
    set_options(handle, post);
    curl.set(handle, OPTION_HEADERS, headers);
    curl.set(handle, OPTION_WRITE_DATA, body);
    curl.set(handle, OPTION_ERROR_BUFFER, cause);
    bool is_answered = curl.perform(handle) == 0;
    curl.get(handle, INFO_STATUS, &code);
    curl.set(handle, OPTION_ERROR_BUFFER, NULL);
    if (post->recurs)
        kept = handle;
    else
        curl.close(handle);
    curl.free_list(headers);
    *status = code;
    return is_answered || fail(error, ERROR_FAILED, "%s", cause);
}
