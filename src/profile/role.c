/* The names are those of CorInfoHelpFunc in corinfo.h, of the import cells of precompiled code, of
 * the helpers that System.Private.CoreLib implements, and of libcoreclr.so's and libc's symbols. */
#include "profile/role.h"

#include <stddef.h>

#define HELPER "CORINFO_HELP_"
#define SERVICES "System.Runtime.CompilerServices."
#define IL_STUB "dynamicClass.IL_STUB_"
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const struct {
    const char *name, *label;
    const char *const *prefixes; /* the longest that fits, of all roles, decides */
} ROLES[ROLE_COUNT] = {
    [ROLE_ALLOCATION] = {"allocation", "[allocation]",
                         NAMES(HELPER "NEW", HELPER "ALLOC_", HELPER "READYTORUN_NEW", "new ",
                               "System.String.FastAllocateString", "System.GC.Allocate",
                               "System.RuntimeTypeHandle.InternalAlloc", "JIT_New", "RhpNew",
                               "RhNew", "AllocateString_")},
    [ROLE_BOXING] = {"boxing", "[boxing]",
                     NAMES(HELPER "BOX", SERVICES "CastHelpers.Box", SERVICES "RuntimeHelpers.Box",
                           "JIT_Box")},
    [ROLE_COLLECTION] = {"collection", "[garbage collector]",
                         NAMES(HELPER "POLL_GC", HELPER "STOP_FOR_GC", "System.GC.Collect",
                               "System.GC._Collect", "System.GC.<_Collect>",
                               "System.Threading.Thread.PollGC")},
    [ROLE_CAST] = {"cast", "[cast]",
                   NAMES(HELPER "CHKCAST", HELPER "ISINSTANCEOF", HELPER "UNBOX", "is ", "cast to ",
                         SERVICES "CastHelpers.", SERVICES "CastCache.")},
    [ROLE_ARRAY_STORE] = {"array-store", "[array store check]",
                          NAMES(HELPER "ARRADDR_ST", HELPER "LDELEMA_REF",
                                SERVICES "CastHelpers.StelemRef",
                                SERVICES "CastHelpers.LdelemaRef")},
    [ROLE_WRITE_BARRIER] = {"write-barrier", "[write barrier]",
                            NAMES(HELPER "ASSIGN_REF", HELPER "CHECKED_ASSIGN_REF",
                                  HELPER "ASSIGN_BYREF", "JIT_WriteBarrier",
                                  "JIT_CheckedWriteBarrier", "JIT_ByRefWriteBarrier")},
    [ROLE_DISPATCH] = {"dispatch", "[interface dispatch]",
                       NAMES("interface dispatch", HELPER "INTERFACE")},
    [ROLE_GENERIC_LOOKUP] = {"generic-lookup", "[generic lookup]",
                             NAMES(HELPER "RUNTIMEHANDLE_", HELPER "VIRTUAL_FUNC_PTR",
                                   HELPER "GVMLOOKUP", "generic lookup of ",
                                   SERVICES "GenericsHelpers.", SERVICES "VirtualDispatchHelpers.",
                                   SERVICES "GenericCache<", "JIT_GenericHandle")},
    [ROLE_STATICS] = {"statics", "[statics]",
                      NAMES(HELPER "GET_", HELPER "GETSHARED_", HELPER "GETDYNAMIC_",
                            HELPER "GETGENERICS_", HELPER "GETPINNED_", HELPER "GETDIRECTON",
                            HELPER "GETSTATIC", HELPER "CLASSINIT", HELPER "INITCLASS",
                            HELPER "INITINSTCLASS", "statics of ", "thread statics of ",
                            "static constructor of ", SERVICES "StaticsHelpers.",
                            SERVICES "InitHelpers.")},
    [ROLE_INTEROP] = {"interop", "[P/Invoke transition]",
                      NAMES(HELPER "INIT_PINVOKE_FRAME", HELPER "JIT_PINVOKE_",
                            HELPER "JIT_REVERSE_PINVOKE_", HELPER "PINVOKE_CALLI",
                            IL_STUB "PInvoke", IL_STUB "ReversePInvoke", "System.StubHelpers.",
                            "JIT_InitPInvokeFrame", "JIT_PInvoke")},
    [ROLE_NATIVE] = {"native", "[native code]"},
    [ROLE_ZEROING] = {"zeroing", "[memset]",
                      NAMES(HELPER "MEMSET", HELPER "MEMZERO", HELPER "NATIVE_MEMSET",
                            "System.SpanHelpers.ClearWith", "System.SpanHelpers.ZeroMemory",
                            "System.Buffer.ZeroMemory", "System.Buffer._ZeroMemory",
                            "System.Buffer.__ZeroMemory", "memset", "__memset_", "JIT_MemSet")},
    [ROLE_COPY] = {"copy", "[memmove]",
                   NAMES(HELPER "MEMCPY", HELPER "BULK_WRITEBARRIER", HELPER "ASSIGN_STRUCT",
                         "System.SpanHelpers.Memmove", "System.Buffer.Memmove",
                         "System.Buffer._Memmove", "System.Buffer.__Memmove",
                         "System.Buffer.BulkMove", "System.Buffer._BulkMove",
                         "System.Buffer.__BulkMove", "memcpy", "memmove", "__memcpy_", "__memmove_",
                         "JIT_MemCpy")},
    [ROLE_LOCK] = {"lock", "[monitor]",
                   NAMES(HELPER "MON_", "System.Threading.Monitor.Enter",
                         "System.Threading.Monitor.ReliableEnter",
                         "System.Threading.Monitor.TryEnter", "System.Threading.Monitor.Exit",
                         "System.Threading.Lock.", "System.Threading.Lock+",
                         "System.Threading.ObjectHeader.", "JIT_Mon")},
    [ROLE_EXCEPTION] = {"exception", "[exception handling]",
                        NAMES(HELPER "THROW", HELPER "RETHROW", HELPER "RNGCHKFAIL",
                              HELPER "OVERFLOW", "Internal.Runtime.CompilerHelpers.ThrowHelpers.",
                              "System.Runtime.EH.", "System.Runtime.StackFrameIterator.",
                              "IL_Throw", "IL_Rethrow")},
    [ROLE_JIT] = {"jit", "[loading and compiling]",
                  NAMES(SERVICES "RuntimeHelpers.CompileMethod", "ThePreStub", "DelayLoad_")},
    [ROLE_PROFILING] = {"profiling", "[tiering counters]",
                        NAMES(HELPER "COUNTPROFILE", HELPER "CLASSPROFILE", HELPER "VALUEPROFILE",
                              HELPER "DELEGATEPROFILE", HELPER "VTABLEPROFILE", HELPER "PATCHPOINT",
                              HELPER "PARTIAL_COMPILATION")},
    [ROLE_ARITHMETIC] = {"arithmetic", "[arithmetic helper]",
                         NAMES(HELPER "DBL", HELPER "FLT", HELPER "LNG2", HELPER "ULNG2")},
    [ROLE_CALL_STUB] = {"call-stub", "[call stub]",
                        NAMES(IL_STUB "InstantiatingStub", IL_STUB "UnboxingStub",
                              IL_STUB "MulticastDelegate", IL_STUB "DelegateShuffleThunk",
                              "[ReadyToRun thunks]")},
    [ROLE_RUNTIME] = {"runtime", "[runtime]", NAMES(HELPER)},
};
// NOLINTEND(bugprone-suspicious-missing-comma)

const char *code_role_name(CodeRole role)
{
    return ROLES[role].name;
}

const char *code_role_label(CodeRole role)
{
    return ROLES[role].label;
}

CodeRole code_role_of_name(const char *name)
{
    CodeRole found = ROLE_NONE;
    size_t longest = 0;
    for (CodeRole role = 0; name && role < ROLE_COUNT; role++) {
        for (const char *const *prefix = ROLES[role].prefixes; prefix && *prefix; prefix++) {
            size_t length = 0;
            while ((*prefix)[length] && (*prefix)[length] == name[length])
                length++;
            if (!(*prefix)[length] && length > longest) {
                found = role;
                longest = length;
            }
        }
    }
    return found;
}
