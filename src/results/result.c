#include "results/result.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "results/stats.h"
#include "util/decimal.h"
#include "util/memory.h"

const char *const BACKEND_NAMES[] = {"cuda", "cpu"};
const char *const STATUS_NAMES[] = {"ok", "unsupported", "not-recorded", "failed"};
const char *const VERIFY_STATUS_NAMES[] = {"", "exact", "rounded", "lost"};
const char *const VARIES_COLUMN_VALUES[] = {"", "no", "yes"};

bool DeviceInfo_isEqual(const DeviceInfo *a, const DeviceInfo *b) {
    return a->backend == b->backend && a->smCount == b->smCount && a->maxWarps == b->maxWarps &&
           strcmp(a->name, b->name) == 0;
}

static void clearMeasurements(Result *result) {
    result->gops = result->gopsLow = result->gopsHigh = NAN;
    result->cycles = result->cyclesLow = result->cyclesHigh = NAN;
    result->retriesPerUpdate = result->modelGops = result->updatesPerSample = result->clockMhz =
        NAN;
    result->preemptedPct = NAN;
    result->sampleCount = result->disturbedCount = 0;
    result->explanation[0] = '\0';
}

Result Result_create(const Point *point, const DeviceInfo *device) {
    Result result = {.point = *point, .device = *device, .programVersion = PACKAGE_VERSION};
    if (device->maxWarps)
        result.point.occupancy = 100.0 * point->warps / device->maxWarps;
    result.lostPct = result.errorPct = result.maxLaunchMs = result.blockSize = result.gridSize =
        NAN;
    clearMeasurements(&result);
    return result;
}

void Result_setError(Result *result, ResultStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->note, sizeof result->note, format, arguments);
    va_end(arguments);
    result->status = status;
    result->isPreview = false;
    clearMeasurements(result);
}

void Result_setFromError(Result *result, const Error *error) {
    Result_setError(result, ResultStatus_getForError(error), "%s", error->message);
}

void Result_appendNote(Result *result, const char *format, ...) {
    char message[sizeof result->note];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    String_appendNote(result->note, sizeof result->note, message);
}

double Result_roundValue(double value) {
    double roundedValue;
    const ShortString digits = String_format("%.*g", RESULT_DIGITS, value);
    return Decimal_parse(digits.text, &roundedValue, &(char){0}) ? roundedValue : value;
}

void Result_summarizeSamples(Result *result, double systematicError) {
    for (uint32_t i = 0; i < result->sampleCount; i++)
        result->samples[i] = (float)Result_roundValue(result->samples[i]);
    const Estimate estimate =
        Stats_estimateMedian(result->samples, result->sampleCount, systematicError);
    const bool isLatency = result->point.metric == METRIC_LATENCY;
    *(isLatency ? &result->cycles : &result->gops) = Result_roundValue(estimate.median);
    *(isLatency ? &result->cyclesLow : &result->gopsLow) = Result_roundValue(estimate.low);
    *(isLatency ? &result->cyclesHigh : &result->gopsHigh) = Result_roundValue(estimate.high);
}

Estimate Result_getEstimate(const Result *result) {
    if (result->point.metric == METRIC_LATENCY)
        return (Estimate){result->cycles, result->cyclesLow, result->cyclesHigh};
    return (Estimate){result->gops, result->gopsLow, result->gopsHigh};
}

ShortString Result_formatVerifyStatus(const Result *result) {
    if (result->verifyStatus == VERIFY_ROUNDED)
        return String_format("rounded, %s %% off", String_formatNumber(result->errorPct).text);
    if (result->verifyStatus != VERIFY_LOST)
        return String_format("%s", VERIFY_STATUS_NAMES[result->verifyStatus]);
    if (isnan(result->lostPct))
        return String_format("LOST updates");
    // At least one update always takes effect, so the loss must not round to 100%.
    if (result->lostPct >= 99.95)
        return String_format("LOST >99.9 %%");
    return String_format("LOST %s %%", String_formatNumber(result->lostPct).text);
}

Result Result_copy(const Result *result) {
    Result copy = *result;
    copy.samples = Memory_duplicate(result->samples, result->sampleCount, sizeof *result->samples);
    return copy;
}

void Result_free(Result *result) {
    free(result->samples);
    result->samples = NULL;
    result->sampleCount = 0;
}
