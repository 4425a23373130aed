/* The names are those of clrconfigvalues.h and gcconfig.h in dotnet/runtime, and of the SDK's
 * Microsoft.NET.Sdk.targets. */
#include "compare/config/table.h"

#include <glib.h>

static const SettingRow rows[] = {
    {"TieredCompilation", VALUE_SWITCH, "System.Runtime.TieredCompilation", "TieredCompilation"},
    {"TieredPGO", VALUE_SWITCH, "System.Runtime.TieredPGO", "TieredPGO"},
    {"TC_QuickJit", VALUE_SWITCH, "System.Runtime.TieredCompilation.QuickJit",
     "TieredCompilationQuickJit"},
    {"TC_QuickJitForLoops", VALUE_SWITCH, "System.Runtime.TieredCompilation.QuickJitForLoops",
     "TieredCompilationQuickJitForLoops"},
    {"TC_CallCountThreshold", VALUE_NUMBER, "System.Runtime.TieredCompilation.CallCountThreshold"},
    {"TC_CallCountingDelayMs", VALUE_NUMBER,
     "System.Runtime.TieredCompilation.CallCountingDelayMs"},
    {"TC_BackgroundWorkerTimeoutMs", VALUE_NUMBER},
    {"TC_CallCounting", VALUE_SWITCH},
    {"TC_AggressiveTiering", VALUE_SWITCH},
    {"TC_OnStackReplacement", VALUE_SWITCH, .nickname = "OSR"},
    {"TC_OnStackReplacement_InitialCounter", VALUE_NUMBER},
    {"OSR_HitLimit", VALUE_NUMBER},
    {"ReadyToRun", VALUE_SWITCH, .nickname = "R2R"},
    {"gcServer", VALUE_SWITCH, "System.GC.Server", "ServerGarbageCollection"},
    {"gcConcurrent", VALUE_SWITCH, "System.GC.Concurrent", "ConcurrentGarbageCollection"},
    {"GCRetainVM", VALUE_SWITCH, "System.GC.RetainVM", "RetainVMGarbageCollection"},
    {"GCDynamicAdaptationMode", VALUE_NUMBER, "System.GC.DynamicAdaptationMode",
     "GarbageCollectionAdaptationMode"},
    {"GCNoAffinitize", VALUE_SWITCH, "System.GC.NoAffinitize"},
    {"GCHeapCount", VALUE_NUMBER, "System.GC.HeapCount"},
    {"GCHeapHardLimit", VALUE_NUMBER, "System.GC.HeapHardLimit"},
    {"GCHeapHardLimitPercent", VALUE_NUMBER, "System.GC.HeapHardLimitPercent"},
    {"GCConserveMemory", VALUE_NUMBER, "System.GC.ConserveMemory", .nickname = "GCConserveMem"},
    {"GCLOHThreshold", VALUE_NUMBER, "System.GC.LOHThreshold"},
    {"GCgen0size", VALUE_NUMBER},
    {"PROCESSOR_COUNT", VALUE_DECIMAL},
};

const SettingRow *setting_row(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (g_str_equal(rows[i].key, key))
            return &rows[i];
    return NULL;
}

static bool names_match(const char *known, const char *name)
{
    return known && g_ascii_strcasecmp(known, name) == 0;
}

const SettingRow *setting_row_by_alias(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (names_match(rows[i].key, name) || names_match(rows[i].json, name) ||
            names_match(rows[i].property, name) || names_match(rows[i].nickname, name))
            return &rows[i];
    return NULL;
}

char *setting_row_value(const SettingRow *row, const char *value)
{
    guint64 number = g_ascii_strtoull(value, NULL, 16);
    if (row->kind == VALUE_SWITCH)
        return g_strdup(number ? "true" : "false");
    return g_strdup_printf("%" G_GUINT64_FORMAT, number);
}
