// The glyph sets for plots: braille, block elements and ASCII.
#pragma once

#include <stddef.h>

enum { GLYPH_MARKER_COUNT = 8, GLYPH_LEVEL_COUNT = 8, GLYPH_SHADE_COUNT = 5 };

enum { INCORRECT_MARKER = 'X' };             // the same in every glyph set; never a series marker
enum { MARKER_SQUARE = 2, MARKER_SITE = 4 }; // indices into Glyphs.markers
enum { CORNER_TOP_LEFT, CORNER_TOP_RIGHT, CORNER_BOTTOM_LEFT, CORNER_BOTTOM_RIGHT };

typedef struct {
    int dotColumnCount, dotRowCount; // canvas dots per cell
    const wchar_t *dotGlyphs;        // indexed by the row-major dot mask; NULL for braille
    const wchar_t *markers;          // GLYPH_MARKER_COUNT series markers
    const wchar_t *verticalBars;     // GLYPH_LEVEL_COUNT glyphs of increasing height
    const wchar_t *horizontalBars;   // GLYPH_LEVEL_COUNT glyphs of increasing width
    const wchar_t *shades;           // GLYPH_SHADE_COUNT glyphs of increasing density
    const wchar_t *corners;          // indexed by the CORNER_ constants
    wchar_t horizontalLine, verticalLine, yTick, xTick, cursorLine, dot, staleMarker, pointer,
        thickLine, sliderHandle, ellipsis;
    const char *plusMinus, *micro, *times, *noteMarker, *upDownKeys, *leftRightKeys;
} Glyphs;

// `name` is "braille", "block", "ascii", or NULL to select from the locale and TERM. A Unicode set
// changes a non-UTF-8 LC_CTYPE to C.UTF-8, and falls back to ASCII if that fails.
const Glyphs *Glyphs_select(const char *name);
