/* Takes the spool's batches to the server, each node at its own moment. */
#pragma once

#include "agent/settings.h"
#include "agent/spool.h"
#include "client/remote.h"

struct sender {
    const struct agent_settings *settings;
    struct remote remote;
    spool_t *spool;
    struct problems *problems;
    /* Waits until that time of the monotonic clock. False if the agent is to stop. */
    bool (*pause)(int64_t until_us);
    int64_t place;   /* among all agents, as the server says; UNKNOWN before it has */
    int64_t send_us; /* how long sending a batch takes, on average */
    bool is_failing;
};

/* How long after a round's start this node sends. */
int64_t sender_stagger_us(const struct sender *sender);

/* From the server's answer, which has a row at least. */
void sender_learn_slot(struct sender *sender, const table_t *receipts, int64_t took_us);

/* Sends until the spool is empty, the tries are used up or the time is; but once in any case. */
void sender_deliver(struct sender *sender, int64_t retries, int64_t until_us);
