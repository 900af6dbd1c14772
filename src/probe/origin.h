/* Judges where a running process comes from: by its cgroup, its title, its ancestors and its environment. */
#pragma once

#include "probe/node_processes.h"

/* Its parent must have been judged. Also reads its owner, and says when to judge it again. */
void origin_judge(const struct node_processes *survey, struct resident *resident);

/* True if PAM moves logins into jobs. */
bool origin_adopts_logins(const char *root);
