/* Takes the spool's batches to the server, each node at its own moment. */
#pragma once

#include "agent/settings.h"
#include "agent/spool.h"
#include "client/endpoint.h"

struct sender {
    const struct agent_settings *settings;
    struct endpoint remote;
    spool_t *spool;
    struct problems *problems;
    /* Waits until that time of the monotonic clock. Returns false if the agent is to stop. */
    bool (*pause)(int64_t until_us);
    int64_t slot;    /* its turn among all agents, as the server says; UNKNOWN until then */
    int64_t send_us; /* how long sending a batch takes, on average */
    bool is_failing;
};

/* Returns how long after the start of a round this node sends. */
int64_t sender_stagger_us(const struct sender *sender);

/* Learns this node's slot from the server's answer, which must have a row, and how long sending takes. */
void sender_learn_slot(struct sender *sender, const table_t *receipts, int64_t took_us);

/* Sends until the spool is empty, the retries are used up or the time has come. It always tries once. */
void sender_deliver(struct sender *sender, int64_t retries, int64_t until_us);
