#include "tracer/injection/history.h"

#include <limits.h>
#include <string.h>

#include "tracer/injection/client.h"
#include "util/memory.h"

// Returns UINT_MAX if the shapes differ.
static unsigned countDifferences(const RecordedLaunch *launch, const LaunchSignature *signature) {
    return memcmp(&launch->signature.shape, &signature->shape, sizeof signature->shape) == 0
               ? LaunchArguments_countDifferences(&launch->signature.arguments,
                                                  &signature->arguments)
               : UINT_MAX;
}

static bool needsSample(const RecordedLaunch *launch, unsigned differenceCount) {
    return differenceCount < launch->differenceCount ||
           (differenceCount == launch->differenceCount && differenceCount != UINT_MAX &&
            launch->sampleCount < HISTORY_SAMPLE_COUNT);
}

// Remembers `signature`, and returns whether a recent launch had it too. The sizes of a model's
// layers recur in each step, but a step number or a random seed does not.
static bool isRecurring(LaunchHistory *history, const LaunchSignature *signature) {
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    uint64_t hash = signature->shape.gridSize[0];
    for (size_t i = 0; i < MAX_ARGUMENT_COUNT; i++)
        hash = (hash ^ hash >> 32 ^ signature->arguments.values[i]) * multiplier;
    hash |= 1; // 0 is an unused entry
    for (size_t i = 0; i < HISTORY_RECENT_COUNT; i++)
        if (history->recentHashes[i] == hash)
            return true;
    history->recentHashes[history->unrecordedCount++ % HISTORY_RECENT_COUNT] = hash;
    return false;
}

LaunchAction LaunchHistory_chooseAction(LaunchHistory *history, const LaunchSignature *signature,
                                        const TraceSettings *settings) {
    unsigned sameShapeCount = 0, equalCount = 0;
    bool shouldTime = false;
    for (const RecordedLaunch *launch = history->recordedLaunches; launch; launch = launch->next) {
        const unsigned differenceCount = countDifferences(launch, signature);
        sameShapeCount += differenceCount != UINT_MAX;
        equalCount += differenceCount == 0;
        shouldTime |= needsSample(launch, differenceCount);
    }
    if (sameShapeCount && sameShapeCount < settings->launchCount)
        return ACTION_RECORD;
    if (!sameShapeCount || (!equalCount && isRecurring(history, signature)))
        return history->variantCount < settings->shapeCount ? ACTION_RECORD_VARIANT
                                                            : ACTION_SKIP_VARIANT;
    return shouldTime ? ACTION_TIME : ACTION_RUN;
}

void LaunchHistory_addRecording(LaunchHistory *history, const LaunchSignature *signature,
                                LaunchAction action, uint32_t launchIndex) {
    const RecordedLaunch launch = {history->recordedLaunches, launchIndex, *signature,
                                   .differenceCount = UINT_MAX};
    history->recordedLaunches = Memory_duplicate(&launch, 1, sizeof launch);
    history->variantCount += action == ACTION_RECORD_VARIANT;
}

void LaunchHistory_addSample(LaunchHistory *history, const LaunchSignature *signature,
                             double durationUs) {
    for (RecordedLaunch *launch = history->recordedLaunches; launch; launch = launch->next) {
        const unsigned differenceCount = countDifferences(launch, signature);
        if (!needsSample(launch, differenceCount))
            continue;
        if (differenceCount < launch->differenceCount)
            launch->sampleCount = 0;
        launch->differenceCount = differenceCount;
        unsigned index = launch->sampleCount++;
        for (; index > 0 && launch->samplesUs[index - 1] > durationUs; index--)
            launch->samplesUs[index] = launch->samplesUs[index - 1];
        launch->samplesUs[index] = durationUs;
        const DurationMessage message = {launch->launchIndex, differenceCount > 0,
                                         launch->samplesUs[(launch->sampleCount - 1) / 2]};
        Client_send(MESSAGE_DURATION, &(MessagePart){&message, sizeof message}, 1);
    }
}
