/*
 * A job whose size changed while it ran is stored as several runs, its parts. All but the last have
 * STATE_RESIZING, and each later one has `first_start` and begins where the one before it ended. Slurm's
 * records are not like that: in sacct every part has the first start and the whole run time so far.
 */
#pragma once

#include "model/run.h"

/*
 * Makes `run` begin where `earlier`, a run with the same id, was resized, if that happened while `run`
 * lasted. Returns whether it did. With several earlier parts, call it for each in the order of their ends.
 */
bool resize_place_after(struct run *run, const struct run *earlier);

/*
 * Raises `earlier` to the size of `run`, a later phase of a PBS job that was stored first. That phase may
 * have taken its size from the record that began the earlier one, and a PBS job only shrinks. Call it before
 * resize_place_after().
 */
void resize_pass_size_back(struct run *earlier, const struct run *run);

/* Forgets the start of a record from Slurm's jobcomp log, which gives a resize as both start and end. */
void resize_forget_false_start(struct run *run);

/*
 * Store format 10 joined jobcomp's records of a resize and of the job's end into one run, which is right for
 * neither part. This turns such a run into one that is no job and matches no record. Returns true if it did.
 */
bool resize_empty_joined_run(struct run *run);

/*
 * Does the same to a stored part that rests on a resize which only a forgeable log gave, if `record`, a safe
 * one with the same id, shows that there was none at that moment. Returns whether it did.
 */
bool resize_empty_forged_part(struct run *part, const struct run *record);

/* Returns true if sacct's record starts before it was submitted, as the later parts of a resized job do. */
bool resize_shows_later_part(const struct run *record);

/* Gives STATE_RESIZING to a run with no state, if `record` is the part after it. Returns true if it did. */
bool resize_learn_state(struct run *run, const struct run *record);

/* Lets a first part with no start begin when it was free to, if that can be wrong by only a few minutes. */
void resize_guess_start(struct run *run);

/* Returns true if a first part's start is missing, or is only the guess of resize_guess_start(). */
bool resize_lacks_start(const struct run *run);

/* Gives the earlier of one job's parts what LSF logs only at the end, such as the queue and the project. */
void resize_complete_parts(struct run *parts, size_t count);

/*
 * Sets the totals of one job's parts, which are in order and have their steps. Schedulers measure a job as a
 * whole, so its CPU time is divided by core time and every part has the job's efficiency. The totals are
 * unknown until the parts are all there.
 */
void resize_share_totals(struct run *parts, size_t count);
