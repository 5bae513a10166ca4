// The `advise` command: ranks the kernels on an index file, and exports the best.
#include <string.h>
#include <strings.h>

#include "autotune/autotune.h"
#include "autotune/ranking_report.h"
#include "autotune/recommendation.h"
#include "autotune/workload.h"
#include "cli/commands/commands.h"
#include "cli/session.h"
#include "codegen/export.h"
#include "io/atomic_file.h"
#include "io/journal.h"

// Fails if a knob without Knob.isTunable has several values in `sweep`, because one ranking would
// then mix different workloads.
static bool checkSingleWorkload(const Sweep *sweep, Error *error) {
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        const bool isTunable = Knob_get(Knob_resolveAlias(id))->isTunable;
        if (!isTunable && sweep->values[id].count > 1)
            return FAIL(
                error, ERROR_USAGE,
                "advise takes one value of --%s; to compare several, use --batch --indices FILE",
                Knob_get(id)->name);
    }
    return !ValueList_contains(&sweep->values[KNOB_METRIC], KnobValue_fromNumber(METRIC_LATENCY)) ||
           FAIL(error, ERROR_USAGE, "advise ranks by throughput: remove --metric latency");
}

// Omits the recommendation unless `isComplete`, because an unmeasured kernel might be the fastest.
static bool writeTextReport(const OutputOptions *outputOptions, const KernelRanking *ranking,
                            bool isComplete, const Session *session, Error *error) {
    const IndexOrder indexOrder = ranking->results.items[0].point.arrange;
    Indices reorderedIndices = {0};
    AtomicFile file;
    const bool isOpen =
        (indexOrder == INDEX_ORDER_ORIGINAL ||
         Indices_createReorderedCopy(&reorderedIndices, &session->indices, indexOrder,
                                     session->measureOptions.seed, error)) &&
        AtomicFile_open(&file, outputOptions->path, outputOptions->canOverwrite, error);
    const Indices *indices = reorderedIndices.items ? &reorderedIndices : &session->indices;
    if (isOpen)
        RankingReport_writeTable(file.stream, ranking, indices);
    if (isOpen && isComplete)
        RankingReport_writeRecommendation(file.stream, ranking, indices);
    Indices_free(&reorderedIndices);
    return isOpen && AtomicFile_commit(&file, error);
}

static bool writeRows(const OutputOptions *outputOptions, KernelRanking *ranking, Error *error) {
    ResultList *results = &ranking->results;
    for (size_t i = 0; i < results->count; i++) {
        const ShortString speedup = RankingReport_formatSpeedup(ranking, &results->items[i]);
        if (*speedup.text)
            Result_appendNote(&results->items[i], "speedup over %s: %s",
                              Knob_getChoiceName(KNOB_KERNEL, ranking->baselineKernel),
                              speedup.text);
    }
    return Output_saveResults(outputOptions, results, error);
}

static bool checkRankingStatus(const ResultList *ranking, Error *error) {
    for (size_t i = 0; i < ranking->count; i++) {
        const Result *result = &ranking->items[i];
        if (result->status == STATUS_FAILED)
            return FAIL(error, ERROR_FAILED, "%s failed: %s", Point_getKernelName(&result->point),
                        result->note);
    }
    return Autotune_isRanked(&ranking->items[0]) ||
           FAIL(error, ERROR_USAGE, "no kernel supports these knob values: %s",
                ranking->items[0].note);
}

static bool measurePoints(void *session, const PointList *points, SamplingMode samplingMode,
                          double precisionPct, ResultList *results, Error *error) {
    return samplingMode == SAMPLING_CONVERGED
               ? Session_collectAtPrecision(session, points, precisionPct, results, error)
               : Session_collectResults(session, points, samplingMode, results, error);
}

static bool hasExtension(const char *path, const char *extension) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot, extension) == 0;
}

static bool checkExportPath(const Options *options, Error *error) {
    const char *path = options->exportPath;
    if (!hasExtension(path, ".py") && !hasExtension(path, ".cu") && !hasExtension(path, ".cuh"))
        return FAIL(error, ERROR_USAGE, "--export %s: expected FILE.cu, or FILE.py for PyTorch",
                    path);
    if (options->measureOptions.backend != BACKEND_CUDA)
        return FAIL(error, ERROR_USAGE,
                    "--export needs a ranking from a GPU; with none, use `atomscope code`");
    return AtomicFile_checkWritable(path, options->canOverwrite, error);
}

static bool checkExportedWorkload(const char *path, const Sweep *sweep, Error *error) {
    const Point point = Workload_getPoint(sweep);
    const char *reason = Point_getCallUnsupportedReason(&point);
    if (!reason && hasExtension(path, ".py"))
        reason =
            point.indexbits < 32
                ? "a PyTorch module reads int32 or int64 indices, so it needs --indexbits 32 or 64"
                : Export_getTorchUnsupportedReason(&point);
    if (!reason && !Point_requiresCall(&point))
        reason = "the exported code is timed only with --timing call";
    return !reason || FAIL(error, ERROR_USAGE, "--export: %s", reason);
}

static bool exportBestKernel(const Options *options, const KernelRanking *ranking,
                             const Indices *indices, Error *error) {
    const Result *best = Recommendation_create(ranking).bestResult;
    Point point = best->point;
    point.indices = NULL;
    point.conflict = 100;
    point.targets = indices->max + 1;
    AtomicFile file;
    if (!AtomicFile_open(&file, options->exportPath, options->canOverwrite, error))
        return false;
    if (!Listing_write(file.stream, &point, best->device.arch,
                       hasExtension(options->exportPath, ".py") ? LISTING_TORCH : LISTING_CUDA,
                       LISTING_FULL, error)) {
        AtomicFile_discard(&file);
        return false;
    }
    if (!AtomicFile_commit(&file, error))
        return false;
    ShortString message =
        String_format("wrote %s to %s", Point_getKernelName(&point), options->exportPath);
    fprintf(stderr, "atomscope: %s\n", String_sanitize(message.text));
    return true;
}

// Whether the ranking has a recommendation, if --export or --deterministic depends on one.
static bool checkRecommendation(const Options *options, const KernelRanking *ranking,
                                Error *error) {
    return !(options->exportPath || options->isDeterministic) ||
           Recommendation_create(ranking).bestResult ||
           FAIL(error, ERROR_USAGE, "no %s kernel supports these knob values",
                options->isDeterministic ? "bitwise reproducible" : "race-free");
}

bool Advise_run(const Options *options, Error *error) {
    const OutputOptions outputOptions = Options_getOutputOptions(options);
    if (!checkSingleWorkload(&options->sweep, error) ||
        !Output_checkWritable(&outputOptions, error) ||
        (options->exportPath && !checkExportPath(options, error)))
        return false;

    Session session;
    KernelRanking ranking = {.requiresReproducible = options->isDeterministic};
    Sweep sweep = Sweep_copy(&options->sweep);
    bool ok = Session_open(&session, options, error);
    if (ok && options->measureOptions.backend == BACKEND_CUDA)
        Workload_applyDefaults(&sweep, &session.indices, hasExtension(options->exportPath, ".py"));
    ok = ok && (!options->exportPath || checkExportedWorkload(options->exportPath, &sweep, error));
    // The default hint suggests --replay, but no bundled recording contains the user's indices.
    session.noGpuHint = "With no GPU, `inspect` profiles the indices, and --backend cpu ranks the "
                        "kernels on this machine's processor.";
    const DeviceInfo *device = ok ? Session_waitForDevice(&session, error) : NULL;
    ok = device && Autotune_rankKernels(&(AutotuneTarget){device->maxWarps,
                                                          options->measureOptions.precisionPct,
                                                          measurePoints, &session},
                                        &sweep, &ranking, error);
    Engine_stop(session.engine); // releases the GPU and the worker's memory before profiling
    session.engine = NULL;
    const bool isRegularFile = AtomicFile_isRegularPath(outputOptions.path);
    if (ranking.results.count && (ok || !isRegularFile))
        ok = (Output_getFormat(&outputOptions) == FORMAT_TABLE
                  ? writeTextReport(&outputOptions, &ranking, ok, &session, error)
                  : writeRows(&outputOptions, &ranking, error)) &&
             ok;
    if (!ok && isRegularFile)
        Journal_saveResults(outputOptions.path, &ranking.results, error);
    // A candidate that failed, as for lack of memory, sets the exit code but does not prevent the
    // export.
    if (ok && options->exportPath && Recommendation_create(&ranking).bestResult)
        ok = exportBestKernel(options, &ranking, &session.indices, error);
    ok = ok && checkRankingStatus(&ranking.results, error) &&
         checkRecommendation(options, &ranking, error);
    Sweep_free(&sweep);
    KernelRanking_free(&ranking);
    Session_close(&session);
    return ok;
}
