// The `trace` command: runs a program with the injected library, and writes its atomics to a file.
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/commands/commands.h"
#include "codegen/compiler.h"
#include "io/atomic_file.h"
#include "trace/trace_file.h"
#include "tracer/collector.h"
#include "tracer/libraries.h"
#include "tracer/program.h"
#include "util/memory.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

enum { DEFAULT_SHAPE_COUNT = 4, DEFAULT_SIZE_LIMIT_MIB = 256 };
enum { MAX_PRINTED_OMISSIONS = 8, MAX_PRINTED_NAME_LENGTH = 72 };
enum { EXIT_CODE_CANNOT_EXECUTE = 126, EXIT_CODE_NOT_FOUND = 127 }; // as in a shell

static bool checkUsage(const Options *options, Error *error) {
    const char *otherInjection = getenv(INJECTION_VARIABLE);
    if (!options->outputPath || strcmp(options->outputPath, "-") == 0)
        return FAIL(error, ERROR_USAGE,
                    "trace needs --output FILE; standard output belongs to the program");
    if (otherInjection && *otherInjection)
        return FAIL(error, ERROR_USAGE,
                    INJECTION_VARIABLE " is already set to %s; only one CUDA tool can be attached "
                                       "to a program",
                    otherInjection);
    return AtomicFile_checkWritable(options->outputPath, options->canOverwrite, error);
}

static bool fillSettings(TraceSettings *settings, const TraceOptions *options, Error *error) {
    *settings = (TraceSettings){
        .skippedLaunchCount = options->skippedLaunchCount,
        .launchCount = options->launchCount ? options->launchCount : 1,
        .shapeCount = options->shapeCount ? options->shapeCount : DEFAULT_SHAPE_COUNT,
        .sizeLimitMib = options->sizeLimitMib ? options->sizeLimitMib : DEFAULT_SIZE_LIMIT_MIB,
    };
    const char *nameFilter = options->nameFilter ? options->nameFilter : "";
    if (strlen(nameFilter) >= sizeof settings->nameFilter)
        return FAIL(error, ERROR_USAGE, "--match: longer than %zu bytes",
                    sizeof settings->nameFilter - 1);
    snprintf(settings->nameFilter, sizeof settings->nameFilter, "%s", nameFilter);
    return true;
}

static bool findSanitizer(TraceSettings *settings, Error *error) {
    char *path = TracerLibraries_findSanitizer(error);
    if (!path)
        return false;
    snprintf(settings->sanitizerPath, sizeof settings->sanitizerPath, "%s", path);
    free(path);
    return true;
}

static bool checkNvdisasm(Error *error) {
    char *version = Compiler_disassemble("", 0, "--version", error);
    if (!version)
        return FAIL(error, ERROR_NO_GPU,
                    "trace needs nvdisasm, from the CUDA toolkit, on the PATH; ./quickstart sass "
                    "downloads it");
    free(version);
    return true;
}

static char *formatCommandLine(const char *const *arguments) {
    char *text = NULL;
    size_t length;
    FILE *stream = Memory_exitIfNull(open_memstream(&text, &length));
    for (size_t i = 0; arguments[i]; i++) {
        fputs(i ? " " : "", stream);
        String_writeShellQuoted(stream, arguments[i]);
    }
    fclose(stream);
    return Memory_exitIfNull(text);
}

static bool writeTrace(const Trace *trace, const Options *options, Error *error) {
    AtomicFile file;
    if (!AtomicFile_open(&file, options->outputPath, options->canOverwrite, error))
        return false;
    if (TraceFile_write(trace, file.stream, error))
        return AtomicFile_commit(&file, error);
    AtomicFile_discard(&file);
    return false;
}

static ShortString abbreviateName(const char *name) {
    ShortString text = String_format("%.*s%s", MAX_PRINTED_NAME_LENGTH, name,
                                     strlen(name) > MAX_PRINTED_NAME_LENGTH ? "..." : "");
    String_sanitize(text.text);
    return text;
}

static void printOmissions(const Trace *trace) {
    for (size_t i = 0; i < trace->omissionCount && i < MAX_PRINTED_OMISSIONS; i++) {
        const TraceOmission *omission = &trace->omissions[i];
        fprintf(stderr, "atomscope: not recorded: %s: %s (count: %" PRIu64 ")\n",
                abbreviateName(omission->subject).text, String_sanitize(omission->reason),
                omission->count);
    }
    if (trace->omissionCount > MAX_PRINTED_OMISSIONS)
        fprintf(stderr, "atomscope: the report lists %zu more omissions\n",
                trace->omissionCount - MAX_PRINTED_OMISSIONS);
}

static void printSampledLaunches(const Trace *trace) {
    for (size_t i = 0; i < trace->launchCount; i++) {
        const TraceLaunch *launch = &trace->launches[i];
        if (launch->recordedBlockCount < TraceLaunch_getBlockCount(launch))
            fprintf(stderr,
                    "atomscope: sampled %" PRIu64 " of %" PRIu64
                    " blocks to stay within --size-limit: %s\n",
                    launch->recordedBlockCount, TraceLaunch_getBlockCount(launch),
                    abbreviateName(launch->kernelName).text);
    }
}

static const char *getPluralSuffix(uint64_t count, const char *suffix) {
    return count == 1 ? "" : suffix;
}

static void printSummary(const CollectedTrace *collected, const char *path) {
    const Trace *trace = &collected->trace;
    printSampledLaunches(trace);
    printOmissions(trace);
    uint64_t updateCount = 0;
    for (size_t i = 0; i < trace->siteCount; i++)
        updateCount += trace->sites[i].updateCount;
    if (trace->siteCount) {
        fprintf(stderr,
                "atomscope: recorded %" PRIu64 " atomic update%s at %zu site%s in %zu launch%s\n"
                "Next: atomscope report ",
                updateCount, getPluralSuffix(updateCount, "s"), trace->siteCount,
                getPluralSuffix(trace->siteCount, "s"), trace->launchCount,
                getPluralSuffix(trace->launchCount, "es"));
        String_writeShellQuoted(stderr, path);
        fputc('\n', stderr);
    } else if (trace->omissionCount) {
        fputs("atomscope: no atomics were recorded\n", stderr);
    } else if (collected->kernelCount) {
        fprintf(stderr,
                "atomscope: no atomics: the program launched %zu kernel%s, and the examined "
                "launches executed no atomic instruction\n",
                collected->kernelCount, getPluralSuffix(collected->kernelCount, "s"));
    } else {
        fprintf(stderr, "atomscope: no atomics: %s\n",
                collected->processCount
                    ? "the program initialized CUDA, but the Compute Sanitizer API reported no "
                      "kernel launch"
                    : "the program did not initialize CUDA on this machine");
    }
}

// Returns only after a failure of the tracer itself; otherwise exits as the program did.
static void traceProgram(const Options *options, Collector *collector, const char *injectionPath,
                         Error *error) {
    Program program;
    Program_prepare(&program);
    if (!Collector_start(collector, error))
        return;
    // NVRTC can initialize CUDA, so this process must not have these variables itself.
    const char *const variables[] = {INJECTION_VARIABLE, injectionPath, PROTOCOL_SOCKET_VARIABLE,
                                     collector->socketName, NULL};
    const int errorNumber = Program_start(&program, options->arguments, variables);
    if (errorNumber) {
        fprintf(stderr, "atomscope: cannot run %s: %s\n",
                abbreviateName(options->arguments[0]).text, strerror(errorNumber));
        exit(errorNumber == ENOENT ? EXIT_CODE_NOT_FOUND : EXIT_CODE_CANNOT_EXECUTE);
    }
    const int waitStatus = Program_wait(&program);
    CollectedTrace collected = Collector_finish(collector);
    collected.trace.command = formatCommandLine(options->arguments);
    const bool isWritten = writeTrace(&collected.trace, options, error);
    if (isWritten)
        printSummary(&collected, options->outputPath);
    Trace_free(&collected.trace);
    if (isWritten)
        Program_exitWithStatus(waitStatus);
}

bool Trace_run(const Options *options, Error *error) {
    Collector collector = {0};
    if (!checkUsage(options, error) ||
        !fillSettings(&collector.settings, &options->traceOptions, error))
        return false;
    char *injectionPath = TracerLibraries_findInjection(error);
    if (injectionPath && findSanitizer(&collector.settings, error) && checkNvdisasm(error))
        traceProgram(options, &collector, injectionPath, error);
    free(injectionPath);
    return false;
}
