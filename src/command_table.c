#include "command_table.h"

#include "cli/commands/commands.h"
#include "tui/event_loop.h"
#include "tui/terminal.h"

enum {
    MEASURING_FLAGS =
        FLAGS_BACKEND | FLAGS_DEVICE | FLAGS_PRECISION | FLAGS_SAMPLES | FLAGS_SEED | FLAGS_PLOT,
    REPORT_FLAGS = FLAGS_FORMAT | FLAGS_OUTPUT,
    WORKLOAD_FLAGS = FLAGS_KNOBS | FLAGS_INDEX_FILE,
    SWEEP_FLAGS = MEASURING_FLAGS | WORKLOAD_FLAGS | FLAGS_REPLAY | FLAGS_AXIS,
};

static bool runLessonInExplorerOrAsReport(const Options *options, Error *error) {
    const bool isInteractive =
        options->arguments[0] && !Options_isReportRequested(options) && Terminal_isAvailable();
    return (isInteractive ? Explorer_run : Lesson_run)(options, error);
}

static bool runReportInExplorerOrAsText(const Options *options, Error *error) {
    const bool isInteractive = !Options_isReportRequested(options) && Terminal_isAvailable();
    return (isInteractive ? Explorer_run : Report_run)(options, error);
}

// clang-format off
const Command COMMANDS[] = {
    {"", "--batch [KNOBS]", "measure every combination of the knobs' values", Batch_run,
     .requiresBatch = true, .flagGroups = SWEEP_FLAGS | REPORT_FLAGS | FLAGS_BATCH},

    {"", "[KNOBS]", "start the interactive explorer", Explorer_run,
     .flagGroups = SWEEP_FLAGS | FLAGS_INTERACTIVE},

    {"lesson", "[NAME] [--batch]", "list the lessons, or run one", runLessonInExplorerOrAsReport,
     .flagGroups = MEASURING_FLAGS | REPORT_FLAGS | FLAGS_REPLAY | FLAGS_INTERACTIVE | FLAGS_LESSON,
     .argumentKind = ARGUMENT_LESSON, .maxArgumentCount = 1},

    {"exercise", "[NAME] [--batch FILE...]", "list the exercises, work on one, or grade files",
     Exercise_run,
     .flagGroups = FLAGS_DEVICE | FLAGS_PRECISION | FLAGS_SEED | REPORT_FLAGS | FLAGS_EXERCISE,
     .argumentKind = ARGUMENT_EXERCISE, .maxArgumentCount = SIZE_MAX},

    {"trace", "--output FILE -- COMMAND...", "record the atomics of a CUDA program", Trace_run,
     .flagGroups = FLAGS_OUTPUT | FLAGS_TRACE,
     .argumentKind = ARGUMENT_COMMAND, .minArgumentCount = 1, .maxArgumentCount = SIZE_MAX},

    {"inspect", "FILE", "profile an index file; needs no GPU", Inspect_run,
     .flagGroups = WORKLOAD_FLAGS | REPORT_FLAGS | FLAGS_SEED,
     .argumentKind = ARGUMENT_INDEX_FILE, .minArgumentCount = 1, .maxArgumentCount = 1},

    {"advise", "FILE [KNOBS]", "find the fastest scatter for an index file, and export it", Advise_run,
     .flagGroups = MEASURING_FLAGS | WORKLOAD_FLAGS | REPORT_FLAGS | FLAGS_ADVISE,
     .argumentKind = ARGUMENT_INDEX_FILE, .minArgumentCount = 1, .maxArgumentCount = 1},

    {"report", "TRACE", "rank a trace's atomics by the time that contention costs",
     runReportInExplorerOrAsText,
     .flagGroups = FLAGS_DEVICE | FLAGS_PRECISION | FLAGS_SEED | REPORT_FLAGS | FLAGS_PLOT |
                   FLAGS_INTERACTIVE,
     .argumentKind = ARGUMENT_TRACE_FILE, .minArgumentCount = 1, .maxArgumentCount = 1},

    {"code", "[KNOBS]", "print a kernel as CUDA C, PTX, SASS or a PyTorch module", Code_run,
     .flagGroups = WORKLOAD_FLAGS | FLAGS_DEVICE | FLAGS_OUTPUT | FLAGS_LISTING},

    {"timeline", "[KNOBS]", "show the order in which memory serves a few warps", Timeline_run,
     .flagGroups = FLAGS_KNOBS | FLAGS_DEVICE | FLAGS_SEED | FLAGS_REPLAY | FLAGS_PLOT |
                   REPORT_FLAGS},

    {"compare", "OLD NEW", "compare two results files", Compare_run,
     .flagGroups = REPORT_FLAGS | FLAGS_PRECISION | FLAGS_COMPARE,
     .argumentKind = ARGUMENT_RESULTS_FILE, .minArgumentCount = 2, .maxArgumentCount = 2},

    {"devices", "", "list the GPUs, or report why none is usable", Devices_run,
     .flagGroups = FLAGS_BACKEND},

    {0},
};
// clang-format on
