/* Patches are judged by git and by the C# compiler. */
#include "patch/csharp/attribute.h"
#include "patch/patch.h"
#include "patch/project.h"
#include "programs.h"

#include <glib/gstdio.h>

#define FIRST_METHOD 0x06000001

/* Runs a script with the folder as $0. */
static void shell(const char *script, const char *folder, const char *argument)
{
    g_free(output_of((const char *[]){"/bin/sh", "-ec", script, folder, argument, NULL}));
}

static void file_put(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

static char *file_get(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

/* What git makes of the text, given the edits' diff. */
static char *applied(const Edits *edits, const char *name)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autoptr(GString) diff = g_string_new(NULL);
    edits_write_diff(edits, name, diff);
    file_put(folder, name, edits->text);
    file_put(folder, "diff", diff->str);
    shell("cd \"$0\"; git apply --whitespace=nowarn diff", folder, NULL);
    char *text = file_get(folder, name);
    shell("rm -r \"$0\"", folder, NULL);
    return text;
}

TEST(git_applies_any_edits)
{
    static const char *const PIECES[] = {"a", "\tb é", "\n", "\n", "\n", "-- c\n", "\xe9"};
    static const char *const NAMES[] = {"A.cs", "a b é.cs", "q\"\\\t.cs"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 60; round++) {
        g_autoptr(GString) text = g_string_new("x"), wanted = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 0, 80); left > 0; left--)
            g_string_append(text, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
        g_autoptr(Edits) edits = edits_new(text->str, text->len);
        guint at = 0;
        for (guint start = g_rand_int_range(random, 0, (int)text->len); start < text->len;) {
            guint end = start + g_rand_int_range(random, 0, 4);
            const char *put = PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))];
            edits_replace(edits, start, MIN(end, text->len), "%s", put);
            g_string_append_printf(wanted, "%.*s%s", start - at, text->str + at, put);
            at = MIN(end, text->len);
            start = at + g_rand_int_range(random, 1, 40);
        }
        g_string_append(wanted, text->str + at);
        g_autofree char *result = applied(edits, NAMES[round % G_N_ELEMENTS(NAMES)]);
        assert_string_equal(result, wanted->str);
    }
}

#define USING "using System.Runtime.CompilerServices;"
#define NO_INLINING "[MethodImpl(MethodImplOptions.NoInlining)]"

TEST(a_change_is_laid_out_like_its_file)
{
    /* The code of F begins at the first 1. */
    static const char *const CASES[][2] = {
        {"\xef\xbb\xbf"
         "class A\r\n{\r\n\tint F() => 1;\r\n}",
         "\xef\xbb\xbf" USING "\r\n\r\nclass A\r\n{\r\n\t" NO_INLINING "\r\n\tint F() => 1;\r\n}"},
        {"// Licence\n\n/// A\nclass A { int F() => 1; }\n",
         "// Licence\n\n" USING "\n\n/// A\nclass A { " NO_INLINING " int F() => 1; }\n"},
        {"using System.IO;\nusing System.Text;\nclass A { int F() => 1; }\n",
         "using System.IO;\n" USING "\nusing System.Text;\nclass A { " NO_INLINING
         " int F() => 1; }\n"},
        {"namespace N\n{\n  using X;\n  class A { int F() => 1; }\n}\n",
         "namespace N\n{\n  " USING "\n  using X;\n  class A { " NO_INLINING
         " int F() => 1; }\n}\n"},
        {"namespace M { " USING " }\nclass A { int F() => 1; }\n",
         "namespace M { " USING " }\nclass A { [global::System.Runtime.CompilerServices.MethodImpl("
         "global::System.Runtime.CompilerServices.MethodImplOptions.NoInlining)] int F() => 1; "
         "}\n"},
        {"global using X;\nusing var f = Open();\nusing (f) { }\nint F() => 1;\n",
         "global using X;\n" USING "\nusing var f = Open();\nusing (f) { }\n" NO_INLINING
         "\nint F() => 1;\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(CsSource) source = cs_source_new(CASES[i][0], strlen(CASES[i][0]));
        g_autoptr(Edits) edits = edits_new(source->text, source->size);
        int inside = 0;
        while (!cs_is(source, inside, "1"))
            inside++;
        Declaration declaration;
        guint offset;
        assert_true(declaration_find(source, "F", inside, &declaration));
        assert_null(
            attribute_change(source, &declaration, 0, IMPLEMENTATION_NO_INLINING, edits, &offset));
        g_autofree char *result = applied(edits, "A.cs");
        assert_string_equal(result, CASES[i][1]);
    }
}

#define OFF "<TieredPGO>false</TieredPGO>"

TEST(a_project_gets_its_property)
{
    static const char *const CASES[][2] = {
        {"<Project>\r\n\t<PropertyGroup>\r\n\t\t<A />\r\n\t</PropertyGroup>\r\n</Project>",
         "<Project>\r\n\t<PropertyGroup>\r\n\t\t<A />\r\n\t\t" OFF
         "\r\n\t</PropertyGroup>\r\n</Project>"},
        {"<Project><PropertyGroup><TieredPGO>True</TieredPGO></PropertyGroup></Project>",
         "<Project><PropertyGroup>" OFF "</PropertyGroup></Project>"},
        {"<Project><!-- <PropertyGroup>" OFF "</PropertyGroup> --></Project>",
         "<Project><!-- <PropertyGroup>" OFF "</PropertyGroup> --><PropertyGroup>" OFF
         "</PropertyGroup></Project>"},
        {"<Project><PropertyGroup/><PropertyGroup Condition=\"x\">" OFF
         "</PropertyGroup></Project>",
         "<Project><PropertyGroup/><PropertyGroup Condition=\"x\">" OFF
         "</PropertyGroup><PropertyGroup>" OFF "</PropertyGroup></Project>"},
        {"<Project><PropertyGroup>" OFF "</PropertyGroup></Project>", NULL},
        {"no project", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Edits) edits = edits_new(CASES[i][0], strlen(CASES[i][0]));
        guint offset;
        assert_false(project_set_property(edits, "TieredCompilation", "true", &offset));
        assert_int_equal(project_set_property(edits, "TieredPGO", "false", &offset), !!CASES[i][1]);
        g_autofree char *result = CASES[i][1] ? applied(edits, "A.csproj") : NULL;
        assert_true(g_strcmp0(result, CASES[i][1]) == 0);
    }
}

/* It loses AggressiveOptimization if it has that, and otherwise gains NoInlining. As stored. */
static Decision *decision_for(CatalogModule *module, const char *path, uint32_t token)
{
    const guint skips = IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION;
    g_autoptr(Decision) decision = decision_new("inline:A.B@00000000=no", "refuse");
    decision->remedy = assembly_method_body(catalog_assembly(module), token).implementation & skips
                           ? remedy_of_options(NULL, token, 0, skips)
                           : remedy_of_options(NULL, token, IMPLEMENTATION_NO_INLINING,
                                               IMPLEMENTATION_AGGRESSIVE_INLINING);
    remedy_locate(decision->remedy, module, path);
    json_auto_t *stored = decision_to_json(decision);
    return decision_from_json(stored);
}

/* The others are state machines, an anonymous method, and constructors that are only initialisers.
 */
static bool is_listed_as_refused(const char *name)
{
    return g_regex_match_simple("Refused|>d__|<Anonymous>|Unsafe..cctor|^Tokens.Item", name, 0, 0);
}

TEST(every_kind_of_declaration_compiles_with_just_its_new_options)
{
    g_autofree char *path = program_path("Forms", "Release");
    g_autoptr(Catalog) catalog = catalog_new();
    CatalogModule *module = catalog_module(catalog, path, NULL);
    const Assembly *before = catalog_assembly(module);
    g_autoptr(Patch) patch = patch_new();
    g_autoptr(GString) wrong = g_string_new(NULL);
    g_autofree guint *wanted = g_new(guint, assembly_method_count(before));
    for (guint i = 0; i < assembly_method_count(before); i++) {
        g_autoptr(Decision) decision = decision_for(module, path, FIRST_METHOD + i);
        const Remedy *remedy = decision->remedy;
        patch_add(patch, decision, "Caller");
        patch_add(patch, decision, "Another");
        bool patched = patch_part(patch, 2 * i)->state == PART_PATCHED;
        if (!remedy->obstacle && patched == is_listed_as_refused(remedy->method))
            g_string_append_printf(wrong, "%s: %s\n", remedy->method,
                                   patch_part(patch, 2 * i)->note);
        wanted[i] = assembly_method_body(before, FIRST_METHOD + i).implementation;
        wanted[i] = patched ? (wanted[i] & ~remedy->remove) | remedy->add : wanted[i];
    }
    assert_string_equal(wrong->str, "");
    assert_true(patch_count(patch, PART_PATCHED) > 2 * 65);

    g_autofree char *root = patch_root(patch), *folder = g_dir_make_tmp(NULL, NULL);
    g_autoptr(GString) diff = patch_diff(patch);
    file_put(folder, "diff", diff->str);
    shell("cd \"$0\"; cp \"$1\"/*.cs* \"$1\"/*.props .; git apply --whitespace=nowarn diff;"
          "DOTNET_TieredPGO=0 dotnet build -c Release -o out --disable-build-servers >&2",
          folder, root);
    g_autofree char *rebuilt = g_build_filename(folder, "out", "Forms.dll", NULL);
    g_autoptr(Assembly) after = assembly_open(rebuilt, NULL);
    for (guint i = 0; i < assembly_method_count(before); i++) {
        assert_int_equal(assembly_method_body(after, FIRST_METHOD + i).implementation, wanted[i]);
        assert_int_equal(assembly_method_hash(after, FIRST_METHOD + i),
                         assembly_method_hash(before, FIRST_METHOD + i));
    }
    shell("rm -r \"$0\"", folder, NULL);
}

static void assert_refused(const Decision *decision, PartState state, const char *reason)
{
    g_autoptr(Patch) patch = patch_new();
    patch_add(patch, decision, "Caller");
    assert_int_equal(patch_part(patch, 0)->state, state);
    assert_non_null(strstr(patch_part(patch, 0)->note, reason));
    assert_null(patch_root(patch));
}

TEST(what_cannot_be_patched_says_why)
{
    g_autofree char *path = program_path("Forms", "Release");
    g_autofree char *library = library_path("10", "System.Linq.dll");
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Decision) foreign =
        decision_for(catalog_module(catalog, library, NULL), library, FIRST_METHOD);
    assert_refused(foreign, PART_UNPATCHABLE, "System.Linq.dll, which is part of .NET");

    g_autoptr(Decision) own = NULL;
    for (uint32_t token = FIRST_METHOD; !own || !strstr(own->remedy->method, "g__Twice"); token++) {
        decision_free(own);
        own = decision_for(catalog_module(catalog, path, NULL), path, token);
    }
    own->remedy->language = 8;
    assert_refused(own, PART_UNPATCHABLE, "needs C# 9");
    own->remedy->checksum[0] ^= 1;
    assert_refused(own, PART_STALE, "has changed since it was compiled");
    own->remedy->file[1] = '?';
    assert_refused(own, PART_UNPATCHABLE, "is not here");
}

TEST(only_a_method_that_changed_has_another_hash_after_edits)
{
    g_autofree char *first = program_path("Forms", "Release"),
                    *second = program_path("Forms", "Edited");
    g_autoptr(Assembly) before = assembly_open(first, NULL), after = assembly_open(second, NULL);
    g_autoptr(GHashTable) hashes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < assembly_method_count(after); i++)
        g_hash_table_add(hashes, GUINT_TO_POINTER(assembly_method_hash(after, FIRST_METHOD + i)));
    for (guint i = 0; i < assembly_method_count(before); i++) {
        g_autofree char *name = assembly_method_name(before, FIRST_METHOD + i);
        guint hash = assembly_method_hash(before, FIRST_METHOD + i);
        if (g_hash_table_contains(hashes, GUINT_TO_POINTER(hash)) ==
            g_str_has_prefix(name, "Tokens.Changed"))
            fail_msg("%s", name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(git_applies_any_edits),
        cmocka_unit_test(a_change_is_laid_out_like_its_file),
        cmocka_unit_test(a_project_gets_its_property),
        cmocka_unit_test(every_kind_of_declaration_compiles_with_just_its_new_options),
        cmocka_unit_test(what_cannot_be_patched_says_why),
        cmocka_unit_test(only_a_method_that_changed_has_another_hash_after_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
