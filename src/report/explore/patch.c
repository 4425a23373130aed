#include "report/explore/patch.h"

#include "report/format/json.h"
#include "report/format/text.h"

char *patch_part_summary(const PatchPart *part)
{
    const char *text = part->text ? part->text : part->change;
    if (!part->text || !part->file || !part->line)
        return g_strdup(text);
    g_autofree char *name = g_path_get_basename(part->file);
    return g_strdup_printf("%s:%u: %s", name, part->line, text);
}

bool patch_is_partial(const Patch *patch)
{
    guint patched = patch_count(patch, PART_PATCHED);
    return patched > 0 && patched < patch->parts->len;
}

void patch_print_parts(FILE *out, const Patch *patch, const char *lead)
{
    for (guint i = 0; i < patch->parts->len; i++) {
        g_autofree char *summary = patch_part_summary(patch_part(patch, i));
        g_autofree char *what = text_safe(summary), *note = text_safe(patch_part(patch, i)->note);
        fprintf(out, "%s%s\n%s  %s\n", lead, what, lead, note);
    }
    if (patch_is_partial(patch))
        fprintf(out, "%s" PATCH_IS_PARTIAL "\n", lead);
}

json_t *patch_json(const Patch *patch)
{
    json_t *changes = json_array();
    for (guint i = 0; i < patch->parts->len; i++) {
        const PatchPart *part = patch_part(patch, i);
        json_array_append_new(
            changes, json_pack("{so so so so sb so}", "change", json_text(part->change), "text",
                               json_text(part->text), "file", json_text(part->file), "line",
                               part->line ? json_integer(part->line) : json_null(), "patched",
                               part->state == PART_PATCHED, "note", json_text(part->note)));
    }
    g_autofree char *root = patch_root(patch);
    g_autoptr(GString) diff = patch_diff(patch);
    return json_pack("{sb so so so}", "complete",
                     patch_count(patch, PART_PATCHED) == patch->parts->len, "root", json_text(root),
                     "diff", json_text(root ? diff->str : NULL), "changes", changes);
}

void patch_write(FILE *out, const Patch *patch)
{
    g_autoptr(GString) diff = patch_diff(patch);
    fprintf(out, "# jitscope patch%s\n", diff->len ? "" : ": there is nothing to apply");
    patch_print_parts(out, patch, "# ");
    fwrite(diff->str, 1, diff->len, out);
}
