#include "backend/sampling/time_slices.h"

#include <math.h>

// A context switch saves the registers and shared memory of the resident blocks, so the gaps of the
// measured kernel can differ from those of the probe by this much.
static const double CONTEXT_SWITCH_ERROR_SECONDS = 50e-6;
// A context switch waits for the outstanding atomics, which can lengthen a time slice by this much.
static const double MAX_DRAIN_SECONDS = 250e-6;
// The variation of the end of a periodic gap.
static const double GAP_JITTER_SECONDS = 100e-6;
// The limit of the correction, as the minimum fraction of a measured interval that remains.
static const double MIN_RUN_FRACTION = 0.05;
// The best and worst schedules repeat one extreme slice, which overstates the variation of
// irregular preemptions, so the error of a lost time is limited to this many of the longest gaps.
static const double MAX_ERROR_GAP_COUNT = 1.5;
static const double MAX_ALIGNMENT_SECONDS = 25e-3;

bool TimeSlices_init(TimeSlices *slices, const GapLog *gaps) {
    if (gaps->count < 2)
        return false;
    const uint32_t sliceCount = gaps->count - 1;
    *slices = (TimeSlices){.best = {0, INFINITY}, .worst = {INFINITY, 0}};
    for (uint32_t i = 0; i < sliceCount; i++) {
        const double gapSeconds = (double)(gaps->endNs[i] - gaps->beginNs[i]) * 1e-9,
                     sliceSeconds = (double)(gaps->beginNs[i + 1] - gaps->endNs[i]) * 1e-9,
                     margin = CONTEXT_SWITCH_ERROR_SECONDS;
        slices->mean.sliceSeconds += sliceSeconds / sliceCount;
        slices->mean.gapSeconds += gapSeconds / sliceCount;
        slices->best = (Schedule){fmax(slices->best.sliceSeconds, sliceSeconds + MAX_DRAIN_SECONDS),
                                  fmin(slices->best.gapSeconds, gapSeconds - margin)};
        slices->worst = (Schedule){fmin(slices->worst.sliceSeconds, fmax(0, sliceSeconds - margin)),
                                   fmax(slices->worst.gapSeconds, gapSeconds + margin)};
    }
    return true;
}

LaunchBudget TimeSlices_adjustBudget(const TimeSlices *slices, LaunchBudget budget,
                                     double maxDeadlineSeconds) {
    budget.alignmentTimeoutSeconds = fmin(MAX_ALIGNMENT_SECONDS, 2 * slices->best.sliceSeconds);
    if (budget.warmupSeconds > 0 && budget.deadlineSeconds > slices->mean.sliceSeconds) {
        const double scale = fmin(1 + slices->mean.gapSeconds / slices->mean.sliceSeconds,
                                  maxDeadlineSeconds / budget.deadlineSeconds);
        budget.warmupSeconds *= scale;
        budget.deadlineSeconds *= scale;
    }
    return budget;
}

// Returns the preempted part of the first `seconds` after the start of a time slice.
static double computeLostSeconds(Schedule schedule, double seconds) {
    const double period = schedule.sliceSeconds + schedule.gapSeconds;
    return floor(seconds / period) * schedule.gapSeconds +
           fmax(0, fmod(seconds, period) - schedule.sliceSeconds);
}

// As computeLostSeconds, for a launch that completed its updates `seconds` after the start of a
// time slice. It cannot have done so in a gap, so a gap that would contain its end had not yet
// begun.
static double computeWholeGapSeconds(Schedule schedule, double seconds) {
    const double jitterSeconds = fmin(GAP_JITTER_SECONDS, schedule.gapSeconds / 2);
    return floor((seconds + jitterSeconds) / (schedule.sliceSeconds + schedule.gapSeconds)) *
           schedule.gapSeconds;
}

static double subtractLostSeconds(double seconds, double lostSeconds) {
    return fmax(MIN_RUN_FRACTION * seconds, seconds - fmax(0, lostSeconds));
}

void TimeSlices_correctLaunch(const TimeSlices *slices, LaunchBudget budget, LaunchResult *run,
                              CorrectionBounds *bounds) {
    const double seconds = run->measuredSeconds;
    if (!run->isAligned) {
        // No preemption occurred in the timeout, but one may have begun right after it.
        const double maxLostSeconds =
            computeLostSeconds(slices->worst, slices->worst.sliceSeconds + seconds);
        bounds->highFactor =
            fmax(bounds->highFactor, seconds / subtractLostSeconds(seconds, maxLostSeconds));
        return;
    }
    // The cycle counter runs during a gap, so a time window keeps its position in real time.
    const double begin =
                     run->sliceOffsetSeconds + (run->deadlineExceeded ? budget.warmupSeconds : 0),
                 end = begin + seconds;
    const double lostSeconds =
        (run->deadlineExceeded ? computeLostSeconds : computeWholeGapSeconds)(slices->mean, end) -
        computeLostSeconds(slices->mean, begin);
    const double maxErrorSeconds = MAX_ERROR_GAP_COUNT * slices->worst.gapSeconds;
    // A gap can relieve the contention of a retry loop, so a time window may have lost no updates.
    const double minLostSeconds =
        budget.warmupSeconds > 0
            ? 0
            : fmax(lostSeconds - maxErrorSeconds, computeLostSeconds(slices->best, end) -
                                                      computeLostSeconds(slices->worst, begin));
    const double maxLostSeconds =
        fmin(lostSeconds + maxErrorSeconds,
             computeLostSeconds(slices->worst, end) - computeLostSeconds(slices->best, begin));
    run->measuredSeconds = subtractLostSeconds(seconds, lostSeconds);
    run->elapsedSeconds -= seconds - run->measuredSeconds;
    bounds->lowFactor = fmin(bounds->lowFactor,
                             run->measuredSeconds / subtractLostSeconds(seconds, minLostSeconds));
    bounds->highFactor = fmax(bounds->highFactor,
                              run->measuredSeconds / subtractLostSeconds(seconds, maxLostSeconds));
}
