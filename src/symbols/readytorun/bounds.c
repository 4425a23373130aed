/*
 * The IL offsets of precompiled code. The DebugInfo section is a sparse array by runtime function.
 * Each element is a list of (native step, IL offset, kind): as nibble-coded numbers in .NET 8 and
 * 9, and as bit fields of fixed widths since.
 */
#include "symbols/readytorun/readytorun.h"

#include "symbols/native_format.h"
#include "symbols/readytorun/internal.h"

enum {
    VERSION_BIT_FIELDS = 16,
    VERSION_LONG_HEADER = 17, /* also widens the kind by a bit */
    LONG_HEADER_EXTRA_SIZES = 4,
    KIND_BITS = 2,
    NIBBLE_BITS = 4,
    NIBBLE_VALUE_BITS = 3,
    NIBBLE_MORE = 1 << NIBBLE_VALUE_BITS,
    MAX_FIELD_BITS = 32,
    IL_OFFSET_BIAS = 3, /* makes room for epilog, prolog and none */
};

/* Hands out bits from the lowest of each byte up. */
typedef struct {
    Cursor bytes;
    uint64_t bits;
    unsigned count;
} BitReader;

static uint32_t read_bits(BitReader *reader, unsigned count)
{
    for (; reader->count < count; reader->count += CHAR_BIT)
        reader->bits |= (uint64_t)cursor_u8(&reader->bytes) << reader->count;
    uint64_t value = reader->bits & ((UINT64_C(1) << count) - 1);
    reader->bits >>= count;
    reader->count -= count;
    return (uint32_t)value;
}

static uint32_t read_number(BitReader *reader)
{
    uint32_t value = 0, nibble = 0;
    do {
        nibble = read_bits(reader, NIBBLE_BITS);
        value = value << NIBBLE_VALUE_BITS | (nibble & (NIBBLE_MORE - 1));
    } while (nibble & NIBBLE_MORE);
    return value;
}

static Cursor find_bounds(const ReadyToRun *image, uint32_t function)
{
    Cursor array = pe_range(&image->assembly->pe, readytorun_section(image, SECTION_DEBUG_INFO));
    BitReader header = {.bytes = native_array_get(array, function)};
    size_t start = header.bytes.offset;
    uint32_t back = native_unsigned(&header.bytes); /* to an earlier element that is the same */
    if (back != 0)
        cursor_seek(&header.bytes, start - back);

    uint32_t size = read_number(&header);
    if (size == 0 && image->major_version >= VERSION_LONG_HEADER) {
        size = read_number(&header);
        for (int i = 0; i < LONG_HEADER_EXTRA_SIZES; i++)
            read_number(&header);
    }
    read_number(&header); /* the size of the variables' locations */
    return cursor_take(&header.bytes, size);
}

/* A width of 0 stands for a nibble-coded number. */
static uint32_t read_field(BitReader *reader, unsigned width)
{
    return width ? read_bits(reader, width) : read_number(reader);
}

static bool read_bounds(const ReadyToRun *image, const ReadyToRunMethod *method, GArray *bounds)
{
    BitReader reader = {.bytes = find_bounds(image, method->function)};
    uint32_t count = read_number(&reader);
    unsigned step_bits = 0, il_bits = 0, kind_bits = 0;
    if (image->major_version >= VERSION_BIT_FIELDS) {
        step_bits = read_number(&reader) + 1;
        il_bits = read_number(&reader) + 1;
        kind_bits = KIND_BITS + (image->major_version >= VERSION_LONG_HEADER);
        reader = (BitReader){.bytes = reader.bytes};
    }
    if (step_bits > MAX_FIELD_BITS || il_bits > MAX_FIELD_BITS)
        return false;

    ReadyToRunBound bound = {0};
    for (; count > 0 && !reader.bytes.failed; count--) {
        if (kind_bits)
            read_bits(&reader, kind_bits);
        uint32_t step = read_field(&reader, step_bits);
        uint32_t biased_il = read_field(&reader, il_bits);
        if (!kind_bits)
            read_number(&reader);
        if (step > method->size - bound.native_offset || biased_il > INT32_MAX)
            return false;
        bound.native_offset += step;
        bound.il_offset = (int32_t)biased_il - IL_OFFSET_BIAS;
        g_array_append_val(bounds, bound);
    }
    return !reader.bytes.failed;
}

GArray *readytorun_method_bounds(const ReadyToRun *image, const ReadyToRunMethod *method)
{
    GArray *bounds = g_array_new(false, false, sizeof(ReadyToRunBound));
    if (!read_bounds(image, method, bounds))
        g_array_set_size(bounds, 0);
    return bounds;
}
