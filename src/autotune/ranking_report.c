#include "autotune/ranking_report.h"

#include <math.h>

#include "autotune/recommendation.h"
#include "codegen/export.h"
#include "codegen/kernel_source.h"
#include "config/element_type.h"
#include "indices/profile.h"

#define FORMAT_NUMBER(value) String_formatNumber(value).text

ShortString RankingReport_formatSpeedup(const KernelRanking *ranking, const Result *result) {
    const Result *baseline = Recommendation_findBaseline(ranking);
    if (!baseline || !Autotune_isRanked(result))
        return (ShortString){""};
    if (result == baseline)
        return String_format("1x");
    const Estimate ratio = Recommendation_estimateSpeedup(result, baseline);
    if (isnan(ratio.low))
        return String_format("about %sx", FORMAT_NUMBER(ratio.median));
    return String_format("%sx (%s to %s)", FORMAT_NUMBER(ratio.median), FORMAT_NUMBER(ratio.low),
                         FORMAT_NUMBER(ratio.high));
}

static bool isTuningKnob(KnobId id) {
    return Knob_get(id)->isTunable;
}

// Whether the heading lists knob `id` as a flag. It prints --op and --type separately.
static bool isHeadingKnob(KnobId id) {
    return !isTuningKnob(id) && id != KNOB_OP && id != KNOB_TYPE && id != KNOB_TIMING &&
           id != KNOB_INDEXBITS;
}

// The printed `code` command has no index file, so it would reject the knobs that require one.
static bool isCodeCommandKnob(KnobId id) {
    return !(Knob_get(id)->activeWhen & WHEN_INDEX_FILE) && id != KNOB_TIMING;
}

// Writes " --name value" for each active knob that `isSelected` accepts and that differs from its
// default, except the kernel and file knobs.
static void writeKnobFlags(FILE *stream, const Result *result, bool (*isSelected)(KnobId id)) {
    const Point *point = &result->point;
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        const bool isDefault = id == KNOB_WARPS ? point->warps == result->device.maxWarps
                                                : Point_hasDefaultValue(point, id);
        if (id != KNOB_KERNEL && Knob_get(id)->kind != KIND_FILE && isSelected(id) && !isDefault &&
            Point_isKnobActive(point, id))
            fprintf(stream, " --%s %s", Knob_get(id)->name,
                    KnobValue_format(id, Point_getValue(point, id)).text);
    }
}

static void writeRow(FILE *stream, const KernelRanking *ranking, size_t rank, double updateCount) {
    const Result *result = &ranking->results.items[rank];
    ShortString name = KnobValue_format(KNOB_KERNEL, Point_getValue(&result->point, KNOB_KERNEL));
    String_sanitize(name.text);
    ShortString note = String_format("%s", result->note);
    String_sanitize(note.text);
    if (result->status != STATUS_OK) {
        fprintf(stream, " -  %-13s %s: %s\n", name.text, STATUS_NAMES[result->status], note.text);
        return;
    }
    if (Autotune_isRanked(result) && KernelRanking_hasDataRace(ranking, result))
        String_appendNote(note.text, sizeof note.text,
                          "it has a data race, so another run may lose updates");
    if (Recommendation_isLessAccurate(ranking, result))
        String_appendNote(note.text, sizeof note.text, "less accurate than the direct atomic");
    fprintf(stream, "%2s  %-13s %8s %9s  %-28s %s",
            Autotune_isRanked(result) ? String_format("%zu", rank + 1).text : "-", name.text,
            FORMAT_NUMBER(result->gops), FORMAT_NUMBER(updateCount / result->gops * 1e-3),
            RankingReport_formatSpeedup(ranking, result).text,
            Result_formatVerifyStatus(result).text);
    writeKnobFlags(stream, result, isTuningKnob);
    fprintf(stream, "%s%s\n", *note.text ? "; " : "", note.text);
}

static const char *const FIXED_RATIONALES[KERNEL_FILE + 1] = {
    [KERNEL_CARRY] = "two native 32-bit adds replace a 64-bit CAS loop",
    [KERNEL_AS_INT] = "a native integer atomic replaces the floating-point CAS loop",
    [KERNEL_VECTOR] = "it issues the widest atomic that fits a row, and aggregation does not pay",
    [KERNEL_BULK] = "the copy engine adds each row, and aggregation does not pay",
    [KERNEL_SORT] = "after a sort of the indices, each row of the output is updated about once",
    [KERNEL_PARTITION] = "the rows exceed shared memory, but those of one partition fit",
    [KERNEL_FIXED] = "its sums are integers, so they have the same bits in any order",
};

// Writes the property of `indices` that a kernel with `traits` exploits.
static void writeRationale(FILE *stream, const Result *bestResult, unsigned traits,
                           const Indices *indices) {
    const double indexCount = (double)indices->count;
    const KernelId kernel = bestResult->point.kernel;
    if (FIXED_RATIONALES[kernel]) {
        fputs(FIXED_RATIONALES[kernel], stream);
        return;
    }
    if (kernel == KERNEL_SEGMENT || (traits & TRAIT_RUNS && !(traits & TRAIT_SHARED_SLOTS))) {
        fprintf(stream, "an index repeats %s times in a row on average, and a run costs one atomic",
                FORMAT_NUMBER(indexCount / (double)Profile_computeRunLengths(indices).runCount));
        return;
    }
    if (traits & TRAIT_ROUNDS ||
        (traits & TRAIT_COMBINES && !(traits & (TRAIT_SHARED_SLOTS | TRAIT_COPIES)))) {
        fprintf(
            stream,
            "%s %% of the updates repeat an index in their warp, and need no atomic of their own",
            FORMAT_NUMBER(Profile_computeRunLengths(indices).warpDuplicatePct));
        return;
    }
    const SkewStats skew = Profile_computeSkew(indices);
    if (kernel == KERNEL_TILE || kernel == KERNEL_ROWCACHE)
        fprintf(stream,
                "half of the updates go to %zu of the %zu distinct rows, and a block combines its "
                "updates of a row before the global atomic",
                skew.halfCoverageCount, skew.distinctCount);
    else if (traits & TRAIT_KEYED)
        fprintf(stream,
                "half of the updates go to %zu of the %zu distinct indices, and those that "
                "get a slot are accumulated in shared memory",
                skew.halfCoverageCount, skew.distinctCount);
    else if (traits & TRAIT_SHARED_SLOTS)
        fprintf(
            stream,
            "each of the %zu distinct indices receives %s updates on average, and a block issues "
            "one global atomic for each index that fits in its shared memory",
            skew.distinctCount, FORMAT_NUMBER(indexCount / (double)skew.distinctCount));
    else if (traits & TRAIT_COPIES)
        fprintf(stream,
                "the contention equals that of %s uniform addresses, and replication spreads it "
                "over more L2 slices",
                FORMAT_NUMBER(skew.effectiveCount));
    else if (traits & TRAIT_SKIPS)
        fprintf(stream,
                "each index receives %s updates on average, and an update that changes nothing "
                "costs only a load",
                FORMAT_NUMBER(indexCount / (double)skew.distinctCount));
    else if (bestResult->point.kernel == KERNEL_RED || bestResult->point.kernel == KERNEL_NAIVE)
        fprintf(stream,
                "no other race-free kernel is clearly 5 %% faster on these %zu updates; the most "
                "frequent index receives %s %% of them",
                indices->count, FORMAT_NUMBER(skew.modePct));
    else
        fputs("it has the highest measured throughput", stream);
}

static ShortString formatKernelName(const Result *result) {
    ShortString name = String_format("%s", Point_getKernelName(&result->point));
    String_sanitize(name.text);
    return name;
}

// Writes what the choice of `bestResult` means for the error and reproducibility of a sum.
static void writeAccuracy(FILE *stream, const KernelRanking *ranking, const Result *bestResult) {
    const Result *baseline = Recommendation_findBaseline(ranking);
    if (baseline && Recommendation_isFarOff(baseline))
        fprintf(stream,
                "The direct atomic is %s %% off%s, because it rounds to %s after every add. ",
                FORMAT_NUMBER(baseline->errorPct),
                baseline->updatesPerSample < bestResult->updatesPerSample
                    ? " on the first indices alone"
                    : "",
                Knob_getChoiceName(KNOB_TYPE, baseline->point.type));
    if (Recommendation_isFarOff(bestResult))
        fprintf(stream, "%s is %s %% off: for accurate sums, use a wider --type.\n",
                formatKernelName(bestResult).text, FORMAT_NUMBER(bestResult->errorPct));
    else if (baseline && Recommendation_isFarOff(baseline))
        fprintf(stream, "%s keeps partial sums in higher precision, and is %s %% off.\n",
                formatKernelName(bestResult).text, FORMAT_NUMBER(bestResult->errorPct));
    for (size_t i = 0; i < ranking->results.count; i++) {
        const Result *result = &ranking->results.items[i];
        if (result->point.kernel == KERNEL_FIXED && result != bestResult &&
            Autotune_isRanked(result))
            fprintf(stream, "A bitwise reproducible sum (--deterministic) takes %sx as long.\n",
                    FORMAT_NUMBER(bestResult->gops / result->gops));
    }
}

void RankingReport_writeRecommendation(FILE *stream, const KernelRanking *ranking,
                                       const Indices *indices) {
    const Recommendation recommendation = Recommendation_create(ranking);
    const Result *bestResult = recommendation.bestResult,
                 *clockContender = recommendation.clockContender;
    if (!bestResult)
        return;
    if (clockContender) {
        fprintf(stream,
                "\nUndecided between %s and %s: %s.\nRun advise again, or lock the clock with "
                "nvidia-smi --lock-gpu-clocks.\n",
                formatKernelName(bestResult).text, formatKernelName(clockContender).text,
                ClockDrift_format(ClockDrift_computeForRatio(clockContender, bestResult)).text);
        return;
    }
    fprintf(stream, "\nUse %s: ", formatKernelName(bestResult).text);
    writeRationale(stream, bestResult, KernelRanking_getTraits(ranking, bestResult), indices);
    fputs(".\n", stream);
    if (recommendation.contender)
        fprintf(stream, "Within the confidence intervals, %s may be up to %sx as fast.\n",
                formatKernelName(recommendation.contender).text,
                FORMAT_NUMBER(recommendation.maxContenderSpeedup));
    writeAccuracy(stream, ranking, bestResult);
    if (bestResult->device.backend == BACKEND_CUDA) {
        const Point *point = &bestResult->point;
        if (!Point_requiresCall(point))
            fputs("To print its source:\n", stream);
        else
            fprintf(stream,
                    "--export FILE.cu%s writes it as a function to call. So does, with no GPU:\n",
                    Export_getTorchUnsupportedReason(point) ? "" : " or FILE.py");
        fputs("  atomscope code --kernel ", stream);
        String_writeShellQuoted(stream, Point_getKernelName(&bestResult->point));
        if (!(KernelRanking_getTraits(ranking, bestResult) & TRAIT_PASSES))
            fprintf(stream, " --targets %u", indices->max + 1);
        if (point->operand == OPERAND_ONE && (Element_getInfo(point).isFloat || point->width > 1))
            fputs(" --operand one", stream); // `code` would default to loaded
        writeKnobFlags(stream, bestResult, isCodeCommandKnob);
        fprintf(stream, " --arch sm_%u\n", bestResult->device.arch);
    }
}

// Writes which CUDA code the baseline kernel represents, and the cases in which the speedups do not
// apply to the user's code.
static void writeBaseline(FILE *stream, const Point *point, const Indices *indices) {
    const ElementInfo element = Element_getInfo(point);
    const bool addsOne = point->op == OP_ADD && point->operand == OPERAND_ONE;
    fputs(point->kernel == KERNEL_NAIVE ? "\nThe baseline, naive, is what nvcc makes of a shared "
                                          "+1: ATOMS.POPC.INC, from sm_80.\n"
                                        : "\nThe baseline, red, issues one atomic per update, as "
                                          "nvcc does for table[indices[i]].\n",
          stream);
    if (addsOne)
        fputs("Aggregating kernels exploit the constant operand 1; for others, use --operand "
              "loaded.\n",
              stream);
    if (!element.isFloat && indices->min == indices->max && point->width == 1)
        fputs("All indices are equal. If your code uses a fixed address, nvcc already aggregates "
              "each warp, and the speedups are up to 32 times smaller.\n",
              stream);
}

void RankingReport_writeTable(FILE *stream, const KernelRanking *ranking, const Indices *indices) {
    const Result *firstResult = &ranking->results.items[0];
    const Point *point = &firstResult->point;
    ShortString deviceName = String_format("%s", firstResult->device.name);
    fprintf(stream, "%s, LIVE: %s %s on %zu indices in %u..%u", String_sanitize(deviceName.text),
            Knob_getChoiceName(KNOB_OP, point->op), Knob_getChoiceName(KNOB_TYPE, point->type),
            indices->count, indices->min, indices->max);
    writeKnobFlags(stream, firstResult, isHeadingKnob);
    if (Point_requiresCall(point))
        fprintf(stream, "\nTimed: whole calls that read %u-bit indices and %s.", point->indexbits,
                point->operand == OPERAND_LOADED ? "one value per update, of both signs"
                                                 : "no values: every operand is 1");
    fprintf(stream, "\n\n%2s  %-13s %8s %9s  %-28s %s\n", "#", "kernel", "Gop/s", "us/call",
            String_format("speedup over %s (95 %% CI)",
                          Knob_getChoiceName(KNOB_KERNEL, ranking->baselineKernel))
                .text,
            "verification, best setting");
    for (size_t rank = 0; rank < ranking->results.count; rank++)
        writeRow(stream, ranking, rank, (double)indices->count * point->width);
    if (firstResult->device.backend == BACKEND_CUDA && Recommendation_findBaseline(ranking))
        writeBaseline(stream, &Recommendation_findBaseline(ranking)->point, indices);
}
