// A model of the time slices in which the GPU runs this process while another process uses it too.
// It gives the time that a launch lost, from the launch's position in its first time slice.
#pragma once

#include "backend/sampling/launcher.h"

// This process runs for `sliceSeconds`, is preempted for `gapSeconds`, and so on.
typedef struct {
    double sliceSeconds, gapSeconds;
} Schedule;

typedef struct {
    Schedule mean;
    Schedule best, worst; // the bounds with the least and the most preemption
} TimeSlices;

typedef struct {
    double lowFactor, highFactor;
} CorrectionBounds;

// Returns false if `gaps` has no complete time slice.
bool TimeSlices_init(TimeSlices *slices, const GapLog *gaps);

// Returns `budget` for aligned launches. Contention builds up only while the process runs, so a
// time window and its warm-up are lengthened by their gaps, up to `maxDeadlineSeconds`.
LaunchBudget TimeSlices_adjustBudget(const TimeSlices *slices, LaunchBudget budget,
                                     double maxDeadlineSeconds);

// Subtracts the preempted time from the durations of `run`, a launch with `budget`. Widens `bounds`
// to include the true throughput of `run`, as a multiple of its corrected throughput.
void TimeSlices_correctLaunch(const TimeSlices *slices, LaunchBudget budget, LaunchResult *run,
                              CorrectionBounds *bounds);
