/* Any bytes may be in a file that a PDB names. The first two choose the place and the change. */
#include "patch/csharp/attribute.h"
#include "patch/project.h"
#include "symbols/assembly.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const NAMES[] = {"F", "get_F", "op_F", "<F>b__0", "<F>g__F|0"};
    static const guint OPTIONS[] = {0, IMPLEMENTATION_NO_INLINING,
                                    IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION};
    if (size < 2)
        return 0;
    g_autofree char *text = g_strndup((const char *)data + 2, size - 2);
    g_autoptr(CsSource) source = cs_source_new(text, (guint)strlen(text));
    g_autoptr(Edits) edits = edits_new(text, source->size);
    g_autoptr(GString) diff = g_string_new(NULL);
    cs_token_at(source, data[0], data[1]);
    Declaration declaration;
    guint offset, option = data[1] % G_N_ELEMENTS(OPTIONS);
    if (data[0] < cs_count(source) &&
        declaration_find(source, NAMES[data[1] % G_N_ELEMENTS(NAMES)], data[0], &declaration))
        attribute_change(source, &declaration, OPTIONS[option],
                         OPTIONS[(option + 1) % G_N_ELEMENTS(OPTIONS)], edits, &offset);
    else
        project_set_property(edits, "TieredPGO", "false", &offset);
    edits_write_diff(edits, "file", diff);
    return 0;
}
