/* The disassembler, the code hash and PerfScore, on code of the shapes that the JIT emits. */
#include "unit.h"

#include "code/code_hash.h"
#include "code/perfscore.h"

#include <math.h>
#include <string.h>

#define BASE UINT64_C(0x7f1200001000)
#define DECODE(code) decode(code, sizeof(code) - 1, BASE)

static Disasm *decode(const void *code, size_t size, uint64_t address)
{
    Disasm *disasm = disasm_new(code, size, address, NULL);
    if (!disasm)
        skip(); /* not x86-64 */
    return disasm;
}

static const char nested[] = "\x31\xc0"             /* 00 xor eax, eax */
                             "\x31\xc9"             /* 02 outer: xor ecx, ecx */
                             "\x39\xf1"             /* 04 inner: cmp ecx, esi */
                             "\x73\x11"             /* 06 jae throw */
                             "\x03\x04\x8f"         /* 08 add eax, [rdi+rcx*4] */
                             "\xff\xc1"             /* 0b inc ecx */
                             "\x39\xd1"             /* 0d cmp ecx, edx */
                             "\x7c\xf3"             /* 0f jl inner */
                             "\x41\xff\xc8"         /* 11 dec r8d */
                             "\x75\xec"             /* 14 jne outer */
                             "\x90\x90\xc3"         /* 16 nop; nop; ret */
                             "\xe8\x00\x10\x00\x00" /* 19 throw: call helper */
                             "\xcc";                /* 1e int3 */

TEST(finds_blocks_and_nested_loops)
{
    g_autoptr(Disasm) disasm = DECODE(nested);
    assert_int_equal(disasm->instruction_count, 15);
    assert_int_equal(disasm->block_count, 7);
    assert_int_equal(disasm->loop_count, 2);
    const Loop *inner = &disasm->loops[0], *outer = &disasm->loops[1];
    assert_true(inner->header == 2 && inner->last == 3 && inner->depth == 2 && inner->parent == 1);
    assert_true(outer->header == 1 && outer->last == 4 && outer->depth == 1);
    assert_true(disasm_loop_contains(disasm, 1, 3));
    assert_false(disasm_loop_contains(disasm, 0, 4));
    assert_false(disasm_loop_contains(disasm, 1, 5));
    assert_true(disasm->blocks[6].throws);
    const Instruction *call = &disasm->instructions[disasm_find(disasm, 0x1b)];
    assert_true(call->offset == 0x19 && call->flow == FLOW_CALL);
    assert_int_equal(call->target, BASE + 0x101e);
    assert_int_equal(call->target_index, DISASM_NONE);
    assert_int_equal(disasm_find(disasm, 0x1f), DISASM_NONE);
}

TEST(weighs_loops_and_ignores_throws)
{
    g_autoptr(Disasm) disasm = DECODE(nested);
    g_autofree double *weights = perfscore_block_weights(disasm);
    const double expected[] = {1, 16, 256, 256, 16, 1, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_float_equal(weights[i], expected[i], 1e-6);
}

TEST(a_loop_entered_in_the_middle_is_a_loop)
{
    g_autoptr(Disasm) disasm = DECODE("\x85\xff\x74\x02" /* test edi, edi; je middle */
                                      "\xff\xc0"         /* top: inc eax */
                                      "\xff\xce\x75\xfa" /* middle: dec esi; jne top */
                                      "\xc3");
    assert_int_equal(disasm->loop_count, 1);
    assert_true(disasm_loop_contains(disasm, 0, 1) && disasm_loop_contains(disasm, 0, 2));
}

TEST(a_switch_reaches_its_cases)
{
    g_autoptr(Disasm) disasm = DECODE("\x8b\x0c\xb8"                 /* top: mov ecx, [rax+rdi*4] */
                                      "\x48\x8d\x15\xf6\xff\xff\xff" /* lea rdx, [top] */
                                      "\x48\x01\xd1\xff\xe1"         /* add rcx, rdx; jmp rcx */
                                      "\xff\xc7\xeb\xed"             /* inc edi; jmp top */
                                      "\xc3");
    assert_true(disasm->blocks[0].is_switch);
    assert_int_equal(disasm->blocks[0].edge_count, 2);
    assert_int_equal(disasm->loop_count, 1);
}

static const char *name_all(uint64_t address, G_GNUC_UNUSED void *data)
{
    return address == UINT64_C(0x7f1234567890) ? "Square" : "cell";
}

TEST(formats_both_syntaxes_with_names)
{
    g_autoptr(Disasm) disasm = DECODE("\x48\xb8\x90\x78\x56\x34\x12\x7f\x00\x00"
                                      "\xff\x15\x10\x00\x00\x00"
                                      "\xff\x50\x20\xff\xe1\xe8\x00\x00\x00\x00"
                                      "\x8b\x47\xf8"
                                      "\x62\xf1\xfd\x48\x58\xc1"
                                      "\x0f\x4f\xc1\x0f\x93\xc0"
                                      "\x0f\x1f\x40\x00"
                                      "\x06");
    static const char *const expected[][3] = {
        {"mov rax, 0x7f1234567890", "mov rax, Square", "mov $Square, %rax"},
        {"call qword ptr [0x7f1200001020]", "call qword ptr [cell]", "call *cell"},
        {"call qword ptr [rax+0x20]", "call qword ptr [rax+0x20]", "call *0x20(%rax)"},
        {"jmp rcx", "jmp rcx", "jmp *%rcx"},
        {"call 0x7f120000101a", "call cell", "call cell"},
        {"mov eax, dword ptr [rdi-0x8]", "mov eax, dword ptr [rdi-0x8]", "mov -0x8(%rdi), %eax"},
        {"vaddpd zmm0, zmm0, zmm1", "vaddpd zmm0, zmm0, zmm1", "vaddpd %zmm1, %zmm0, %zmm0"},
        {"cmovg eax, ecx", "cmovg eax, ecx", "cmovg %ecx, %eax"},
        {"setae al", "setae al", "setae %al"},
        {"nop", "nop", "nop"},
        {"db 0x06", "db 0x06", ".byte 0x06"},
    };
    assert_int_equal(disasm->instruction_count, G_N_ELEMENTS(expected));
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        g_autofree char *plain = disasm_text(disasm, i, DISASM_INTEL, NULL, NULL);
        g_autofree char *named = disasm_text(disasm, i, DISASM_INTEL, name_all, NULL);
        g_autofree char *att = disasm_text(disasm, i, DISASM_ATT, name_all, NULL);
        assert_string_equal(plain, expected[i][0]);
        assert_string_equal(named, expected[i][1]);
        assert_string_equal(att, expected[i][2]);
    }
}

#define HASH(code) hash_of(code, sizeof(code) - 1, code_hash)
#define SHAPE(code) hash_of(code, sizeof(code) - 1, code_hash_shape)

static uint64_t hash_of(const char *code, size_t size, uint64_t (*hash)(const Disasm *))
{
    g_autoptr(Disasm) disasm = decode(code, size, BASE);
    g_autoptr(Disasm) moved = decode(code, size, BASE + 0x7700);
    assert_int_equal(hash(disasm), hash(moved));
    return hash(disasm);
}

#define TYPE(byte) "\x48\xb8" byte "\x78\x56\x34\x12\x7f\x00\x00"

TEST(the_hash_ignores_addresses_and_nothing_else)
{
    assert_int_equal(HASH(TYPE("\x10") "\xe8\x00\x10\x00\x00\xff\x15\x00\x20\x00\x00"),
                     HASH(TYPE("\x80") "\xe8\x44\x33\x22\x01\xff\x15\x08\x30\x00\x00"));
    assert_int_not_equal(HASH(TYPE("\x10") TYPE("\x10")), HASH(TYPE("\x10") TYPE("\x20")));
    assert_int_not_equal(HASH("\x8b\x47\x08"), HASH("\x8b\x47\x10")); /* another field */
    assert_int_not_equal(HASH("\x8b\x47\x08"), HASH("\x8b\x4f\x08")); /* another register */
    assert_int_not_equal(HASH("\xb8\x01\x02\x03\x04"), HASH("\xb8\x01\x02\x03\x05"));
    assert_int_not_equal(HASH("\x74\x00\x90\xc3"), HASH("\x74\x01\x90\xc3"));
    assert_int_equal(SHAPE("\xb8\x01\x02\x03\x04"), SHAPE("\xb8\x01\x02\x03\x05"));
    assert_int_equal(SHAPE("\x7e\x00\xc3"), SHAPE("\x7f\x00\xc3")); /* jle and jg */
    assert_int_not_equal(SHAPE("\x01\xc8"), SHAPE("\x29\xc8"));
}

/* mov [rbp-8], COOKIE; cmp [rbp-8], COOKIE; je over; call fail_fast; over: ret */
#define GUARDED(cookie)                                                                            \
    "\x48\xc7\x45\xf8" cookie "\x48\x81\x7d\xf8" cookie "\x74\x05\xe8\x00\x10\x00\x00\xc3"

TEST(the_hash_ignores_the_stack_cookie)
{
    assert_int_equal(HASH(GUARDED("\x11\x22\x33\x04")), HASH(GUARDED("\x55\x66\x77\x08")));
}

static double score_of(const char *before, const char *inside)
{
    g_autoptr(GString) code = g_string_new(before);
    g_string_append_printf(code, "%s\xff\xce\x75%c\xc3", inside, (char)-(strlen(inside) + 4));
    g_autoptr(Disasm) disasm = decode(code->str, code->len, BASE);
    assert_int_equal(disasm->loop_count, 1);
    return perfscore_compute(disasm);
}

TEST(the_score_prefers_what_a_cse_does)
{
    const char *divide = "\xf7\xf9", *load = "\x8b\x47\x08", *copy = "\x89\xd8";
    assert_true(score_of(divide, copy) < score_of(copy, divide));
    assert_true(score_of(load, copy) < score_of(copy, load));
    assert_true(score_of("", load) < score_of("", divide));
}

TEST(a_test_for_an_empty_loop_does_not_lighten_the_loop)
{
    const char *divide = "\xf7\xf9", *guard = "\x85\xf6\x74\x06"; /* test esi, esi; je past */
    assert_float_equal(score_of(guard, divide) / score_of("", divide), 1, 0.02);
}

/* Mostly short branches, to make tangled graphs. */
static Disasm *random_code(GRand *random, size_t size)
{
    g_autofree uint8_t *code = g_malloc(size + 1);
    for (size_t i = 0; i < size; i++)
        code[i] = i % 2 == 0 && g_rand_boolean(random) ? 0x74 : (uint8_t)g_rand_int(random);
    return decode(code, size, BASE);
}

TEST(any_bytes_are_tiled_ordered_and_scored)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (size_t size = 0; size < 600; size++) {
        g_autoptr(Disasm) disasm = random_code(random, size);
        uint32_t offset = 0;
        for (uint32_t i = 0; i < disasm->instruction_count; i++) {
            assert_int_equal(disasm->instructions[i].offset, offset);
            offset += disasm->instructions[i].length;
        }
        assert_int_equal(offset, size);
        g_autofree bool *placed = g_new0(bool, disasm->block_count);
        for (uint32_t i = 0; i < disasm->block_count; i++) {
            uint32_t from = disasm->order[i];
            const Block *block = &disasm->blocks[from];
            assert_false(placed[from]);
            placed[from] = true;
            for (uint32_t edge = 0; edge < block->edge_count; edge++) {
                uint32_t to = disasm->edges[block->first_edge + edge];
                assert_true(!placed[to] ||
                            disasm_loop_contains(disasm, disasm->blocks[to].loop, from));
            }
        }
        double score = perfscore_compute(disasm);
        assert_true(isfinite(score) && score >= 0);
    }
}

TEST(refuses_code_past_the_limit)
{
    g_autoptr(GError) error = NULL;
    assert_null(disasm_new((const uint8_t *)"", DISASM_MAX_CODE_SIZE + 1, BASE, &error));
    assert_non_null(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_blocks_and_nested_loops),
        cmocka_unit_test(weighs_loops_and_ignores_throws),
        cmocka_unit_test(a_loop_entered_in_the_middle_is_a_loop),
        cmocka_unit_test(a_switch_reaches_its_cases),
        cmocka_unit_test(formats_both_syntaxes_with_names),
        cmocka_unit_test(the_hash_ignores_addresses_and_nothing_else),
        cmocka_unit_test(the_hash_ignores_the_stack_cookie),
        cmocka_unit_test(the_score_prefers_what_a_cse_does),
        cmocka_unit_test(a_test_for_an_empty_loop_does_not_lighten_the_loop),
        cmocka_unit_test(any_bytes_are_tiled_ordered_and_scored),
        cmocka_unit_test(refuses_code_past_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
