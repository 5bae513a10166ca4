#include "tracer/trace_builder.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "util/dynamic_loader.h"
#include "util/memory.h"
#include "util/string_util.h"

_Static_assert((int)RECORDER_GLOBAL == SPACE_GLOBAL && (int)RECORDER_SHARED == SPACE_SHARED &&
                   (int)RECORDER_CLUSTER == SPACE_CLUSTER,
               "the recorder's spaces are values of MemorySpace");

// The arrays that follow a LaunchMessage.
typedef struct {
    const RecorderInstruction *instructions;
    const InstructionId *instructionIds;
    const RecorderWord *words, *wordsEnd;
    const char *symbolName;
} LaunchParts;

static LaunchParts getParts(const LaunchMessage *message) {
    LaunchParts parts = {.instructions = (const RecorderInstruction *)(message + 1)};
    parts.instructionIds = (const InstructionId *)(parts.instructions + message->instructionCount);
    parts.words = (const RecorderWord *)(parts.instructionIds + message->instructionCount);
    parts.wordsEnd = parts.words + message->wordCount;
    parts.symbolName = (const char *)parts.wordsEnd;
    return parts;
}

// Advances `word` past the request and its addresses.
static RecorderRequest readRequest(const RecorderWord **word) {
    RecorderRequest request;
    memcpy(&request, *word, sizeof request);
    *word += RECORDER_REQUEST_WORDS + __builtin_popcount(request.laneMask);
    return request;
}

// The traced kernel can overwrite the recorder's memory.
bool LaunchMessage_isValid(const LaunchMessage *message, size_t messageSize, size_t functionCount) {
    if (messageSize < sizeof *message || message->wordCount > messageSize ||
        sizeof *message + message->wordCount * sizeof(RecorderWord) +
                message->instructionCount * (sizeof(RecorderInstruction) + sizeof(InstructionId)) >
            messageSize)
        return false;
    const LaunchParts parts = getParts(message);
    for (size_t i = 0; i < message->instructionCount; i++)
        if (parts.instructionIds[i].functionIndex >= functionCount)
            return false;
    const uint32_t *grid = message->shape.gridSize, *block = message->shape.blockSize;
    const RecorderWord *word = parts.words;
    while (parts.wordsEnd - word > RECORDER_REQUEST_WORDS) {
        const RecorderRequest request = readRequest(&word);
        if (request.instructionIndex >= message->instructionCount ||
            request.space >= RECORDER_SPACE_COUNT || !request.laneMask ||
            request.blockIndex >= (uint64_t)grid[0] * grid[1] * grid[2] ||
            (uint32_t)request.warpIndex * TRACE_WARP_SIZE >= block[0] * block[1] * block[2])
            return false;
    }
    return word == parts.wordsEnd;
}

// Returns a copy of `symbolName` if it is not a C++ symbol or if libstdc++ is not installed.
static char *demangleName(const char *symbolName) {
    static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
    void *library = demangle ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);
    if (library)
        DynamicLoader_loadSymbols(library, &(Symbol){"__cxa_demangle", 0}, 1, (void *)&demangle);
    int status;
    char *name = demangle && strncmp(symbolName, "_Z", 2) == 0
                     ? demangle(symbolName, NULL, NULL, &status)
                     : NULL;
    return name ? name : Memory_duplicateString(symbolName);
}

void TraceBuilder_addOmission(TraceBuilder *builder, const char *symbolName, pid_t processId,
                              const char *reason, uint64_t count) {
    Trace *trace = &builder->trace;
    char *subject =
        demangleName(*symbolName ? symbolName : String_format("process %d", processId).text);
    for (size_t i = 0; i < trace->omissionCount; i++) {
        TraceOmission *omission = &trace->omissions[i];
        if (strcmp(omission->subject, subject) == 0 && strcmp(omission->reason, reason) == 0) {
            omission->count += count;
            free(subject);
            return;
        }
    }
    trace->omissions = Memory_growArray(trace->omissions, &builder->omissionCapacity,
                                        trace->omissionCount + 1, sizeof *trace->omissions);
    trace->omissions[trace->omissionCount++] =
        (TraceOmission){subject, Memory_duplicateString(reason), count};
}

static bool isSameSite(const TraceSite *site, const AtomicInstruction *atomic, MemorySpace space) {
    return site->space == space && site->line == atomic->line &&
           strcmp(site->file ? site->file : "", atomic->file ? atomic->file : "") == 0 &&
           strcmp(site->instruction, atomic->opcode) == 0 && strcmp(site->op, atomic->op) == 0 &&
           strcmp(site->type, atomic->type) == 0 && site->isResultUsed == atomic->isResultUsed &&
           site->isCasLoop == (atomic->casLoop.end != 0);
}

// Returns the index of the site of `atomic` in the launch that is being added.
static size_t findOrAddSite(TraceBuilder *builder, const AtomicInstruction *atomic,
                            MemorySpace space) {
    Trace *trace = &builder->trace;
    for (size_t i = trace->siteCount; i-- > 0 && trace->sites[i].launchIndex == trace->launchCount;)
        if (isSameSite(&trace->sites[i], atomic, space))
            return i;
    trace->sites = Memory_growArray(trace->sites, &builder->siteCapacity, trace->siteCount + 1,
                                    sizeof *trace->sites);
    TraceSite *site = &trace->sites[trace->siteCount];
    *site = (TraceSite){.launchIndex = trace->launchCount,
                        .instruction = Memory_duplicateString(atomic->opcode),
                        .file = atomic->file ? Memory_duplicateString(atomic->file) : NULL,
                        .line = atomic->line,
                        .space = space,
                        .scope = space == SPACE_SHARED ? SCOPE_BLOCK : atomic->scope,
                        .accessBytes = atomic->accessBytes,
                        .isResultUsed = atomic->isResultUsed,
                        .isCasLoop = atomic->casLoop.end != 0};
    memcpy(site->op, atomic->op, sizeof site->op);
    memcpy(site->type, atomic->type, sizeof site->type);
    return trace->siteCount++;
}

// The SASS of an emulated 16-bit atomic has a 32-bit CAS.
static AtomicInstruction applyAccessSize(AtomicInstruction atomic,
                                         const RecorderInstruction *instruction) {
    if (instruction->accessBytes == 2) {
        atomic.accessBytes = 2;
        if (strcmp(atomic.type, "b32") == 0)
            strcpy(atomic.type, "b16");
    }
    return atomic;
}

// The site of each space of one instruction, as its index plus 1; 0 if it has none.
typedef struct {
    size_t siteNumbers[RECORDER_SPACE_COUNT];
} InstructionSites;

static InstructionSites addInstruction(TraceBuilder *builder, const ReceivedLaunch *launch,
                                       size_t instructionIndex) {
    const LaunchParts parts = getParts(launch->message);
    const InstructionId id = parts.instructionIds[instructionIndex];
    FunctionDecoder *decoder = launch->functions[id.functionIndex];
    const AtomicInstruction *atomic = FunctionDecoder_find(decoder, id.offset);
    if (atomic && !atomic->isTraceable)
        TraceBuilder_addOmission(
            builder, parts.symbolName, launch->processId,
            String_format("%s instructions, which the Compute Sanitizer API does not report",
                          atomic->opcode)
                .text,
            1);
    InstructionSites sites = {0};
    for (size_t space = 0; space < RECORDER_SPACE_COUNT; space++) {
        const uint64_t updateCount = parts.instructions[instructionIndex].updateCounts[space];
        if (atomic && atomic->isGlobalOnly && space != RECORDER_GLOBAL)
            continue;
        if (updateCount && atomic) {
            const AtomicInstruction sized =
                applyAccessSize(*atomic, &parts.instructions[instructionIndex]);
            const size_t siteIndex = findOrAddSite(builder, &sized, (MemorySpace)space);
            builder->trace.sites[siteIndex].updateCount += updateCount;
            sites.siteNumbers[space] = siteIndex + 1;
        } else if (updateCount) {
            TraceBuilder_addOmission(
                builder, parts.symbolName, launch->processId,
                String_format("updates by an instruction that could not be decoded%s%s",
                              decoder->error.kind ? ": " : "", decoder->error.message)
                    .text,
                updateCount);
        }
    }
    return sites;
}

// Counts the requests and addresses of each site, and copies them if its arrays are allocated.
static void distributeRequests(Trace *trace, LaunchParts parts, const InstructionSites *sites) {
    for (const RecorderWord *word = parts.words; word < parts.wordsEnd;) {
        const RecorderWord *addresses = word + RECORDER_REQUEST_WORDS;
        const RecorderRequest request = readRequest(&word);
        const size_t siteNumber = sites[request.instructionIndex].siteNumbers[request.space],
                     laneCount = (size_t)(word - addresses);
        if (!siteNumber)
            continue;
        TraceSite *site = &trace->sites[siteNumber - 1];
        if (site->requests) {
            site->requests[site->requestCount] =
                (TraceRequest){request.blockIndex, request.warpIndex, request.laneMask};
            memcpy(site->addresses + site->addressCount, addresses, laneCount * sizeof *addresses);
        }
        site->requestCount++;
        site->addressCount += laneCount;
    }
}

static void appendLaunch(TraceBuilder *builder, const ReceivedLaunch *received) {
    const LaunchMessage *message = received->message;
    TraceLaunch launch = {
        .kernelName = demangleName(getParts(message).symbolName),
        .processId = (uint32_t)received->processId,
        .ordinal = message->ordinal,
        .sharedBytes = message->staticSharedBytes + message->shape.dynamicSharedBytes,
        .registerCount = message->registerCount,
        .recordedBlockCount = message->recordedBlockCount,
        .kernelUs = received->duration.durationUs,
        .arch = message->arch,
        .smCount = message->smCount,
    };
    memcpy(launch.gridSize, message->shape.gridSize, sizeof launch.gridSize);
    memcpy(launch.blockSize, message->shape.blockSize, sizeof launch.blockSize);
    memcpy(launch.deviceName, message->deviceName, sizeof launch.deviceName - 1);
    if (received->duration.hasOtherArguments)
        TraceBuilder_addOmission(builder, getParts(message).symbolName, received->processId,
                                 "kernel times that are from a launch with other scalar arguments",
                                 1);
    Trace *trace = &builder->trace;
    trace->launches = Memory_growArray(trace->launches, &builder->launchCapacity,
                                       trace->launchCount + 1, sizeof launch);
    trace->launches[trace->launchCount++] = launch;
}

void TraceBuilder_addLaunch(TraceBuilder *builder, const ReceivedLaunch *launch) {
    Trace *trace = &builder->trace;
    const LaunchParts parts = getParts(launch->message);
    const size_t firstSiteIndex = trace->siteCount;
    InstructionSites *sites = Memory_allocZeroed(launch->message->instructionCount, sizeof *sites);
    for (size_t i = 0; i < launch->message->instructionCount; i++)
        sites[i] = addInstruction(builder, launch, i);
    distributeRequests(trace, parts, sites);
    for (size_t i = firstSiteIndex; i < trace->siteCount; i++) {
        TraceSite *site = &trace->sites[i];
        site->requests = Memory_allocZeroed(site->requestCount, sizeof *site->requests);
        site->addresses = Memory_exitIfNull(
            Memory_allocLarge((site->addressCount + 1) * sizeof *site->addresses));
        site->requestCount = site->addressCount = 0;
    }
    distributeRequests(trace, parts, sites);
    free(sites);
    if (trace->siteCount > firstSiteIndex)
        appendLaunch(builder, launch);
}
