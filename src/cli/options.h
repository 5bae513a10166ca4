// The parsed command line.
#pragma once

#include "backend/backend.h"
#include "codegen/listing.h"
#include "config/sweep.h"
#include "io/output.h"
#include "trace/site_indices.h"

typedef struct Command Command;

enum { DEFAULT_PRECISION_PCT = 1, DEFAULT_SEED = 1 };

// The members are those of TraceSettings, and are 0 or NULL without their flags.
typedef struct {
    const char *nameFilter;
    uint32_t skippedLaunchCount, launchCount, shapeCount, sizeLimitMib;
} TraceOptions;

// cli/flags.c names the member that each flag sets. A string member is NULL if its flag is absent.
typedef struct {
    const Command *command;
    const char **arguments; // after the command's name; NULL-terminated
    size_t argumentCount;
    InputFilePool *files;          // owns every path that a Point refers to
    Sweep sweep;                   // validated, but not resolved
    MeasureOptions measureOptions; // Session_open loads `indices` and `recording`
    IndexReadOptions indexReadOptions;
    SiteIndices *site; // if the index file is a trace; otherwise NULL
    // Bit `1 << id` is set for each knob whose default `site` replaces.
    uint64_t siteKnobMask;
    TraceOptions traceOptions;
    KnobId axis; // KNOB_NONE without --axis
    bool isBatch, canOverwrite, isMouseDisabled, isHelpRequested, isVersionRequested;
    bool shouldResume, allowsMissingPoints;
    bool isBackendSpecified; // --backend or --device was given
    const char *replayPath, *overlayPath, *outputPath, *format, *glyphs, *scale, *plot, *title;
    const char *predictions; // the text of --predict
    const char *exportPath;
    bool showsAnswers, isDeterministic;
    ListingLanguage listingLanguage;
    uint32_t arch;       // 90 for --arch sm_90; 0 without --arch
    uint32_t hintNumber; // 0 without --hint
    double thresholdPct; // NaN without --threshold
} Options;

// `options` points into `argv`. Call Options_free afterwards, also after a failure.
bool Options_parse(Options *options, const Command *commands, int argc, char **argv, Error *error);
void Options_free(Options *options);

// Whether --batch, or a flag that implies it, requests non-interactive output.
static inline bool Options_isReportRequested(const Options *options) {
    return options->isBatch || options->format || options->outputPath || options->predictions ||
           options->showsAnswers;
}

static inline OutputOptions Options_getOutputOptions(const Options *options) {
    return (OutputOptions){options->outputPath,
                           options->format,
                           options->glyphs,
                           options->scale,
                           options->axis,
                           options->canOverwrite,
                           PlotColumn_find(options->plot),
                           options->title};
}
