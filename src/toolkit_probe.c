// Reports which CUDA toolkit components the quickstart script must download. `toolkit-probe nvrtc`
// and `toolkit-probe nvdisasm` print one version of that component for each GPU that lacks a
// working one. With an ARCH argument, such as 90, they check that architecture instead, and need no
// driver. `toolkit-probe sanitizer` prints the driver's CUDA version if the Compute Sanitizer
// library is missing. The executable must be in the directory of atomscope, so that both find the
// same downloads.
#include <stdio.h>
#include <stdlib.h>

#include "backend/cuda/driver.h"
#include "codegen/compiler.h"
#include "codegen/launch_config.h"
#include "tracer/libraries.h"

// The only major version of nvdisasm that is published as a wheel, and its oldest architecture.
enum { NVDISASM_MAJOR_VERSION = 13, NVDISASM_MIN_ARCH = 75 };

// Compiling also detects an NVRTC that loads but lacks its builtins library.
static bool compileEmptyKernel(CompileOutput *output, uint32_t arch, int driverVersion) {
    Error error;
    return Compiler_open(arch, driverVersion, &error) &&
           Compiler_compile(
               output, "__global__ void probe() {}",
               (CompileTarget){arch, DeviceLimits_getForArch(arch).maxWarpsPerSm, false, false});
}

static void printMissingNvrtc(uint32_t arch, int driverVersion) {
    const char *overridePath = getenv("ATOMSCOPE_NVRTC");
    const int version = Compiler_getRecommendedVersion(arch, driverVersion);
    if ((overridePath && *overridePath) || !version ||
        (driverVersion && version / 1000 > driverVersion / 1000))
        return; // atomscope would not load the download
    CompileOutput output = {0};
    if (!compileEmptyKernel(&output, arch, driverVersion) || !Compiler_supportsAllVariants(arch))
        printf("%d.%d\n", version / 1000, version % 1000 / 10);
    CompileOutput_free(&output);
}

static void printMissingNvdisasm(uint32_t arch, int driverVersion) {
    CompileOutput output = {0};
    if (arch >= NVDISASM_MIN_ARCH && compileEmptyKernel(&output, arch, driverVersion)) {
        Error error;
        char *sass = Compiler_disassembleCubin(&output, &error);
        if (!sass)
            printf("%d\n", NVDISASM_MAJOR_VERSION);
        free(sass);
    }
    CompileOutput_free(&output);
}

static void printMissingSanitizer(void) {
    const char *overridePath = getenv("ATOMSCOPE_SANITIZER");
    Error error;
    Driver driver;
    char *path = TracerLibraries_findSanitizer(&error);
    if (!path && !(overridePath && *overridePath) && Driver_open(&driver, &error))
        printf("%d.%d\n", driver.version / 1000, driver.version % 1000 / 10);
    free(path);
}

// Returns 0 if the query fails.
static uint32_t getDeviceArch(Driver *driver, int deviceIndex) {
    CUdevice device = 0;
    int major = 0, minor = 0;
    CU_CALL(driver, cuDeviceGet, &device, deviceIndex);
    CU_CALL(driver, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
            device);
    CU_CALL(driver, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            device);
    return driver->hasFailed ? 0 : (uint32_t)(10 * major + minor);
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "sanitizer") == 0) {
        printMissingSanitizer();
        return 0;
    }
    const uint32_t requestedArch = argc == 3 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
    const char *component = argc == 2 || requestedArch >= MIN_ARCH ? argv[1] : "";
    const bool isNvrtc = strcmp(component, "nvrtc") == 0;
    if (!isNvrtc && strcmp(component, "nvdisasm") != 0) {
        fputs("usage: toolkit-probe nvrtc|nvdisasm [ARCH], or toolkit-probe sanitizer\n", stderr);
        return 2;
    }
    if (requestedArch) {
        (isNvrtc ? printMissingNvrtc : printMissingNvdisasm)(requestedArch, 0);
        return 0;
    }
    Driver driver;
    Error error;
    int gpuCount = 0;
    if (Driver_open(&driver, &error)) // atomscope itself reports a driver failure
        CU_CALL(&driver, cuDeviceGetCount, &gpuCount);
    for (int deviceIndex = 0; deviceIndex < gpuCount; deviceIndex++) {
        const uint32_t arch = getDeviceArch(&driver, deviceIndex);
        if (arch >= MIN_ARCH)
            (isNvrtc ? printMissingNvrtc : printMissingNvdisasm)(arch, driver.version);
    }
    return 0;
}
