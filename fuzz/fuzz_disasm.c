/* Machine code comes from recordings and stores, so it can be any bytes. */
#include "code/code_hash.h"
#include "code/perfscore.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Disasm) disasm = disasm_new(data, size, UINT64_C(0x7f0000001000), NULL);
    if (!disasm)
        return 0;
    for (uint32_t i = 0; i < disasm->instruction_count; i++)
        g_free(disasm_text(disasm, i, i % 2 ? DISASM_INTEL : DISASM_ATT, NULL, NULL));
    code_hash(disasm);
    code_hash_shape(disasm);
    g_assert_true(perfscore_compute(disasm) >= 0);
    return 0;
}
