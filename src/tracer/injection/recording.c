#include "tracer/injection/recording.h"

#include <stdlib.h>

#include "tracer/injection/client.h"
#include "util/memory.h"

enum { MIN_WORD_LIMIT = 1 << 16, COPY_CHUNK_WORDS = 1 << 20 };

static atomic_ullong sentWordCount;

static void sendFunction(Function *function) {
    const Module *module = function->module;
    const CubinFunction *source = function->cubinFunction;
    const bool hasLineInfo = module->cubin.hasLineInfo;
    const FunctionMessage message = {module->cubin.arch, hasLineInfo ? source->symbolIndex : 0};
    const MessagePart parts[] = {{&message, sizeof message},
                                 hasLineInfo ? (MessagePart){module->image, module->imageSize}
                                             : (MessagePart){source->code, source->codeSize}};
    if (!function->isSent)
        function->sentIndex = Client_send(MESSAGE_FUNCTION, parts, ARRAY_SIZE(parts));
    function->isSent = true;
}

// Without relocatable device code or debug information, a kernel contains all its callees.
static bool canExecute(const Function *kernel, const Function *function) {
    return function == kernel || (kernel->cubinFunction->opcodeClasses & OPCODE_CALL &&
                                  !function->cubinFunction->isKernel);
}

// Lists the atomics that the kernel can execute. Returns their OpcodeClass bits.
static unsigned listInstructions(Recording *recording) {
    const Function *kernel = recording->target.kernel;
    size_t count = 0, capacity = 0;
    unsigned opcodeClasses = 0;
    for (size_t i = 0; i < kernel->module->cubin.functionCount; i++) {
        Function *function = &kernel->module->functions[i];
        const CubinFunction *source = function->cubinFunction;
        if (!canExecute(kernel, function) || !(source->opcodeClasses & OPCODE_ATOMIC))
            continue;
        sendFunction(function);
        opcodeClasses |= source->opcodeClasses;
        for (uint32_t offset = 0; offset < source->codeSize; offset += CUBIN_INSTRUCTION_BYTES) {
            if (!(Cubin_classifyInstruction(source->code + offset) & OPCODE_ATOMIC))
                continue;
            recording->instructionIds = Memory_growArray(recording->instructionIds, &capacity,
                                                         count + 1, sizeof(InstructionId));
            recording->instructionIds[count++] = (InstructionId){function->sentIndex, offset};
        }
    }
    recording->message.instructionCount = recording->recorder.instructionCount = (uint32_t)count;
    recording->instructions = Memory_allocZeroed(count, sizeof(RecorderInstruction));
    return opcodeClasses;
}

// Sets the offsets of the CAS loops. This waits for nvdisasm, which otherwise runs concurrently
// with the program.
static void requestCasLoops(Recording *recording) {
    const size_t count = recording->recorder.instructionCount;
    CasLoopRange *loops = Client_request(
        MESSAGE_LOOPS, (MessagePart){recording->instructionIds, count * sizeof(InstructionId)});
    for (size_t i = 0; loops && i < count; i++) {
        recording->instructions[i] = (RecorderInstruction){.loopBeginPc = loops[i].begin,
                                                           .loopEndPc = loops[i].end,
                                                           .isSpinLoop = loops[i].isSpinLoop};
        recording->recorder.hasCasLoop |= loops[i].end != 0;
        recording->recorder.hasSpinLoop |= loops[i].isSpinLoop;
    }
    free(loops);
}

// Converts offsets to addresses. Instrumentation can move a function, so this follows it.
static void resolveInstructions(Recording *recording) {
    const Module *module = recording->target.kernel->module;
    for (size_t i = 0; i < module->cubin.functionCount; i++) {
        const Function *function = &module->functions[i];
        uint64_t pc = 0, size;
        // A device function without an address is not loaded, so this kernel does not call it.
        if (!function->isSent || !canExecute(recording->target.kernel, function) ||
            nvidia.sanitizerGetFunctionPcAndSize(module->handle, function->cubinFunction->name, &pc,
                                                 &size) != TOOL_SUCCESS)
            continue;
        for (size_t j = 0; j < recording->recorder.instructionCount; j++) {
            RecorderInstruction *instruction = &recording->instructions[j];
            if (recording->instructionIds[j].functionIndex != function->sentIndex)
                continue;
            instruction->pc = pc + recording->instructionIds[j].offset;
            instruction->loopBeginPc += instruction->loopEndPc ? pc : 0;
            instruction->loopEndPc += instruction->loopEndPc ? pc : 0;
        }
    }
}

// An older Compute Sanitizer library rejects the newer points, so only the needed ones are used.
static bool instrumentModule(const Recording *recording, unsigned opcodeClasses, Error *error) {
    const bool hasAsync = opcodeClasses & OPCODE_ASYNC,
               hasSpinLoop = recording->recorder.hasSpinLoop;
    const struct {
        const char *callbackName;
        uint32_t point;
        bool isNeeded;
    } patches[] = {
        {"onGlobalAccess", TOOL_INSTRUCTION_GLOBAL_MEMORY_ACCESS, true},
        {"onSharedAccess", TOOL_INSTRUCTION_SHARED_MEMORY_ACCESS, true},
        {"onClusterAccess", TOOL_INSTRUCTION_REMOTE_SHARED_MEMORY_ACCESS,
         recording->context->arch >= 90},
        {"onAsyncReduction", TOOL_INSTRUCTION_ASYNC_REDUCTION, hasAsync},
        {"onGlobalBulkReduction", TOOL_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL, hasAsync},
        {"onClusterBulkReduction", TOOL_INSTRUCTION_BULK_REDUCTION_SHARED_TO_SHARED, hasAsync},
        {"onBarrier", TOOL_INSTRUCTION_BARRIER, hasSpinLoop},
        {"onThreadExit", TOOL_INSTRUCTION_BLOCK_EXIT, hasSpinLoop},
    };
    CUmodule module = recording->target.module;
    bool ok = true;
    pthread_mutex_lock(&patchMutex);
    for (size_t i = 0; ok && i < ARRAY_SIZE(patches); i++)
        if (patches[i].isNeeded)
            ok = SANITIZER_CALL(error, sanitizerPatchInstructions, patches[i].point, module,
                                patches[i].callbackName);
    ok = ok && SANITIZER_CALL(error, sanitizerPatchModule, module);
    pthread_mutex_unlock(&patchMutex);
    return ok;
}

// The tracer holds every launch in memory, so a process that has sent much gets a lower limit.
static RecorderWord getWordLimit(void) {
    enum { FULL_SIZE_LAUNCH_COUNT = 8, LATER_LIMIT_DIVISOR = 16 };
    const RecorderWord limit =
        ((RecorderWord)Client_getSettings()->sizeLimitMib << 20) / sizeof(RecorderWord);
    return sentWordCount < FULL_SIZE_LAUNCH_COUNT * limit ? limit : limit / LATER_LIMIT_DIVISOR;
}

static CUdeviceptr toDeviceAddress(const void *pointer) {
    return (CUdeviceptr)(uintptr_t)pointer;
}

// The allocation holds the Recorder, its instructions, its attempts and its words. If the program
// leaves too little memory, the size limit is lowered.
static bool allocateRecorder(Recording *recording, Error *error) {
    Recorder *recorder = &recording->recorder;
    const size_t instructionBytes = recorder->instructionCount * sizeof(RecorderInstruction),
                 attemptCount =
                     recorder->hasCasLoop ? RECORDER_MAX_SMS * RECORDER_THREADS_PER_SM : 0,
                 headerBytes =
                     sizeof *recorder + instructionBytes + attemptCount * sizeof(RecorderAttempt);
    recorder->wordLimit = getWordLimit();
    CUdeviceptr address;
    CUresult status;
    for (;; recorder->wordLimit /= 2) {
        recorder->wordCapacity = recorder->wordLimit * (2 + RECORDER_MAX_HALVINGS) / 2;
        status = nvidia.cuMemAlloc(&address,
                                   headerBytes + recorder->wordCapacity * sizeof(RecorderWord));
        if (status != CUDA_ERROR_OUT_OF_MEMORY || recorder->wordLimit <= MIN_WORD_LIMIT)
            break;
    }
    if (!Nvidia_checkDriver("cuMemAlloc", status, error))
        return false;
    recording->deviceRecorder = (Recorder *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
    recorder->instructions = (RecorderInstruction *)(recording->deviceRecorder + 1);
    recorder->attempts = (RecorderAttempt *)(recorder->instructions + recorder->instructionCount);
    recorder->words = (RecorderWord *)(recorder->attempts + attemptCount);
    recorder->rankLimit = RECORDER_RANK_COUNT;
    return DRIVER_CALL(error, cuMemsetD8, address, 0, headerBytes) &&
           DRIVER_CALL(error, cuMemcpyHtoD, address, recorder, sizeof *recorder) &&
           DRIVER_CALL(error, cuMemcpyHtoD, toDeviceAddress(recorder->instructions),
                       recording->instructions, instructionBytes);
}

// Instrumentation changes the attributes, so this precedes it.
static bool describeLaunch(Recording *recording, LaunchShape shape, Error *error) {
    LaunchMessage *message = &recording->message;
    int registerCount = 0, sharedBytes = 0;
    const bool ok = DRIVER_CALL(error, cuFuncGetAttribute, &registerCount,
                                CU_FUNC_ATTRIBUTE_NUM_REGS, recording->target.function) &&
                    DRIVER_CALL(error, cuFuncGetAttribute, &sharedBytes,
                                CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, recording->target.function);
    *message = (LaunchMessage){.shape = shape,
                               .staticSharedBytes = (uint32_t)sharedBytes,
                               .registerCount = (uint32_t)registerCount,
                               .arch = recording->context->arch,
                               .smCount = recording->context->smCount,
                               .ordinal = recording->target.kernel->launchCount};
    memcpy(message->deviceName, recording->context->deviceName, sizeof message->deviceName);
    return ok;
}

void Recording_end(Recording *recording) {
    nvidia.sanitizerUnpatchModule(recording->target.module);
    if (recording->deviceRecorder)
        nvidia.cuMemFree(toDeviceAddress(recording->deviceRecorder));
    free(recording->instructionIds);
    free(recording->instructions);
}

bool Recording_begin(Recording *recording, Context *context, KernelHandle target, LaunchShape shape,
                     Error *error) {
    *recording = (Recording){.context = context, .target = target};
    if (!Context_prepare(context, error) || !describeLaunch(recording, shape, error))
        return false;
    const unsigned opcodeClasses = listInstructions(recording);
    if (opcodeClasses & OPCODE_CAS)
        requestCasLoops(recording);
    bool ok = (recording->recorder.instructionCount <= RECORDER_MAX_INSTRUCTIONS ||
               FAIL(error, ERROR_FAILED, "it has more than %d atomic instructions",
                    RECORDER_MAX_INSTRUCTIONS)) &&
              Nvidia_synchronizeContext(error) && instrumentModule(recording, opcodeClasses, error);
    if (ok)
        resolveInstructions(recording);
    ok = ok && allocateRecorder(recording, error) && Nvidia_synchronizeContext(error);
    if (!ok)
        Recording_end(recording);
    return ok;
}

// Copies the requests of the complete blocks to `words`, which has room for every reserved word.
// Only the pages that are written become resident.
static bool copyRequests(Recording *recording, RecorderWord *words, size_t deviceWordCount,
                         Error *error) {
    const Recorder *recorder = &recording->recorder;
    size_t keptCount = 0;
    for (size_t offset = 0, consumedCount = 1; offset < deviceWordCount && consumedCount;
         offset += consumedCount) {
        const size_t remainingCount = deviceWordCount - offset,
                     chunkCount =
                         remainingCount < COPY_CHUNK_WORDS ? remainingCount : COPY_CHUNK_WORDS;
        RecorderWord *chunk = words + keptCount;
        if (!DRIVER_CALL(error, cuMemcpyDtoH, chunk, toDeviceAddress(recorder->words + offset),
                         chunkCount * sizeof *words))
            return false;
        for (consumedCount = 0; chunkCount - consumedCount > RECORDER_REQUEST_WORDS;) {
            RecorderRequest request;
            memcpy(&request, chunk + consumedCount, sizeof request);
            const size_t wordCount =
                RECORDER_REQUEST_WORDS + (size_t)__builtin_popcount(request.laneMask);
            if (wordCount > chunkCount - consumedCount)
                break;
            if (RECORDER_BLOCK_RANK(request.blockIndex) < recorder->rankLimit) {
                memmove(words + keptCount, chunk + consumedCount, wordCount * sizeof *words);
                keptCount += wordCount;
            }
            consumedCount += wordCount;
        }
    }
    recording->message.wordCount = keptCount;
    return true;
}

static uint64_t countRecordedBlocks(const Recording *recording) {
    const uint32_t *gridSize = recording->message.shape.gridSize;
    const uint64_t blockCount = (uint64_t)gridSize[0] * gridSize[1] * gridSize[2];
    if (recording->recorder.rankLimit == RECORDER_RANK_COUNT)
        return blockCount;
    uint64_t recordedCount = 0;
    for (uint64_t blockIndex = 0; blockIndex < blockCount; blockIndex++)
        recordedCount += RECORDER_BLOCK_RANK(blockIndex) < recording->recorder.rankLimit;
    return recordedCount;
}

bool Recording_send(Recording *recording, uint32_t *launchIndex, Error *error) {
    Recorder *recorder = &recording->recorder;
    const size_t count = recorder->instructionCount;
    if (!Nvidia_checkDriver("the kernel", nvidia.cuCtxSynchronize(), error) ||
        !DRIVER_CALL(error, cuMemcpyDtoH, recorder, toDeviceAddress(recording->deviceRecorder),
                     sizeof *recorder) ||
        !DRIVER_CALL(error, cuMemcpyDtoH, recording->instructions,
                     toDeviceAddress(recorder->instructions), count * sizeof(RecorderInstruction)))
        return false;
    const size_t wordCount = recorder->reservedWordCount > recorder->wordCapacity
                                 ? recorder->overflowOffset
                                 : recorder->reservedWordCount;
    RecorderWord *words = Memory_allocLarge(wordCount * sizeof *words + 1);
    const bool ok = words ? copyRequests(recording, words, wordCount, error)
                          : FAIL(error, ERROR_FAILED, "out of host memory; lower --size-limit");
    const char *name = recording->target.kernel->name;
    if (ok) {
        recording->message.recordedBlockCount = countRecordedBlocks(recording);
        const MessagePart parts[] = {
            {&recording->message, sizeof recording->message},
            {recording->instructions, count * sizeof(RecorderInstruction)},
            {recording->instructionIds, count * sizeof(InstructionId)},
            {words, recording->message.wordCount * sizeof *words},
            {name, strlen(name) + 1},
        };
        sentWordCount += recording->message.wordCount;
        *launchIndex = Client_send(MESSAGE_LAUNCH, parts, ARRAY_SIZE(parts));
    }
    if (recorder->unknownUpdateCount)
        Client_sendOmission(name, "updates by an instruction that the tracer did not recognize",
                            recorder->unknownUpdateCount);
    free(words);
    return ok;
}
