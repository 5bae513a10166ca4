// Usage: compile_cubin SOURCE ARCH [lines] >CUBIN. Compiles with NVRTC, so that the tests need no
// nvcc. Exits with 3 if no NVRTC supports ARCH.
#include <stdlib.h>

#include "codegen/compiler.h"
#include "util/file.h"

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    Error error;
    const CompileTarget target = {
        .arch = (uint32_t)strtoul(argv[2], NULL, 10), .maxWarpsPerSm = 8, .hasLineInfo = argc > 3};
    char *source =
        Compiler_open(target.arch, 0, &error) ? File_readText(argv[1], 1 << 20, &error) : NULL;
    if (!source) {
        fprintf(stderr, "%s\n", error.message);
        return Error_getExitCode(error.kind);
    }
    CompileOutput output;
    const bool ok = Compiler_compile(&output, source, target);
    if (ok)
        fwrite(output.cubin, 1, output.cubinSize, stdout);
    else
        fputs(output.log, stderr);
    CompileOutput_free(&output);
    free(source);
    return !ok;
}
