#include "cli/index_source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "trace/site_report.h"
#include "trace/trace_file.h"
#include "util/decimal.h"
#include "util/memory.h"

enum { MAX_LISTED_SITES = 8 };

static const KnobId SITE_KNOBS[] = {KNOB_OP,    KNOB_TYPE,   KNOB_SPACE, KNOB_SCOPE,
                                    KNOB_WIDTH, KNOB_STRIDE, KNOB_OFFSET};

static const char *getIndexPath(const Options *options) {
    return options->sweep.values[KNOB_INDICES].items[0].file->path;
}

// False for a pipe, which cannot be read twice.
static bool isTraceFile(const char *path) {
    struct stat status;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!stream)
        return false;
    char bytes[TRACE_MAGIC_BYTES];
    const size_t size = fread(bytes, 1, sizeof bytes, stream);
    fclose(stream);
    return TraceFile_hasMagic(bytes, size);
}

static bool reportAmbiguousSite(const Trace *trace, Error *error) {
    Error_set(error, ERROR_USAGE,
              "the trace has %zu sites; select one with --site N:", trace->siteCount);
    for (size_t i = 0; i < trace->siteCount && i < MAX_LISTED_SITES; i++) {
        const TraceSite *site = &trace->sites[i];
        const SiteReport row = {.site = site, .launch = &trace->launches[site->launchIndex]};
        ShortString description = String_format(
            "%.30s%s%.24s: %s %s, %" PRIu64 " updates", SiteReport_formatKernelName(&row).text,
            site->file ? " at " : "", SiteReport_formatLocation(&row).text, site->op, site->type,
            site->updateCount);
        String_appendFormat(error->message, sizeof error->message, "\n  %zu  %s", i + 1,
                            String_sanitize(description.text));
    }
    error->hint = trace->siteCount > MAX_LISTED_SITES
                      ? "`atomscope report FILE` lists all of the sites, worst first."
                      : NULL;
    return false;
}

static bool selectSite(const Trace *trace, const char *text, size_t *siteIndex, Error *error) {
    uint64_t siteNumber = 1;
    if (text && !Decimal_parseUnsigned(text, &siteNumber))
        return FAIL(error, ERROR_USAGE, "--site '%.80s': expected a site number from 1", text);
    if (!text && trace->siteCount > 1)
        return reportAmbiguousSite(trace, error);
    *siteIndex = siteNumber - 1;
    return Trace_findSite(trace, siteNumber, error);
}

static void addSiteKnobs(Options *options) {
    const Point *point = &options->site->point;
    for (size_t i = 0; i < ARRAY_SIZE(SITE_KNOBS); i++) {
        const KnobId id = SITE_KNOBS[i];
        if (Point_hasDefaultValue(point, id) ||
            (options->measureOptions.backend == BACKEND_CPU && !Knob_get(id)->isUsedOnCpu))
            continue;
        options->siteKnobMask |= UINT64_C(1) << id;
        if (!Sweep_hasExactKnob(&options->sweep, id))
            ValueList_append(&options->sweep.values[id], Point_getValue(point, id));
    }
}

bool IndexSource_loadSite(Options *options, Error *error) {
    if (!Sweep_hasExactKnob(&options->sweep, KNOB_INDICES))
        return true;
    const char *path = getIndexPath(options), *siteText = options->indexReadOptions.site;
    // A replay also works without the file.
    if (!isTraceFile(path) && (!siteText || options->replayPath))
        return true;
    IndexReadOptions fileOptions = options->indexReadOptions;
    fileOptions.site = NULL;
    if (IndexReadOptions_findSetFlag(&fileOptions))
        return FAIL(error, ERROR_USAGE, "--%s does not apply to a site of a trace",
                    IndexReadOptions_findSetFlag(&fileOptions));
    Trace trace;
    if (!TraceFile_read(&trace, path, error))
        return false;
    options->site = Memory_allocZeroed(1, sizeof *options->site);
    size_t siteIndex = 0;
    const bool ok = selectSite(&trace, siteText, &siteIndex, error) &&
                    SiteIndices_create(options->site, &trace, siteIndex, SITE_ORDER_LOGICAL, error);
    Trace_free(&trace);
    if (ok)
        addSiteKnobs(options);
    return ok;
}

bool Options_readIndices(const Options *options, Indices *indices, Error *error) {
    return options->site
               ? Indices_createReorderedCopy(indices, &options->site->indices, INDEX_ORDER_ORIGINAL,
                                             0, error)
               : Indices_read(indices, getIndexPath(options), options->indexReadOptions, error);
}
