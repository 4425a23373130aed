#include "stats/spell.h"

#include <glib.h>
#include <math.h>

/* Sizes of code are exact, since a few bytes between two variants matter. */
#define MOST_EXACT_BYTES 99999
/* From here on, three digits would round to 1000. */
#define NEXT_UNIT 999.5

G_GNUC_PRINTF(1, 2) static Spelt spell(const char *format, ...)
{
    Spelt spelt;
    va_list values;
    va_start(values, format);
    g_vsnprintf(spelt.text, sizeof spelt.text, format, values);
    va_end(values);
    return spelt;
}

Spelt spell_number(double value)
{
    double rounded_up = fabs(value) * 1000 / NEXT_UNIT;
    int decimals = isnormal(value) ? (int)CLAMP(2 - floor(log10(rounded_up)), 0, 9) : 0;
    return spell("%.*f", decimals, value);
}

/* Each unit is 1000 of the one before. */
static Spelt spell_scaled(double value, const char *const units[3])
{
    int unit = 0;
    for (; unit < 2 && fabs(value) >= NEXT_UNIT; unit++)
        value /= 1000;
    return spell("%s %s", spell_number(value).text, units[unit]);
}

Spelt spell_duration(double seconds)
{
    if (seconds == 0 || !(fabs(seconds) * 1000 < NEXT_UNIT))
        return spell("%.*f s", seconds == 0 ? 0 : 2, seconds);
    return spell_scaled(seconds * 1e9, (const char *[]){"ns", "us", "ms"});
}

Spelt spell_size(double bytes)
{
    if (fabs(bytes) <= MOST_EXACT_BYTES)
        return spell("%.0f bytes", bytes);
    return spell_scaled(bytes / 1000, (const char *[]){"kB", "MB", "GB"});
}

Spelt spell_times(double ratio)
{
    return spell("%.3fx", ratio);
}

Spelt spell_ratio(Ratio ratio)
{
    if (isnan(ratio.ratio))
        return spell("not measured");
    if (!isfinite(ratio.high) || ratio.low == ratio.high)
        return spell_times(ratio.ratio);
    return spell("%s [%.3f, %.3f]", spell_times(ratio.ratio).text, ratio.low, ratio.high);
}
