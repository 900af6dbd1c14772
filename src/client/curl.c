#include "client/curl.h"

#include <curl/curl.h>
#include <dlfcn.h>

#define CONNECT_TIMEOUT_MS 10000L

static struct {
    __typeof__(&curl_easy_init) open;
    __typeof__(&curl_easy_cleanup) close;
    __typeof__(&curl_easy_setopt) set;
    __typeof__(&curl_easy_getinfo) get;
    __typeof__(&curl_easy_perform) perform;
    __typeof__(&curl_slist_append) append;
    __typeof__(&curl_slist_free_all) free_list;
} curl;

static void *load(G_GNUC_UNUSED void *data)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return NULL;
    curl.open = dlsym(library, "curl_easy_init");
    curl.close = dlsym(library, "curl_easy_cleanup");
    curl.set = dlsym(library, "curl_easy_setopt");
    curl.get = dlsym(library, "curl_easy_getinfo");
    curl.perform = dlsym(library, "curl_easy_perform");
    curl.append = dlsym(library, "curl_slist_append");
    curl.free_list = dlsym(library, "curl_slist_free_all");
    return library;
}

static size_t append_to_body(const char *bytes, size_t size, size_t count, void *body)
{
    g_string_append_len(body, bytes, (gssize)(size * count));
    return size * count;
}

static void set_options(CURL *handle, const struct http_post *post)
{
    const char *authorities = g_getenv("CURL_CA_BUNDLE");

    curl.set(handle, CURLOPT_URL, post->url);
    curl.set(handle, CURLOPT_POSTFIELDS, post->form);
    curl.set(handle, CURLOPT_WRITEFUNCTION, append_to_body);
    curl.set(handle, CURLOPT_NOSIGNAL, 1L);
    curl.set(handle, CURLOPT_TIMEOUT_MS, (long)MAX(post->timeout_ms, 1));
    curl.set(handle, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    if (authorities && *authorities)
        curl.set(handle, CURLOPT_CAINFO, authorities);
    /* The proxy of http_proxy would be another host, and would see the token. */
    if (g_str_has_prefix(post->url, "http:"))
        curl.set(handle, CURLOPT_NOPROXY, "*");
}

bool libcurl_post(const struct http_post *post, bool keeps_connection, struct http_reply *reply,
                  GError **error)
{
    static GOnce once = G_ONCE_INIT;
    static _Thread_local CURL *kept;
    CURL *handle = g_steal_pointer(&kept);
    g_autofree char *authorization = g_strconcat("Authorization: ", post->authorization, NULL);
    char cause[CURL_ERROR_SIZE] = "";
    long status = 0;

    if (!handle && g_once(&once, load, NULL))
        handle = curl.open();
    if (!handle)
        return fail(error, ERROR_FAILED, "libcurl is not installed");

    struct curl_slist *headers = curl.append(NULL, authorization);
    headers = curl.append(headers, "Accept: " WIRE_TABLE_TYPE);
    /* An empty Expect keeps libcurl from waiting for leave to send a large form. */
    headers = curl.append(headers, "Expect:");
    set_options(handle, post);
    curl.set(handle, CURLOPT_HTTPHEADER, headers);
    curl.set(handle, CURLOPT_WRITEDATA, reply->body);
    curl.set(handle, CURLOPT_ERRORBUFFER, cause);

    CURLcode result = curl.perform(handle);
    curl.get(handle, CURLINFO_RESPONSE_CODE, &status);
    reply->status = (int)status;
    curl.set(handle, CURLOPT_ERRORBUFFER, NULL);
    if (keeps_connection)
        kept = handle;
    else
        curl.close(handle);
    curl.free_list(headers);
    if (result != CURLE_OK)
        return fail(error, ERROR_FAILED, "%s", cause);
    return true;
}
