/* The JIT's reasons on their way from the wire into a profile, and the shape of IL. */
#include "unit.h"

#include <string.h>

#include "profile/reasons.h"
#include "profile/state.h"
#include "symbols/il.h"

enum {
    PID = 7,
    CALLER = 1,
    OTHER_CALLER,
    CALLEE,
    SQUARE = 0x9000,
    CIRCLE,
};

static DecodeResult tell(Profile *profile, Message message)
{
    WRITER_AUTO(frame);
    message_encode(&frame, &message);
    Cursor in = cursor_make(frame.data, frame.size);
    DecodeResult result = message_decode(&in, &message);
    if (result == DECODE_OK)
        profile_apply_message(profile, PID, &message);
    return result;
}

static const CodeVersion *compile(Profile *profile, uint32_t method, CompilationMessage how)
{
    how.address = (uint64_t)method << 12;
    tell(profile, (Message){MESSAGE_METHOD, .method = {method, .token = method, .name = "M"}});
    tell(profile, (Message){MESSAGE_CODE, 1, .code = {method, 0, how.address, 16, TIER_1}});
    assert_int_equal(tell(profile, (Message){MESSAGE_COMPILATION, 2, .compilation = how}),
                     DECODE_OK);
    return profile->code_versions->pdata[profile->code_versions->len - 1];
}

static CompilationMessage refusing(const InlineRefusal *refusal, const char *reason)
{
    return (CompilationMessage){.refusal_count = 1,
                                .refusals = refusal,
                                .reasons_size = (uint32_t)strlen(reason) + 1,
                                .reasons = reason};
}

TEST(only_a_lasting_refusal_holds_for_later_callers)
{
    for (uint8_t is_lasting = 0; is_lasting <= 1; is_lasting++) {
        g_autoptr(Profile) profile = profile_new();
        const CodeVersion *callee = compile(profile, CALLEE, (CompilationMessage){0});
        const CodeVersion *first =
            compile(profile, CALLER, refusing(&(InlineRefusal){CALLEE, 0, is_lasting}, "why"));
        const CodeVersion *later = compile(profile, OTHER_CALLER, (CompilationMessage){0});
        assert_string_equal(profile_inline_refusal(first, callee), "why");
        assert_int_equal(profile_inline_refusal(later, callee) != NULL, is_lasting);
        assert_null(profile_inline_refusal(first, later));
    }
}

TEST(a_reason_outside_its_text_is_refused)
{
    g_autoptr(Profile) profile = profile_new();
    Message message = {MESSAGE_COMPILATION, .compilation = refusing(&(InlineRefusal){1, 4}, "why")};
    assert_int_equal(tell(profile, message), DECODE_MALFORMED);
    message.compilation = refusing(&(InlineRefusal){1, 0}, "why");
    message.compilation.reasons_size--;
    assert_int_equal(tell(profile, message), DECODE_MALFORMED);
}

TEST(histograms_are_split_by_call_and_replaced_by_newer_ones)
{
    g_autoptr(Profile) profile = profile_new();
    tell(profile, (Message){MESSAGE_SYMBOL, .symbol = {CIRCLE, 0, SYMBOL_TYPE, 0, "Circle"}});
    const ReceiverCount seen[] = {
        {CALLER, SQUARE, 5, 8}, {CALLER, CIRCLE, 5, 24}, {CALLER, 0, 9, 3}};
    const CodeVersion *code =
        compile(profile, CALLER, (CompilationMessage){.receiver_count = 3, .receivers = seen});
    const GArray *histograms = profile_histograms(code->process, code->method);
    assert_int_equal(histograms->len, 2);
    const Histogram *first = &g_array_index(histograms, Histogram, 0);
    assert_string_equal(first->receivers[0].name, "Circle");
    assert_true(first->receivers[0].share == 0.75);
    assert_null(first->receivers[1].name);

    compile(profile, CALLER, (CompilationMessage){.receiver_count = 1, .receivers = seen});
    assert_int_equal(profile_histograms(code->process, code->method)->len, 1);
}

TEST(il_has_blocks_loops_and_static_reads)
{
    static const uint8_t il[] = {
        0x02, 0xfe, 0x0f, 0x26,       /* ldarg.0; localloc; pop */
        0x7e, 0x01, 0x00, 0x00, 0x04, /* again: ldsfld 04000001 */
        0x2d, 0xf9,                   /* brtrue.s again */
        0x2a,                         /* ret */
    };
    IlShape shape = il_shape(il, sizeof il);
    assert_int_equal(shape.instructions, 6);
    assert_int_equal(shape.blocks, 3);
    assert_int_equal(shape.local_uses, 1);
    assert_true(shape.has_loop && shape.has_stackalloc && !shape.has_tail_call);
    g_autoptr(GArray) reads = il_find_static_reads(il, sizeof il, 4, 5);
    assert_int_equal(reads->len, 1);
    assert_int_equal(g_array_index(reads, uint32_t, 0), 0x04000001);
    for (size_t size = 0; size < 11; size++)
        assert_false(il_shape(il, size).has_loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_lasting_refusal_holds_for_later_callers),
        cmocka_unit_test(a_reason_outside_its_text_is_refused),
        cmocka_unit_test(histograms_are_split_by_call_and_replaced_by_newer_ones),
        cmocka_unit_test(il_has_blocks_loops_and_static_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
