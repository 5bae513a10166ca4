// The `code` command: prints the CUDA C, PTX, SASS or PyTorch module of each point.
#include "autotune/workload.h"
#include "cli/commands/commands.h"
#include "cli/index_source.h"
#include "cli/session.h"
#include "codegen/compiler.h"
#include "codegen/launch_config.h"
#include "codegen/listing.h"
#include "io/atomic_file.h"

enum { MAX_LISTING_COUNT = 64 };

static bool isSourceLanguage(const Options *options) {
    return options->listingLanguage == LISTING_CUDA || options->listingLanguage == LISTING_TORCH;
}

// Uses --arch, or else the GPU's architecture. With no GPU and no --device, CUDA C output uses
// COMPILER_DEFAULT_ARCH, because that source also compiles for later architectures.
static bool resolveArch(const Options *options, uint32_t *arch, Error *error) {
    if ((*arch = options->arch))
        return true;
    Session session = {.measureOptions = options->measureOptions,
                       .noGpuHint = "With no GPU, specify an architecture, such as --arch sm_90."};
    Session_useBackend(&session, BACKEND_CUDA);
    const DeviceInfo *device = Session_waitForDevice(&session, error);
    *arch = device ? device->arch : COMPILER_DEFAULT_ARCH;
    Session_close(&session);
    return device || (isSourceLanguage(options) && !options->isBackendSpecified);
}

// For source output, applies the defaults of `advise`, and replaces --indices with --targets, set
// to the maximum index plus 1 so that the table has one row per index.
static bool resolveWorkload(Sweep *sweep, const Options *options, Error *error) {
    ValueList *indexFiles = &sweep->values[KNOB_INDICES];
    Indices indices = {0};
    if (!isSourceLanguage(options))
        return true;
    if (indexFiles->count) {
        if (!Options_readIndices(options, &indices, error))
            return false;
        Indices_printSummary(&indices);
        ValueList_addNumber(&sweep->values[KNOB_TARGETS], (double)indices.max + 1);
    }
    Workload_applyDefaults(sweep, &indices, options->listingLanguage == LISTING_TORCH);
    Indices_free(&indices);
    ValueList_free(indexFiles);
    return true;
}

static bool writeListings(FILE *stream, const Sweep *sweep, const Options *options, uint32_t arch,
                          Error *error) {
    const size_t pointCount = Sweep_countPoints(sweep);
    if (pointCount > (isSourceLanguage(options) ? 1 : MAX_LISTING_COUNT))
        return FAIL(error, ERROR_USAGE,
                    "the knob values make %zu points; the limit is 1 for --as cuda and torch, and "
                    "%d for ptx "
                    "and sass",
                    pointCount, MAX_LISTING_COUNT);
    // SASS is limited to the timed kernel. PTX is printed in full, so that it can be assembled.
    const ListingExtent extent =
        options->listingLanguage == LISTING_SASS ? LISTING_EXCERPT : LISTING_FULL;
    for (size_t i = 0; i < pointCount; i++) {
        const Point point = Sweep_getPoint(sweep, i);
        if (i)
            fputc('\n', stream);
        if (!Listing_write(stream, &point, arch, options->listingLanguage, extent, error))
            return false;
    }
    return true;
}

bool Code_run(const Options *options, Error *error) {
    static const char *const extensions[] = {[LISTING_CUDA] = ".cu .cuh .txt",
                                             [LISTING_PTX] = ".ptx .txt",
                                             [LISTING_SASS] = ".sass .txt",
                                             [LISTING_TORCH] = ".py"};
    AtomicFile file;
    if (!Output_checkExtensionInList(options->outputPath, extensions[options->listingLanguage],
                                     "the matching --as", error) ||
        !AtomicFile_open(&file, options->outputPath, options->canOverwrite, error))
        return false;
    Sweep sweep = Sweep_copy(&options->sweep);
    if (!sweep.values[KNOB_KERNEL].count)
        ValueList_addNumber(&sweep.values[KNOB_KERNEL],
                            options->listingLanguage == LISTING_TORCH ? KERNEL_VECTOR : KERNEL_RED);
    uint32_t arch;
    const bool ok = resolveArch(options, &arch, error) && resolveWorkload(&sweep, options, error) &&
                    Sweep_resolve(&sweep, DeviceLimits_getForArch(arch).maxWarpsPerSm, error) &&
                    writeListings(file.stream, &sweep, options, arch, error);
    Sweep_free(&sweep);
    if (!ok)
        AtomicFile_discard(&file);
    return ok && AtomicFile_commit(&file, error);
}
