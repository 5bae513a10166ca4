#!/bin/bash
# Compares src/tracer/injection/sanitizer_api.h with NVIDIA's headers, which are in the toolkit or
# in $SANITIZER_INCLUDE_DIR.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
cuda_root=$(sed -n 's/^#define CUDA_ROOT "\(.*\)"/\1/p' "$BUILD_DIR/config.h")
[ -n "$cuda_root" ] || skip_test "built without the CUDA toolkit"
include_directory=${SANITIZER_INCLUDE_DIR:-$cuda_root/compute-sanitizer/include}
grep -qs BULK_REDUCTION "$include_directory/sanitizer_patching.h" ||
    skip_test "the Compute Sanitizer headers of CUDA 13 are not installed"
header=$SOURCE_DIR/src/tracer/injection/sanitizer_api.h

{
    printf '#include <%s>\n' stddef.h sanitizer.h generated_cuda_meta.h
    printf '#define TOOL_OMIT_FUNCTIONS\n#include "%s"\n' "$header"
    sed -n 's/^ *TOOL_\([A-Za-z0-9_]*\) = .*/_Static_assert(TOOL_\1 == (int)SANITIZER_\1, "");/p' \
        "$header"
    # Each line has the two struct names, then members as NAME or OUR_NAME=THEIR_NAME.
    while read -r our_type their_type members; do
        for member in $members; do
            echo "_Static_assert(offsetof($our_type, ${member%=*}) ==" \
                "offsetof($their_type, ${member#*=}), \"\");"
        done
    done <<'END'
ToolApiCall Sanitizer_CallbackData isExit=callbackSite functionName functionParams
ToolApiCall Sanitizer_CallbackData functionReturnValue symbolName context
ToolLaunchParams cuLaunchKernel_params f gridSize=gridDimX blockSize=blockDimX sharedMemBytes
ToolLaunchParams cuLaunchKernel_params hStream kernelParams
ToolLaunchParams cuLaunchCooperativeKernel_params f sharedMemBytes hStream kernelParams
ToolLaunchExParams cuLaunchKernelEx_params config f kernelParams
ToolContextEvent Sanitizer_ResourceContextData context
ToolModuleEvent Sanitizer_ResourceModuleData context module cubinSize pCubin
ToolLaunchEvent Sanitizer_LaunchData context hStream module function functionName hLaunch
ToolGraphNodeEvent Sanitizer_GraphNodeLaunchData nodeType launchData
END
} >abi.c
assert_matches abi.c 'SANITIZER_CBID_LAUNCH_BEGIN'
cc -fsyntax-only -w -I"$include_directory" -I"$cuda_root/include" abi.c
