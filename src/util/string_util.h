// String formatting and matching. Numbers always use a decimal point, because LC_NUMERIC is "C".
#pragma once

#include <stddef.h>
#include <stdio.h>

// The byte-order mark that Windows programs write at the start of a UTF-8 file.
#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

// Returns `text` after its byte-order mark, if it starts with one.
const char *String_skipByteOrderMark(const char *text);

// A string that is returned by value. `String_formatNumber(x).text` is valid until the end of the
// full expression.
typedef struct {
    char text[256];
} ShortString;

__attribute__((format(printf, 1, 2))) ShortString String_format(const char *format, ...);

// Appends to the string in `buffer`, truncating the result to `bufferSize` bytes.
__attribute__((format(printf, 3, 4))) void String_appendFormat(char *buffer, size_t bufferSize,
                                                               const char *format, ...);

// Appends `note` to `notes`, after "; " if `notes` is not empty. Truncates to `bufferSize` bytes.
void String_appendNote(char *notes, size_t bufferSize, const char *note);

// Formats `value` to three significant digits, without an exponent above 1e-6: 0.00123, 1.37, 118,
// 8350. NaN is "-".
ShortString String_formatNumber(double value);
enum { FORMATTED_NUMBER_WIDTH = 10 }; // the maximum length for values from 0 to 1e10

// Uses binary units: "512 B", "1.5 KiB", "64 MiB".
ShortString String_formatBytes(double bytes);

// Replaces, in place, each byte that is not part of a printable character with '?'. Only
// String_sanitizeMultiline keeps '\n' and '\t'. Call one of them on user input before printing it
// to a terminal. Both return `text`.
char *String_sanitize(char *text);
char *String_sanitizeMultiline(char *text);

// Prints the words of `text` and a newline, wrapped to 79 columns. The current line already has
// `column` characters, and no word starts before the column `indent`.
void String_printWrapped(FILE *stream, const char *text, int column, int indent);

// Writes `word` quoted as one shell word. A word with unprintable bytes uses $'...' quoting, with
// octal escapes.
void String_writeShellQuoted(FILE *stream, const char *word);

// Returns the index of `word` in `names`, ignoring case, or `nameCount` if it is absent.
size_t String_findIndex(const char *word, const char *const *names, size_t nameCount);

ShortString String_join(const char *const *names, size_t nameCount, const char *separator);

// Returns the candidate with the smallest edit distance to `word`, or NULL if none is similar.
const char *String_findClosestMatch(const char *word, const char *const *candidates,
                                    size_t candidateCount);

// Returns "; did you mean '<prefix><closest match>'?", or an empty string if there is no match.
ShortString String_formatSuggestion(const char *prefix, const char *word,
                                    const char *const *candidates, size_t candidateCount);
