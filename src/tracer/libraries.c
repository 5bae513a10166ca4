#include "tracer/libraries.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/file.h"
#include "util/memory.h"

#define INJECTION_NAME "libatomscope-trace.so"
#define SANITIZER_NAME "libsanitizer-public.so"

// `directories` and `names` are colon-separated lists, and `directories` may be NULL. Returns the
// first readable DIRECTORY/NAME.
static char *findFile(const char *directories, const char *names) {
    char *directoryList = Memory_duplicateString(directories ? directories : ""), *result = NULL;
    for (char *rest = directoryList, *directory; !result && (directory = strsep(&rest, ":"));) {
        char *nameList = Memory_duplicateString(names);
        for (char *nameRest = nameList, *name;
             !result && *directory && (name = strsep(&nameRest, ":"));) {
            char *path = File_joinPath(directory, name);
            result = access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;
            free(path);
        }
        free(nameList);
    }
    free(directoryList);
    return result;
}

static char *findNearExecutable(const char *names) {
    char *executablePath = realpath("/proc/self/exe", NULL);
    char *result = executablePath ? findFile(dirname(executablePath), names) : NULL;
    free(executablePath);
    return result;
}

char *TracerLibraries_findInjection(Error *error) {
#ifdef HAVE_CUDA
    const char *failure = "cannot find " INJECTION_NAME " beside the executable or in "
                          "../lib/atomscope; run make or make install again";
#else
    const char *failure = "atomscope was built without the CUDA toolkit, which trace needs; "
                          "install it and configure again, or run ./quickstart on a GPU machine";
#endif
    char *path = findNearExecutable(INJECTION_NAME ":../lib/atomscope/" INJECTION_NAME);
    if (!path)
        Error_set(error, ERROR_NO_GPU, "%s", failure);
    return path;
}

// Relative to the root of NVIDIA's toolkit, conda's, a wheel or Debian's /usr.
#define TOOLKIT_PATHS(root)                                                                        \
    root "compute-sanitizer/" SANITIZER_NAME ":" root "lib/" SANITIZER_NAME ":" root               \
         "lib/nvidia-cuda-toolkit/compute-sanitizer/" SANITIZER_NAME

char *TracerLibraries_findSanitizer(Error *error) {
    const char *overridePath = getenv("ATOMSCOPE_SANITIZER");
    if (overridePath && *overridePath) {
        char *path = realpath(overridePath, NULL);
        if (!path)
            Error_set(error, ERROR_NO_GPU,
                      "no Compute Sanitizer library: %s (from ATOMSCOPE_SANITIZER) does not exist",
                      overridePath);
        return path;
    }
    const struct {
        const char *directories, *names;
    } locations[] = {
        {getenv("CUDA_HOME"), TOOLKIT_PATHS("")},
        {getenv("CUDA_PATH"), TOOLKIT_PATHS("")},
#ifdef CUDA_ROOT
        {CUDA_ROOT, TOOLKIT_PATHS("")},
#endif
        {getenv("PATH"), SANITIZER_NAME ":" TOOLKIT_PATHS("../")},
        {getenv("LD_LIBRARY_PATH"), SANITIZER_NAME},
        {"/usr/local/cuda:/opt/cuda", TOOLKIT_PATHS("")},
    };
    char *path =
        findNearExecutable("cuda/lib/" SANITIZER_NAME ":../lib/atomscope/lib/" SANITIZER_NAME);
    for (size_t i = 0; !path && i < ARRAY_SIZE(locations); i++)
        path = findFile(locations[i].directories, locations[i].names);
    if (!path)
        Error_set(error, ERROR_NO_GPU,
                  "no Compute Sanitizer library: trace needs " SANITIZER_NAME
                  ", from the CUDA toolkit; on a machine with an NVIDIA driver, ./quickstart trace "
                  "downloads it, or set ATOMSCOPE_SANITIZER to its path");
    return path;
}
