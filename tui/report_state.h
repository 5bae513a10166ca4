// The trace that `atomscope report` shows in the explorer, its rows, and their replay. A child
// process runs the replay, and nothing else may use the GPU until it ends.
#pragma once

#include "backend/backend.h"
#include "trace/site_report.h"
#include "tui/child_job.h"

typedef enum { REPLAY_PHASE_PENDING, REPLAY_PHASE_RUNNING, REPLAY_PHASE_ENDED } ReplayPhase;

// One message from the replay's process.
typedef struct {
    SiteReport row; // `siteNumber` is 0 if no row has changed
    size_t completedStepCount, stepCount;
    char deviceName[sizeof((TraceReport *)NULL)->deviceName];
    bool isLast;
    ShortString failure;
} ReplayUpdate;

// Must be zero-initialized.
typedef struct {
    const char *path; // NULL until ReportState_open succeeds
    Trace trace;
    TraceReport report;
    // An index into `report.rows`, which are followed by the trace's omissions. Unless it is 0, it
    // follows its site when the rows are ranked again.
    size_t selectedIndex;
    size_t firstVisibleIndex, visibleCount;

    ReplayPhase replayPhase;
    ShortString replayFailure; // sanitized; why the replay is missing or incomplete, or empty
    size_t completedStepCount, stepCount;
    MeasureOptions measureOptions;
    ChildJob job;
    ReplayUpdate update;
} ReportState;

// `state` must stay at the same address, and `path` must outlive it.
bool ReportState_open(ReportState *state, const char *path, Error *error);

void ReportState_startReplay(ReportState *state, const MeasureOptions *options);

// Ends the replay, which need not have started. `failure` is empty if it is complete.
void ReportState_endReplay(ReportState *state, const char *failure);

// Call it when `job` is readable.
void ReportState_receiveUpdate(ReportState *state);

// Returns the row of site number `siteNumber`, which must exist.
SiteReport *ReportState_findRow(const ReportState *state, size_t siteNumber);

void ReportState_free(ReportState *state);
