/* What runs weigh in fair share, and the faded usage of those that ended a while ago. */
#pragma once

#include "features/share/rule.h"
#include "model/capacity.h"
#include "store/runs.h"

/* What the cluster's jobs have cost, which prices its capacity even where rates differ by partition. */
struct mix {
    double core_hours, core_price, gpu_hours, gpu_price;
};

/* Today's rates weigh past usage too, so that a new rate scales everything alike. */
struct scales {
    const GArray *rates;
    struct share_rule rule;
    int64_t at;
};

/* In credits an hour. It adds so many hours of the run to the mix. */
double weigh(const struct scales *scales, const struct run *run, double hours, struct mix *mix);

/* What is left now of the credits that the run used in that span, were it running throughout. */
double weigh_span(const struct scales *scales, const struct run *run, struct span span, struct mix *mix);

/* The same of all that it has used. It counts in `unsized` if its cores are not known. */
double weigh_usage(const struct scales *scales, const struct run *run, struct mix *mix, int64_t *unsized);

/* What one of the cluster's cores weighs, with its part of the GPUs; 0 if the mix is free. */
double weight_of_core(const struct mix *mix, const struct capacity *capacity);

struct old_usage {
    int64_t until; /* it is of the runs that ended before this */
    struct mix mix;
    int64_t unsized;
    GArray *by_profile; /* double */
};

/* A long history is remembered for up to an hour, so that a server need not read it for each question. */
struct old_usage old_usage_read(store_t *store, const struct scales *scales, const bool *wanted);
