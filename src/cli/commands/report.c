// report TRACE: ranks the sites of a trace. Without a GPU it omits only the replay.
#include "cli/commands/commands.h"
#include "cli/progress.h"
#include "io/atomic_file.h"
#include "report/measurement.h"
#include "report/report_writer.h"
#include "trace/trace_file.h"

// Implements ReportListener.
static void updateProgress(void *context, __attribute__((unused)) const SiteReport *row,
                           size_t completedStepCount, size_t stepCount) {
    ProgressBar *progress = context;
    progress->totalPointCount = stepCount;
    ProgressBar_update(progress, completedStepCount);
}

static bool writeReport(const OutputOptions *outputOptions, const TraceReport *report,
                        const char *tracePath, Error *error) {
    const OutputFormat format = Output_getFormat(outputOptions);
    AtomicFile file;
    if (!AtomicFile_open(&file, outputOptions->path, outputOptions->canOverwrite, error))
        return false;
    if (format == FORMAT_TABLE) {
        ReportWriter_writeTable(file.stream, report);
        ReportWriter_writeNextCommand(file.stream, report, tracePath);
    } else {
        ReportWriter_writeRecords(file.stream, report, format == FORMAT_JSON);
        ReportWriter_writeOmissions(stderr, report->trace, "atomscope: ");
        if (report->rowCount == 0)
            fputs("atomscope: the trace has no atomic instruction\n", stderr);
    }
    return AtomicFile_commit(&file, error);
}

// The absence of a GPU is an error only if --device selected one.
static bool reportTrace(const Options *options, const Trace *trace, Error *error) {
    const OutputOptions outputOptions = Options_getOutputOptions(options);
    ReportMeasurement *measurement = ReportMeasurement_start(trace, &options->measureOptions);
    TraceReport report = TraceReport_create(trace);
    ProgressBar progress = ProgressBar_start(0);
    bool ok = ReportMeasurement_finish(measurement, &report, updateProgress, &progress, error);
    ProgressBar_hide(&progress);
    if (!ok && error->kind == ERROR_NO_GPU && !options->isBackendSpecified) {
        fprintf(stderr, "atomscope: no replay: %s\n", String_sanitize(error->message));
        ok = true;
    }
    ok = ok && writeReport(&outputOptions, &report, options->arguments[0], error);
    TraceReport_free(&report);
    return ok;
}

bool Report_run(const Options *options, Error *error) {
    const OutputOptions outputOptions = Options_getOutputOptions(options);
    const OutputFormat format = Output_getFormat(&outputOptions);
    if (format == FORMAT_CHART || format == FORMAT_SVG)
        return FAIL(error, ERROR_USAGE, "report supports only --format table, csv and json");
    Trace trace = {0};
    const bool ok = Output_checkWritable(&outputOptions, error) &&
                    TraceFile_read(&trace, options->arguments[0], error) &&
                    reportTrace(options, &trace, error);
    Trace_free(&trace);
    return ok;
}
