#include "schedulers/marks.h"

struct job_key job_key_parse(const char *text, char task_mark, const char **rest)
{
    struct job_key key = NO_JOB;

    if (text && scan_count(&text, &key.number)) {
        const char *task = text;
        if (scan_char(&task, task_mark) && scan_count(&task, &key.task)) {
            scan_char(&task, ']');
            text = task;
        }
    }
    if (rest)
        *rest = text;
    return key;
}
