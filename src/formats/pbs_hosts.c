#include "formats/pbs_hosts.h"

#include <string.h>

/* "0", "0-27", "0,2,4-5" or "0*13" */
static int64_t scan_slots(const char **cursor)
{
    int64_t slots = 0, first, last;

    do {
        if (!scan_count(cursor, &first))
            return UNKNOWN;
        last = first;
        if (scan_char(cursor, '-') && (!scan_count(cursor, &last) || last < first))
            return UNKNOWN;
        slots = quantity_plus(slots, last - first + 1);
    } while (scan_char(cursor, ','));
    return scan_char(cursor, '*') && !scan_count(cursor, &slots) ? UNKNOWN : slots;
}

int64_t pbs_count_slots(const char *exec_host, struct host_names *names)
{
    int64_t total = 0;

    do {
        size_t length = strcspn(exec_host, "/+");
        if (names)
            host_names_add(names, exec_host, length);
        exec_host += length;
        int64_t slots = scan_char(&exec_host, '/') ? scan_slots(&exec_host) : 1;
        if (length == 0 || !is_known(slots))
            return UNKNOWN;
        total = quantity_plus(total, slots);
    } while (scan_char(&exec_host, '+'));
    return *exec_host ? UNKNOWN : total;
}

int64_t pbs_sum_vnodes(const char *exec_vnode, const char *resource)
{
    int64_t total = UNKNOWN, amount;
    size_t length = strlen(resource);

    for (const char *colon = strchr(exec_vnode, ':'); colon; colon = strchr(colon + 1, ':')) {
        if (strncmp(colon + 1, resource, length) != 0 || colon[length + 1] != '=')
            continue;
        const char *value = colon + length + 2;
        if (scan_size(&value, 1, &amount))
            total = quantity_plus(total, amount);
    }
    return total;
}

int64_t pbs_count_asked_gpus(const char *nodes)
{
    int64_t total = 0;

    do {
        const char *end = strchrnul(nodes, '+');
        const char *gpus = g_strstr_len(nodes, end - nodes, ":gpus=");
        int64_t count, each;
        if (!scan_count(&nodes, &count) || *nodes != ':')
            count = 1;
        gpus = gpus ? gpus + strlen(":gpus=") : "";
        if (scan_count(&gpus, &each))
            total = quantity_plus(total, quantity_times(count, each));
        nodes = end;
    } while (*nodes++);
    return total;
}
