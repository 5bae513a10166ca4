#include "backend/replay.h"

#include <stdlib.h>
#include <string.h>

#include "backend/backend.h"

void Replay_collectValues(const ResultList *recording, KnobId id, const Point *basePoint,
                          ValueList *values) {
    const KnobId variedKnob = Knob_resolveAlias(id);
    values->count = 0;
    if (basePoint && Point_isKnobIgnoredByKernel(basePoint, id))
        return;
    for (size_t i = 0; i < recording->count; i++) {
        const Result *result = &recording->items[i];
        if (!Result_isRecorded(result) || !Point_isKnobActive(&result->point, variedKnob))
            continue;
        if (basePoint) {
            const Point expectedPoint = Point_copyWithValue(
                *basePoint, variedKnob, Point_getValue(&result->point, variedKnob));
            if (Point_compareWorkload(&expectedPoint, &result->point) != 0)
                continue;
        }
        const KnobValue value = Point_getValue(&result->point, id);
        if (!values->count || !KnobValue_isEqual(values->items[values->count - 1], value))
            ValueList_append(values, value);
    }
    ValueList_sortUnique(values);
}

// Whether `file->selection` has the term NAME=VALUE. True if `value` is NULL.
static bool hasSelectionTerm(const InputFile *file, const char *name, const char *value) {
    return !value || strcasestr(String_format(" %s ", file->selection).text,
                                String_format(" %s=%s ", name, value).text);
}

static bool matchesReadOptions(const InputFile *file, IndexReadOptions readOptions) {
    return hasSelectionTerm(file, "column", readOptions.column) &&
           hasSelectionTerm(file, "row", readOptions.row) &&
           hasSelectionTerm(file, "array", readOptions.array) &&
           hasSelectionTerm(file, "site", readOptions.site);
}

bool Replay_identifyIndexFile(const ResultList *recording, InputFilePool *files,
                              const InputFile *file, const uint64_t *contentHash,
                              IndexReadOptions readOptions, Error *error) {
    const InputFile **recordedFiles, *match = NULL;
    const size_t fileCount = Recording_listIndexFiles(recording, &recordedFiles);
    bool isAmbiguous = false, hasPathOnlyRows = false;
    ShortString selections = {""}; // lists the selections recorded for `file->path`
    for (size_t i = 0; i < fileCount; i++) {
        const InputFile *recordedFile = recordedFiles[i];
        const bool hasSamePath = strcmp(recordedFile->path, file->path) == 0;
        if (!recordedFile->hasContentHash) {
            hasPathOnlyRows |= hasSamePath;
            continue;
        }
        if (hasSamePath)
            String_appendFormat(
                selections.text, sizeof selections.text, "%s%s", *selections.text ? ", " : "",
                *recordedFile->selection ? recordedFile->selection : recordedFile->hashText);
        if (contentHash ? recordedFile->hash == *contentHash
                        : hasSamePath && matchesReadOptions(recordedFile, readOptions)) {
            isAmbiguous |= match && match->hash != recordedFile->hash;
            match = recordedFile;
        }
    }
    free(recordedFiles);
    if (isAmbiguous)
        return FAIL(error, ERROR_USAGE,
                    "the recording has several selections of %s (%s); specify one with --column, "
                    "--row, --array or --site",
                    file->path, selections.text);
    if (match)
        InputFilePool_setContent(files, file, match->selection, match->hash);
    return match || hasPathOnlyRows || !*selections.text ||
           FAIL(error, ERROR_USAGE,
                "the indices selected from %s differ from those recorded under that path (%s)",
                file->path, selections.text);
}

static bool openReplay(const MeasureOptions *options, DeviceInfo *device,
                       __attribute__((unused)) Error *error) {
    *device = Recording_getDevice(options->recording);
    return true;
}

static bool replayMeasurement(const MeasureRequest *request, Result *result,
                              __attribute__((unused)) Error *error) {
    ResultList *recording = request->options->recording;
    const Point requestedPoint = result->point;
    const Result *recordedFile = Recording_findResult(recording, &requestedPoint, BACKEND_CUDA);
    if (!recordedFile) {
        Result_setError(result, STATUS_NOT_RECORDED, "not recorded");
        return true;
    }
    float *sampleBuffer = result->samples;
    *result = *recordedFile;
    result->samples = memcpy(sampleBuffer, recordedFile->samples,
                             recordedFile->sampleCount * sizeof *sampleBuffer);
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (Point_isKnobIgnoredByKernel(&requestedPoint, id))
            Point_setValue(&result->point, id, Point_getValue(&requestedPoint, id));
    if (Result_lacksContentHash(recordedFile))
        Result_appendNote(result, MISSING_HASH_NOTE);
    const Result *otherDeviceResult = Recording_findOnOtherDevice(recording, recordedFile);
    if (otherDeviceResult)
        Result_appendNote(result, "from %s; the file has this point from %s too",
                          recordedFile->device.name, otherDeviceResult->device.name);
    return true;
}

const Backend REPLAY_BACKEND = {.open = openReplay, .measure = replayMeasurement};
