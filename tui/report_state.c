#include "tui/report_state.h"

#include <string.h>

#include "report/measurement.h"
#include "trace/trace_file.h"

bool ReportState_open(ReportState *state, const char *path, Error *error) {
    if (!TraceFile_read(&state->trace, path, error))
        return false;
    state->path = path;
    state->report = TraceReport_create(&state->trace);
    return true;
}

typedef struct {
    int fd;
    const TraceReport *report;
} UpdateSender;

// Implements ReportListener. The row's pointers are valid in the parent, whose memory was forked.
static void sendUpdate(void *context, const SiteReport *row, size_t completedStepCount,
                       size_t stepCount) {
    const UpdateSender *sender = context;
    ReplayUpdate update = {row ? *row : (SiteReport){0}, completedStepCount,
                           .stepCount = stepCount};
    memcpy(update.deviceName, sender->report->deviceName, sizeof update.deviceName);
    ChildJob_sendRecord(sender->fd, &update, sizeof update);
}

static void runReplay(void *context, int fd) {
    ReportState *state = context;
    UpdateSender sender = {fd, &state->report};
    Error error;
    const bool ok =
        ReportMeasurement_finish(ReportMeasurement_start(&state->trace, &state->measureOptions),
                                 &state->report, sendUpdate, &sender, &error);
    for (size_t i = 0; i < state->report.rowCount; i++)
        sendUpdate(&sender, &state->report.rows[i], 1, 1);
    const ReplayUpdate update = {.isLast = true,
                                 .failure = String_format("%.255s", ok ? "" : error.message)};
    ChildJob_sendRecord(fd, &update, sizeof update);
}

void ReportState_startReplay(ReportState *state, const MeasureOptions *options) {
    state->measureOptions = *options;
    state->replayPhase = REPLAY_PHASE_RUNNING;
    Error error;
    if (!ChildJob_start(&state->job, runReplay, state, &error))
        ReportState_endReplay(state, error.message);
}

void ReportState_endReplay(ReportState *state, const char *failure) {
    ChildJob_stop(&state->job);
    state->replayPhase = REPLAY_PHASE_ENDED;
    state->replayFailure = String_format("%s", failure);
    String_sanitize(state->replayFailure.text);
}

SiteReport *ReportState_findRow(const ReportState *state, size_t siteNumber) {
    SiteReport *row = state->report.rows;
    while (row->siteNumber != siteNumber)
        row++;
    return row;
}

static void replaceRow(ReportState *state, const SiteReport *row) {
    TraceReport *report = &state->report;
    const size_t selectedSite = state->selectedIndex && state->selectedIndex < report->rowCount
                                    ? report->rows[state->selectedIndex].siteNumber
                                    : 0;
    *ReportState_findRow(state, row->siteNumber) = *row;
    TraceReport_rankRows(report);
    if (selectedSite)
        state->selectedIndex = (size_t)(ReportState_findRow(state, selectedSite) - report->rows);
}

void ReportState_receiveUpdate(ReportState *state) {
    const ReplayUpdate *update = &state->update;
    if (!ChildJob_receiveRecord(&state->job, &state->update, sizeof state->update)) {
        if (!state->job.childPid)
            ReportState_endReplay(state, "the replay's process terminated");
    } else if (update->isLast) {
        ReportState_endReplay(state, update->failure.text);
    } else {
        state->completedStepCount = update->completedStepCount;
        state->stepCount = update->stepCount;
        memcpy(state->report.deviceName, update->deviceName, sizeof update->deviceName);
        if (update->row.siteNumber)
            replaceRow(state, &update->row);
    }
}

void ReportState_free(ReportState *state) {
    ChildJob_stop(&state->job);
    TraceReport_free(&state->report);
    Trace_free(&state->trace);
}
