// Locates the shared libraries that tracing needs. Each function returns an absolute path, which
// the caller frees, or NULL with ERROR_NO_GPU.
#pragma once

#include "util/error.h"

// atomscope's own injected library: beside the executable, or where `make install` puts it.
char *TracerLibraries_findInjection(Error *error);

// NVIDIA's libsanitizer-public.so: $ATOMSCOPE_SANITIZER, quickstart's download, or a toolkit's.
char *TracerLibraries_findSanitizer(Error *error);
