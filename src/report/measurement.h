// Fills in the rows of a report on the GPU: the replays, the verdicts and the best strategies.
#pragma once

#include "backend/backend.h"
#include "trace/site_report.h"

typedef struct ReportMeasurement ReportMeasurement;

// Called after `row` has changed. `row` is NULL if only the progress has.
typedef void ReportListener(void *context, const SiteReport *row, size_t completedStepCount,
                            size_t stepCount);

// Returns the instruction of the site's replay: its own, or the most similar one that accesses as
// many bytes per lane.
Point ReportMeasurement_selectInstruction(const TraceSite *site);

// Starts an engine, which replays the sites while the caller runs TraceReport_create. `trace` must
// outlive the measurement. Only the device, precision and seed of `options` apply.
ReportMeasurement *ReportMeasurement_start(const Trace *trace, const MeasureOptions *options);

// Blocks until every row is measured, ranks the rows, stops the engine and frees `measurement`. A
// site that cannot be replayed gets a note. Fails if the GPU is or becomes unavailable, with
// ERROR_NO_GPU if there is none; the rows then keep what was measured. `listener` may be NULL.
bool ReportMeasurement_finish(ReportMeasurement *measurement, TraceReport *report,
                              ReportListener *listener, void *context, Error *error);
