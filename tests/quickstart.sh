#!/bin/bash
# Tests what quickstart downloads, with the fake driver and a mock pip. The source tree is a mock
# whose Makefile copies the executables of this build.
# shellcheck source=tests/fault_injection/lib.sh
. "$SOURCE_DIR/tests/fault_injection/lib.sh"
use_fake_cuda
export FAKE_LIBRARY=$ATOMSCOPE_NVRTC PIP_LOG=$PWD/pip.log
unset ATOMSCOPE_NVRTC MAKEFLAGS MAKELEVEL

# Driver version 12.8 rejects an installed NVRTC 13. An installed NVRTC 12 would be used, so the
# test is skipped in that case.
export FAKE_DRIVER=12080
[ -n "$(FAKE_ARCH=75 "$BUILD_DIR/toolkit-probe" nvrtc)" ] || skip_test "NVRTC 12 is installed"

mkdir -p tree/scripts system
cp "$SOURCE_DIR/quickstart" tree
cp "$SOURCE_DIR/scripts/packages.sh" tree/scripts
cat >tree/configure <<'END'
#!/bin/bash
echo "$*" >>configure.log
if [[ -z $NO_HEADERS || $* = *--with-cuda=* ]]; then echo '#define HAVE_CUDA 1'; fi >config.h
printf 'abs_top_builddir = %s\natomscope toolkit-probe:\n\tcp "$(BUILD_DIR)"/$@ "$(BUILD_DIR)"/*.so .\n' \
    "$PWD" >Makefile
END
cat >system/python3 <<'END'
#!/bin/bash -e
[ "$3" = install ] || exit 0
while [ "$1" != --target ]; do shift; done
directory=$2/nvidia/component
mkdir -p "$directory"/{bin,include,lib}
cd "$directory"
for package in "${@:3}"; do
    echo "$package" >>"$PIP_LOG"
    [[ -z $PIP_FAILURE || $package != *$PIP_FAILURE* ]] || exit 1
    case $package in
    *nvrtc-cu12*)
        cp "$FAKE_LIBRARY" lib/libnvrtc.so.12
        echo 12090 >lib/libnvrtc.so.12.version
        touch lib/libnvrtc-builtins.so.12.9 include/nvrtc.h
        ;;
    *sanitizer*) touch lib/libsanitizer-public.so ;;
    *runtime*) touch include/cuda.h ;;
    *nvdisasm*) printf '#!/bin/sh\necho downloaded SASS\n' >bin/nvdisasm && chmod +x bin/nvdisasm ;;
    esac
done
END
cat >system/nvdisasm <<'END'
#!/bin/sh
[ "$FAKE_ARCH" -le 90 ] && echo system SASS
END
touch system/nvidia-smi
chmod +x tree/configure system/*
cp "$FAKE_LIBRARY" system/libnvrtc.so.12
export PATH=$PWD/system:$PATH LD_LIBRARY_PATH=$PWD/system:$LD_LIBRARY_PATH FAKE_NVRTC=12000
ATOMSCOPE=$PWD/tree/quickstart

# assert_downloads EXPECTED_PACKAGES EXPECTED_CODE ARGS...: runs quickstart with ARGS.
assert_downloads() {
    : >pip.log
    assert_exit_code "${@:2}"
    [ "$(xargs <pip.log)" = "$1" ] || fail_test "downloaded '$(xargs <pip.log)', expected '$1'"
}

# reset_build ARCH: removes the build directory, and sets the fake GPU's architecture to ARCH.
reset_build() {
    export FAKE_ARCH=$1
    rm -rf tree/build
}

nvrtc='nvidia-cuda-nvrtc-cu12==12.9.*' nvdisasm='nvidia-cuda-nvdisasm==13.*'

# A working toolkit needs no download, and a second quickstart run does not initialize the driver.
reset_build 75
assert_downloads '' 0 devices
assert_matches out 'nvrtc 12\.0'
FAULT='cuInit 0 0' assert_downloads '' 0 --version
[ ! -e tree/build/calls ] || fail_test "the second start called cuInit"

# Nothing is downloaded if there is no GPU, the GPU is unsupported, the driver is too old, or
# ATOMSCOPE_NVRTC is set.
reset_build 120
FAKE_GPUS=0 assert_downloads '' 0 --version
reset_build 61
assert_downloads '' 0 --version
reset_build 110
assert_downloads '' 0 --version
reset_build 120
ATOMSCOPE_NVRTC=$FAKE_LIBRARY assert_downloads '' 3 devices

# Unsetting ATOMSCOPE_NVRTC repeats the check. The system's NVRTC and nvdisasm lack sm_120.
FAKE_GPUS=2 assert_downloads "$nvrtc $nvdisasm" 0 devices
assert_matches err 'downloading NVRTC 12\.9'
assert_matches out 'sm_120 .*nvrtc 12\.9'
[ -f tree/build/cuda/lib/libnvrtc-builtins.so.12.9 ] || fail_test "the builtins library is missing"
assert_downloads '' 0 code --as sass
assert_matches out 'downloaded SASS'
[ ! -s err ] || fail_test "unexpected messages on the second start: $(cat err)"

# Only `trace` downloads the Compute Sanitizer library, and only once.
if [ -n "$(tree/build/toolkit-probe sanitizer)" ]; then
    sanitizer='nvidia-cuda-sanitizer-api-cu12==12.8.*'
    PIP_FAILURE=sanitizer assert_downloads "$sanitizer" 3 trace --output app.trace -- true
    assert_matches err 'could not download the Compute Sanitizer library'
    assert_downloads "$sanitizer" 0 trace --output app.trace -- true
    assert_not_matches err 'could not download'
    assert_downloads '' 1 trace --force --output app.trace -- false
fi

# The installed program does not depend on the build directory.
mkdir -p prefix/bin
mv tree/build/atomscope prefix/bin
make -s -C "$BUILD_DIR" -n install-exec-local bindir="$PWD/prefix/bin" >install.sh
(cd tree/build && sh ../../install.sh)
reset_build 120
ATOMSCOPE=prefix/bin/atomscope assert_exit_code 0 code --as sass
assert_matches out 'nvrtc 12\.9'
assert_matches out 'downloaded SASS'

# NVRTC 12.0 supports sm_90, but not all of its types.
reset_build 90
assert_downloads "$nvrtc" 0 devices
assert_matches out 'nvrtc 12\.9'

# A failed download is reported on every run, and retried only after toolkit-checked is removed.
reset_build 120
PIP_FAILURE=nvrtc assert_downloads "$nvrtc" 0 --batch --replay h100 --kernel red --conflict 1
assert_matches out RECORDED
assert_downloads '' 3 devices
assert_matches err 'could not download NVRTC 12\.9'
assert_matches err 'to retry, remove .*/tree/build/toolkit-checked$'
rm tree/build/toolkit-checked
PIP_FAILURE=nvdisasm assert_downloads "$nvrtc $nvdisasm" 0 devices
assert_matches err 'could not download nvdisasm'
assert_not_matches err 'could not download NVRTC'

# Without CUDA headers, a failed download does not cause later runs to rerun configure.
export NO_HEADERS=1
reset_build 120
PIP_FAILURE=nvrtc assert_downloads nvidia-cuda-nvrtc-cu12 0 --version
assert_downloads '' 0 --version
assert_matches err 'could not download NVRTC and the CUDA headers'
[ "$(wc -l <tree/build/configure.log)" = 1 ] || fail_test "configure ran more than once"
rm tree/build/toolkit-checked
assert_downloads "nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 $nvdisasm" 0 devices
assert_matches tree/build/configure.log 'with-cuda=cuda$'

# Without a GPU, only `quickstart sass` downloads NVRTC and nvdisasm.
rm system/nvidia-smi
export FAKE_GPUS=0
reset_build 120 # the system's nvdisasm fails
assert_downloads "nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 $nvdisasm" 0 sass
assert_matches out 'downloaded SASS'
assert_downloads '' 0 sass
