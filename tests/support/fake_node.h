/* A directory tree that stands for /proc and /sys. Each process starts as many ticks after boot as its pid.
 */
#pragma once

#include "base/quantity.h"

#define V2_MOUNT "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define SCOPE "/system.slice/slurmstepd.scope"
#define OWNER 1000 /* the real uid of a process, until it is set */

extern char *root;

/* A new tree, 1,000 seconds after boot. */
void begin(const char *mounts);
void remove_tree(const char *path);
void pass_a_second(void);

/* The path is a format. */
void put(const char *text, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each holds 1 MiB. */
void add_process(int pid, const char *name, int parent, const char *cgroup, const char *environment);
void set_stat(int pid, const char *name, int parent, int ticks, int children_ticks);
void set_owner(int pid, int uid);
void end_process(int pid);

void set_v2(const char *cgroup, int64_t cpu_ms, int64_t anonymous_mib);
void add_amd_card(int card, int minor, int kfd_node, const char *id, const char *busy);
