#include "codegen/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/element_type.h"
#include "util/file.h"
#include "util/memory.h"

void CompileOutput_free(CompileOutput *output) {
    free(output->cubin);
    free(output->ptx);
    free(output->log);
    *output = (CompileOutput){0};
}

int Compiler_getRecommendedVersion(uint32_t arch, int driverVersion) {
    // The output of nvrtcGetSupportedArchs in NVRTC 12.9. That version is preferred because it
    // needs only driver 525, and supports every GPU generation from sm_70 on.
    static const uint32_t archsOf12_9[] = {70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 103, 120, 121};
    for (size_t i = 0; i < ARRAY_SIZE(archsOf12_9); i++)
        if (arch == archsOf12_9[i])
            return 12090;
    if (arch == 88 || arch == 110)
        return 13000;
    // A later GPU is supported by the CUDA release of the driver that runs it.
    return driverVersion > 13000 && driverVersion < 14000 ? driverVersion : 0;
}

typedef struct {
    char text[PATH_MAX];
} Path;

// The directories of quickstart's downloads, relative to that of the executable: in the build
// directory, and after `make install` (see scripts/local.mk).
static const char *const DOWNLOAD_DIRECTORIES[] = {"cuda", "../lib/atomscope"};

static Path getDownloadPath(size_t directoryIndex, const char *name) {
    Path executable = {""}, path = {""};
    if (realpath("/proc/self/exe", executable.text))
        snprintf(path.text, sizeof path.text, "%s/%s/%s", dirname(executable.text),
                 DOWNLOAD_DIRECTORIES[directoryIndex], name);
    return path;
}

enum { SASS_MAX_BYTES = 1 << 24 };

// Returns 0 on success, or an errno value.
static int spawnNvdisasm(pid_t *childPid, const char *path, const char *option, int cubinFd,
                         int sassFd) {
    char name[] = "nvdisasm", printCodeFlag[] = "--print-code",
         lineInfoFlag[] = "--print-line-info-inline", inputPath[] = "/dev/stdin";
    char *const arguments[] = {name, printCodeFlag, lineInfoFlag, inputPath, (char *)option, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, cubinFd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, sassFd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, sassFd, STDERR_FILENO);
    const int errorNumber = posix_spawnp(childPid, path, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return errorNumber;
}

// If `path` does not exist, returns NULL and leaves `error` unchanged.
static char *runNvdisasm(const char *path, const void *image, size_t imageSize, const char *option,
                         Error *error) {
    const int cubinFd = memfd_create("cubin", MFD_CLOEXEC),
              sassFd = memfd_create("sass", MFD_CLOEXEC);
    const bool isWritten = sassFd >= 0 && write(cubinFd, image, imageSize) == (ssize_t)imageSize;
    pid_t childPid = 0;
    int waitStatus = 0;
    const int errorNumber =
        isWritten ? spawnNvdisasm(&childPid, path, option, cubinFd, sassFd) : errno;
    char *text = NULL;
    if (!errorNumber) {
        TEMP_FAILURE_RETRY(waitpid(childPid, &waitStatus, 0));
        text = File_readText(String_format("/dev/fd/%d", sassFd).text, SASS_MAX_BYTES, error);
    } else if (errorNumber != ENOENT && errorNumber != ENOTDIR) {
        Error_set(error, ERROR_FAILED, "cannot run %s: %s", path, strerror(errorNumber));
    }
    if (text && waitStatus != 0) {
        Error_set(error, ERROR_FAILED, "nvdisasm failed: %s", text);
        free(text);
        text = NULL;
    }
    close(cubinFd);
    close(sassFd);
    return text;
}

// Each nvdisasm supports a range of architectures, so a failure falls through to the next one.
char *Compiler_disassemble(const void *image, size_t imageSize, const char *option, Error *error) {
    Error_set(
        error, ERROR_FAILED,
        "SASS needs nvdisasm, from the CUDA toolkit, on the PATH; ./quickstart sass downloads it");
    char *text = runNvdisasm("nvdisasm", image, imageSize, option, error);
#ifdef CUDA_ROOT
    if (!text)
        text = runNvdisasm(CUDA_ROOT "/bin/nvdisasm", image, imageSize, option, error);
#endif
    for (size_t i = 0; !text && i < ARRAY_SIZE(DOWNLOAD_DIRECTORIES); i++)
        text =
            runNvdisasm(getDownloadPath(i, "bin/nvdisasm").text, image, imageSize, option, error);
    return text;
}

char *Compiler_disassembleCubin(const CompileOutput *output, Error *error) {
    return Compiler_disassemble(output->cubin, output->cubinSize, NULL, error);
}

#ifdef HAVE_CUDA
#include <dlfcn.h>
#include <nvrtc.h>

#include "util/dynamic_loader.h"

// clang-format off
#define NVRTC_FUNCTIONS(X) \
    X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcGetNumSupportedArchs) \
    X(nvrtcGetSupportedArchs) X(nvrtcCreateProgram) X(nvrtcDestroyProgram) \
    X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) \
    X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX)
// clang-format on

typedef struct {
    NVRTC_FUNCTIONS(SYMBOL_POINTER)
} Nvrtc;

// The library is loaded once per process, and is read-only after Compiler_open.
static Nvrtc nvrtc;
static int nvrtcMajor, nvrtcMinor;

static bool isArchSupported(uint32_t arch) {
    int archCount = 0;
    nvrtc.nvrtcGetNumSupportedArchs(&archCount);
    int *archs = Memory_allocZeroed((size_t)archCount, sizeof *archs);
    nvrtc.nvrtcGetSupportedArchs(archs);
    bool isSupported = false;
    for (int i = 0; i < archCount; i++)
        isSupported |= archs[i] == (int)arch;
    free(archs);
    return isSupported;
}

static ShortString formatRecommendation(uint32_t arch, int driverVersion) {
    const int version = Compiler_getRecommendedVersion(arch, driverVersion);
    if (!version)
        return String_format("install an NVRTC that supports sm_%u", arch);
    const bool needsNewerDriver = driverVersion && version / 1000 > driverVersion / 1000;
    return String_format("install NVRTC %d.%d%s", version / 1000, version % 1000 / 10,
                         needsNewerDriver ? " and driver 580 or later" : "");
}

// NVRTC loads its builtins library by name, and 13.0 has no RUNPATH to find it in its own
// directory. The dynamic loader resolves that name to a library that is already loaded.
static void preloadBuiltins(const char *nvrtcPath) {
    const char *lastSlash = strrchr(nvrtcPath, '/');
    if (!lastSlash)
        return;
    Path path;
    snprintf(path.text, sizeof path.text, "%.*s/libnvrtc-builtins.so.%d.%d",
             (int)(lastSlash - nvrtcPath), nvrtcPath, nvrtcMajor, nvrtcMinor);
    dlopen(path.text, RTLD_LAZY);
}

// If `path` cannot be loaded, leaves `error` unchanged, so that it describes the last library that
// was found and rejected.
static bool tryLoadLibrary(const char *path, uint32_t arch, int driverVersion, Error *error) {
#define NVRTC_SYMBOL_ENTRY(name) SYMBOL_ENTRY(Nvrtc, name)
    static const Symbol symbols[] = {NVRTC_FUNCTIONS(NVRTC_SYMBOL_ENTRY)};
    void *library = *path ? dlopen(path, RTLD_LAZY) : NULL;
    if (!library)
        return false;
    const char *missingSymbol =
        DynamicLoader_loadSymbols(library, symbols, ARRAY_SIZE(symbols), &nvrtc);
    if (!missingSymbol)
        nvrtc.nvrtcVersion(&nvrtcMajor, &nvrtcMinor);
    const ShortString recommendation = formatRecommendation(arch, driverVersion);
    if (missingSymbol || nvrtcMajor < 12) {
        Error_set(error, ERROR_NO_GPU, "%s is too old: %s", path, recommendation.text);
    } else if (driverVersion && nvrtcMajor > driverVersion / 1000) {
        Error_set(error, ERROR_NO_GPU, "the driver is too old for NVRTC %d.%d: %s", nvrtcMajor,
                  nvrtcMinor, recommendation.text);
    } else if (!isArchSupported(arch)) {
        Error_set(error, ERROR_NO_GPU, "NVRTC %d.%d cannot compile for sm_%u: %s", nvrtcMajor,
                  nvrtcMinor, arch, recommendation.text);
    } else {
        preloadBuiltins(path);
        return true;
    }
    dlclose(library);
    return false;
}

bool Compiler_open(uint32_t arch, int driverVersion, Error *error) {
    const char *overridePath = getenv("ATOMSCOPE_NVRTC");
    if (overridePath && *overridePath) {
        Error_set(error, ERROR_NO_GPU, "no NVRTC: cannot load %s (from ATOMSCOPE_NVRTC)",
                  overridePath);
        return tryLoadLibrary(overridePath, arch, driverVersion, error);
    }
    Error_set(error, ERROR_NO_GPU,
              "no NVRTC, CUDA's run-time compiler: %s, or set ATOMSCOPE_NVRTC to the path of "
              "libnvrtc.so",
              formatRecommendation(arch, driverVersion).text);
    // Try quickstart's downloads first: the system's NVRTC may support `arch`, but not every
    // variant.
    static const char *const downloadNames[] = {"lib/libnvrtc.so.13", "lib/libnvrtc.so.12"};
    for (size_t directoryIndex = 0; directoryIndex < ARRAY_SIZE(DOWNLOAD_DIRECTORIES);
         directoryIndex++)
        for (size_t nameIndex = 0; nameIndex < ARRAY_SIZE(downloadNames); nameIndex++)
            if (tryLoadLibrary(getDownloadPath(directoryIndex, downloadNames[nameIndex]).text, arch,
                               driverVersion, error))
                return true;
    static const char *const directories[] = {"", CUDA_ROOT "/lib64/", CUDA_ROOT "/lib/"};
    static const char *const versionSuffixes[] = {".13", ".12", ""};
    for (size_t versionIndex = 0; versionIndex < ARRAY_SIZE(versionSuffixes); versionIndex++)
        for (size_t directoryIndex = 0; directoryIndex < ARRAY_SIZE(directories); directoryIndex++)
            if (tryLoadLibrary(String_format("%slibnvrtc.so%s", directories[directoryIndex],
                                             versionSuffixes[versionIndex])
                                   .text,
                               arch, driverVersion, error))
                return true;
    return false;
}

ShortString Compiler_formatVersion(void) {
    return String_format("nvrtc %d.%d", nvrtcMajor, nvrtcMinor);
}

static bool isVersionAtLeast(int requiredMajor, int requiredMinor) {
    return nvrtcMajor > requiredMajor ||
           (nvrtcMajor == requiredMajor && nvrtcMinor >= requiredMinor);
}

// The variants that Compiler_checkVariantSupport rejects all need sm_90.
bool Compiler_supportsAllVariants(uint32_t arch) {
    return arch < 90 || isVersionAtLeast(12, 8);
}

bool Compiler_checkVariantSupport(const KernelVariant *variant, Error *error) {
    // NVRTC 12.5 to 12.7 can overwrite the high half of a peer block's address with the low half.
    if (variant->point.space == SPACE_CLUSTER && isVersionAtLeast(12, 5) &&
        !isVersionAtLeast(12, 8))
        return FAIL(error, ERROR_UNSUPPORTED,
                    "NVRTC %d.%d miscompiles atomics across a cluster: use 12.8 or later",
                    nvrtcMajor, nvrtcMinor);
    const bool needs128BitAtomics =
        Element_getInfo(&variant->point).sizeBytes == 16 && *variant->ptx.cas.text;
    const int requiredMinor = needs128BitAtomics                       ? 8
                              : strstr(variant->ptx.atom.text, ".v2.") ? 1
                                                                       : 0;
    return isVersionAtLeast(12, requiredMinor) ||
           FAIL(error, ERROR_UNSUPPORTED,
                "this type's instructions need NVRTC 12.%d or later, not %d.%d", requiredMinor,
                nvrtcMajor, nvrtcMinor);
}

static char *readProgramOutput(nvrtcProgram program, nvrtcResult (*getSize)(nvrtcProgram, size_t *),
                               nvrtcResult (*getData)(nvrtcProgram, char *), size_t *byteCount) {
    *byteCount = 0;
    getSize(program, byteCount);
    char *bytes = Memory_allocZeroed(*byteCount + 1, 1);
    getData(program, bytes);
    return bytes;
}

static bool compileWithOptions(CompileOutput *output, const char *source,
                               const char *const *options, int optionCount) {
    *output = (CompileOutput){0};
    nvrtcProgram program;
    nvrtcResult status = nvrtc.nvrtcCreateProgram(&program, source, "harness", 0, NULL, NULL);
    if (status == NVRTC_SUCCESS) {
        size_t byteCount;
        status = nvrtc.nvrtcCompileProgram(program, optionCount, options);
        if (status == NVRTC_SUCCESS) {
            output->cubin = readProgramOutput(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN,
                                              &output->cubinSize);
            output->ptx =
                readProgramOutput(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, &byteCount);
        } else {
            output->log = readProgramOutput(program, nvrtc.nvrtcGetProgramLogSize,
                                            nvrtc.nvrtcGetProgramLog, &byteCount);
        }
        nvrtc.nvrtcDestroyProgram(&program);
    } else {
        output->log = Memory_duplicateString(nvrtc.nvrtcGetErrorString(status));
    }
    return status == NVRTC_SUCCESS;
}

bool Compiler_compile(CompileOutput *output, const char *source, CompileTarget target) {
    // An SM has 65,536 registers, or 2,048 per lane, on every supported architecture.
    enum { REGISTERS_PER_LANE = 2048, REGISTER_GRANULARITY = 8 };
    const ShortString archOption = String_format("--gpu-architecture=sm_%u", target.arch);
    const ShortString registerOption =
        String_format("--maxrregcount=%u", REGISTERS_PER_LANE / target.maxWarpsPerSm /
                                               REGISTER_GRANULARITY * REGISTER_GRANULARITY);
    const char *options[7] = {archOption.text, "--std=c++17", registerOption.text,
                              "--device-int128", "--disable-warnings"};
    int optionCount = 5;
    if (isVersionAtLeast(12, 4)) // omits textures and the runtime API, to compile faster
        options[optionCount++] = "--minimal";
    if (target.isDebug)
        options[optionCount++] = "--device-debug";
    else if (target.hasLineInfo)
        options[optionCount++] = "--generate-line-info";
    return compileWithOptions(output, source, options, optionCount);
}

bool Compiler_compileToolsPatch(CompileOutput *output, const char *source, uint32_t arch) {
    const ShortString archOption = String_format("--gpu-architecture=sm_%u", arch);
    const char *const options[] = {archOption.text, "--ptxas-options=--compile-as-tools-patch"};
    return compileWithOptions(output, source, options, ARRAY_SIZE(options));
}

#else // configured without the toolkit

bool Compiler_open(uint32_t arch, int driverVersion, Error *error) {
    (void)arch;
    (void)driverVersion;
    return FAIL(error, ERROR_NO_GPU,
                "atomscope was built without the CUDA toolkit; for an NVIDIA GPU, install it and "
                "configure again; for PTX and SASS with no GPU, run ./quickstart sass");
}

ShortString Compiler_formatVersion(void) {
    return (ShortString){""};
}

bool Compiler_supportsAllVariants(uint32_t arch) {
    (void)arch;
    return false;
}

bool Compiler_checkVariantSupport(const KernelVariant *variant, Error *error) {
    return Compiler_open(variant->arch, 0, error);
}

bool Compiler_compile(CompileOutput *output, const char *source, CompileTarget target) {
    (void)source;
    (void)target;
    *output = (CompileOutput){.log = Memory_duplicateString("built without the CUDA toolkit")};
    return false;
}

bool Compiler_compileToolsPatch(CompileOutput *output, const char *source, uint32_t arch) {
    return Compiler_compile(output, source, (CompileTarget){.arch = arch});
}
#endif
