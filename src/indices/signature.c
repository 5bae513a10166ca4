#include "indices/signature.h"

#include <stdlib.h>

#include "util/memory.h"
#include "util/string_util.h"

// A command that saves `expression` as indices.npy. The path is an argument, never Python code.
#define SAVE_AS_NPY(module, expression)                                                            \
    "python3 -c 'import sys, numpy, " module "; numpy.save(\"indices.npy\", " expression ")'"

#define SELECT_COLUMN_ADVICE "convert it, with your column name for COLUMN"

const UnsupportedFormat PYTORCH_FORMAT = {
    "a PyTorch file", "convert its tensor (for a dict, add [\"KEY\"] before .numpy)",
    SAVE_AS_NPY("torch", "torch.load(sys.argv[1], \"cpu\", weights_only=True).numpy()")};
const UnsupportedFormat SPREADSHEET_FORMAT = {"a spreadsheet", "save it as CSV, or run",
                                              "soffice --headless --convert-to csv"};
const UnsupportedFormat SCIPY_UNSUPPORTED_FORMAT = {
    "a scipy.sparse matrix that is not in CSR, CSC or COO format", "convert it",
    "python3 -c 'import sys, scipy.sparse as s; s.save_npz(\"csr.npz\", "
    "s.load_npz(sys.argv[1]).tocsr())'"};

static const UnsupportedFormat PICKLE = {
    "a Python pickle", "loading it can run code, so convert it only if you trust it",
    SAVE_AS_NPY("pickle", "pickle.load(open(sys.argv[1], \"rb\"))")};
static const UnsupportedFormat PARQUET = {
    "a Parquet file", SELECT_COLUMN_ADVICE,
    SAVE_AS_NPY("pandas", "pandas.read_parquet(sys.argv[1])[\"COLUMN\"]")};
static const UnsupportedFormat ARROW_FILE = {
    "an Arrow or Feather file", SELECT_COLUMN_ADVICE,
    SAVE_AS_NPY("pandas", "pandas.read_feather(sys.argv[1])[\"COLUMN\"]")};
static const UnsupportedFormat ARROW_STREAM = {
    "an Arrow stream", SELECT_COLUMN_ADVICE,
    SAVE_AS_NPY("pyarrow", "pyarrow.ipc.open_stream(sys.argv[1]).read_all()[\"COLUMN\"]")};
static const UnsupportedFormat HDF5 = {"an HDF5 file",
                                       "convert it, with your dataset name for NAME",
                                       SAVE_AS_NPY("h5py", "h5py.File(sys.argv[1])[\"NAME\"]")};
static const UnsupportedFormat MATLAB = {
    "a MATLAB file", "convert it, with your variable name for NAME",
    SAVE_AS_NPY("scipy.io", "scipy.io.loadmat(sys.argv[1])[\"NAME\"]")};
static const UnsupportedFormat SQLITE = {
    "an SQLite database", "export a column, with your own query",
    "sqlite3 -cmd 'SELECT name FROM source' </dev/null >indices.txt"};
static const UnsupportedFormat IMAGE = {
    "an image", "convert its pixels, then pass --column all",
    SAVE_AS_NPY("PIL.Image", "numpy.asarray(PIL.Image.open(sys.argv[1]))")};
static const UnsupportedFormat GIT_LFS_POINTER = {"a Git LFS pointer, not the data",
                                                  "download the data", "git lfs pull --include"};
static const UnsupportedFormat UTF16_TEXT = {"UTF-16 text", "save it as UTF-8, or run",
                                             "iconv -f UTF-16 -t UTF-8 >indices.txt"};
static const UnsupportedFormat UTF32_TEXT = {"UTF-32 text", "save it as UTF-8, or run",
                                             "iconv -f UTF-32 -t UTF-8 >indices.txt"};
static const UnsupportedFormat HTML_PAGE = {"an HTML page, not the data", "download the raw file",
                                            NULL};
static const UnsupportedFormat SEVEN_ZIP_OR_RAR = {"a 7-Zip or RAR archive", "extract it",
                                                   "bsdtar -xf"};
static const UnsupportedFormat TRACE_STREAM = {
    "a trace", "pass it uncompressed, and with --site N if it comes from a pipe", NULL};
static const UnsupportedFormat LZ4 = {"an LZ4 file", "decompress it", "lz4 -d"};
static const UnsupportedFormat LZW = {"a compress (.Z) file", "decompress it", "gzip -dk"};

// Each signature is long enough that raw indices rarely match it.
static const struct {
    Signature signature;
    const UnsupportedFormat *format;
} UNSUPPORTED_SIGNATURES[] = {
    {SIGNATURE("\x80\x02\x8a\x0a\x6c\xfc\x9c"), &PYTORCH_FORMAT},
    {SIGNATURE("\x80\x04\x95????\0\0\0\0"), &PICKLE},
    {SIGNATURE("\x80\x05\x95????\0\0\0\0"), &PICKLE},
    {SIGNATURE("\x80?cnumpy"), &PICKLE},
    {SIGNATURE("\x80?cpandas"), &PICKLE},
    {SIGNATURE("\x80?cscipy"), &PICKLE},
    {SIGNATURE("\x80?ccollections"), &PICKLE},
    {SIGNATURE("\x80?]q\0"), &PICKLE},
    {SIGNATURE("\x80?}q\0"), &PICKLE},
    {SIGNATURE("PAR1\x15"), &PARQUET},
    {SIGNATURE("ARROW1"), &ARROW_FILE},
    {SIGNATURE("FEA1\0\0\0\0"), &ARROW_FILE},
    {SIGNATURE("\xff\xff\xff\xff???\0\x10\0\0\0\0\0\x0a\0"), &ARROW_STREAM},
    {SIGNATURE("\x89HDF\r\n"), &HDF5},
    {SIGNATURE("MATLAB 7.3 MAT-file"), &HDF5},
    {SIGNATURE("MATLAB 5.0 MAT-file"), &MATLAB},
    {SIGNATURE("SQLite format 3"), &SQLITE},
    {SIGNATURE("\xd0\xcf\x11\xe0\xa1\xb1"), &SPREADSHEET_FORMAT},
    {SIGNATURE("\x89PNG\r\n"), &IMAGE},
    {SIGNATURE("\xff\xd8\xff"), &IMAGE},
    {SIGNATURE("GIF8?a"), &IMAGE},
    {SIGNATURE("II*\0"), &IMAGE},
    {SIGNATURE("MM\0*"), &IMAGE},
    {SIGNATURE("RIFF????WEBP"), &IMAGE},
    {SIGNATURE("BM????\0\0\0\0??\0\0?\0\0\0"), &IMAGE},
    {SIGNATURE("P5\n"), &IMAGE},
    {SIGNATURE("P6\n"), &IMAGE},
    {SIGNATURE("version https://git-lfs"), &GIT_LFS_POINTER},
    {SIGNATURE("\xff\xfe\0\0?\0\0\0"), &UTF32_TEXT},
    {SIGNATURE("\xff\xfe"), &UTF16_TEXT},
    {SIGNATURE("\xfe\xff\0"), &UTF16_TEXT},
    {SIGNATURE("<!DOCTYPE html"), &HTML_PAGE},
    {SIGNATURE("<!doctype html"), &HTML_PAGE},
    {SIGNATURE("<html"), &HTML_PAGE},
    {SIGNATURE("7z\xbc\xaf\x27\x1c"), &SEVEN_ZIP_OR_RAR},
    {SIGNATURE("Rar!\x1a\x07"), &SEVEN_ZIP_OR_RAR},
    {SIGNATURE("\x04\x22\x4d\x18"), &LZ4},
    {SIGNATURE("\x1f\x9d\x90"), &LZW},
    {SIGNATURE("\211ATRACE\n"), &TRACE_STREAM},
};

bool Signature_matches(const Signature *signature, const InputBuffer *input) {
    if (InputBuffer_getUnreadBytes(input) < signature->offset + signature->length)
        return false;
    for (size_t i = 0; i < signature->length; i++)
        if (signature->pattern[i] != '?' &&
            signature->pattern[i] != input->cursor[signature->offset + i])
            return false;
    return true;
}

const UnsupportedFormat *UnsupportedFormat_find(const InputBuffer *input) {
    for (size_t i = 0; i < ARRAY_SIZE(UNSUPPORTED_SIGNATURES); i++)
        if (Signature_matches(&UNSUPPORTED_SIGNATURES[i].signature, input))
            return UNSUPPORTED_SIGNATURES[i].format;
    return NULL;
}

bool UnsupportedFormat_report(const UnsupportedFormat *format, const char *path, Error *error) {
    Error_set(error, ERROR_USAGE, "this is %s; %s", format->name, format->advice);
    if (!format->command)
        return false;
    char *quotedPath = NULL;
    size_t length;
    FILE *stream = Memory_exitIfNull(open_memstream(&quotedPath, &length));
    if (path && *path == '-') // the command must not parse it as an option
        fputs("./", stream);
    String_writeShellQuoted(stream, path ? path : "FILE");
    fclose(stream);
    String_appendFormat(error->message, sizeof error->message, ":\n  %s %s", format->command,
                        quotedPath);
    free(quotedPath);
    return false;
}
