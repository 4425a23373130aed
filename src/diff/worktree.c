/* `git worktree add` would leave a note in the user's repository, for good if we were killed. So a
 * copy is a repository of its own that borrows the objects. */
#include "diff/worktree.h"

#include <stdlib.h>
#include <string.h>

#include "bdn/sdk.h"
#include "host/embedded.h"
#include "host/error.h"
#include "host/paths.h"
#include "host/string_list.h"

static const char *const PROJECTS[] = {"*.??proj", "*.sln", "*.slnx", "*.cs", NULL};

/* A hook's variables would turn git back to the user's repository. */
static const char *const ENVIRONMENT[] = {"GIT_DIR",
                                          "GIT_WORK_TREE",
                                          "GIT_INDEX_FILE",
                                          "GIT_COMMON_DIR",
                                          "GIT_OPTIONAL_LOCKS=0",
                                          "GIT_TERMINAL_PROMPT=0",
                                          "MSBUILDDISABLENODEREUSE=1",
                                          "UseSharedCompilation=false",
                                          NULL};

/* Its output without the last line end, or NULL. */
static char *tool_ask(const char *folder, const char *const *argv, GError **error)
{
    g_auto(ToolResult) result = {0};
    TargetOptions options = {.argv = argv, .environment = ENVIRONMENT, .directory = folder};
    if (!tool_run(options, NULL, &result, error))
        return NULL;
    if (result.status != 0) {
        error_set(error, JITSCOPE_ERROR_FAILED, "%s",
                  *result.cause ? result.cause : "it said nothing");
        return NULL;
    }
    if (g_str_has_suffix(result.out, "\n"))
        result.out[strlen(result.out) - 1] = '\0';
    return g_steal_pointer(&result.out);
}

#define git_ask(folder, error, ...)                                                                \
    tool_ask(folder, (const char *[]){"git", __VA_ARGS__, NULL}, error)

static bool copy_make(Side side, const char *source, const char *commit, const char *top,
                      GError **error)
{
    const char *script = embedded_text("data/diff-copy.sh");
    g_autofree char *out = tool_ask(
        source, (const char *[]){"sh", "-c", script, "sh", side_name(side), commit, top, NULL},
        error);
    if (!out)
        g_prefix_error(error, "cannot copy the repository for the %s side: ", side_name(side));
    return out != NULL;
}

static bool revision_resolve(Worktrees *trees, const char *revision, GError **error)
{
    if (!(trees->checkout = git_ask(NULL, error, "rev-parse", "--show-toplevel"))) {
        g_prefix_error(error, "--base needs git, and a current folder within a checkout: ");
        return false;
    }
    g_autofree char *commit = g_strconcat(revision, "^{commit}", NULL);
    trees->commit =
        git_ask(NULL, NULL, "rev-parse", "--verify", "--quiet", "--end-of-options", commit);
    return trees->commit ||
           error_set(error, JITSCOPE_ERROR_FAILED,
                     "git knows no commit '%s' here. A shallow clone has to fetch it first, as "
                     "with `git fetch origin BRANCH`",
                     revision);
}

Worktrees *worktrees_new(const char *revision, Progress *progress, GError **error)
{
    g_autoptr(Worktrees) trees = g_new0(Worktrees, 1);
    g_autofree char *prefix = NULL;
    if (!revision_resolve(trees, revision, error) ||
        !(prefix = git_ask(NULL, error, "rev-parse", "--show-prefix")) ||
        !(trees->scratch = scratch_new(error)))
        return NULL;
    progress_note(progress, "Copying %s (%.10s) and the working tree", revision, trees->commit);
    /* Projects and solutions may go by the name of their folder. */
    g_autofree char *name = g_path_get_basename(trees->checkout);
    g_autofree char *home = realpath(scratch_path(trees->scratch), NULL);
    for (Side side = 0; side < SIDES; side++) {
        trees->tops[side] = g_build_filename(home, side_name(side), name, NULL);
        trees->folders[side] = g_canonicalize_filename(prefix, trees->tops[side]);
        if (!copy_make(side, trees->checkout, side == SIDE_OLD ? trees->commit : "HEAD",
                       trees->tops[side], error))
            return NULL;
        if (!g_file_test(trees->folders[side], G_FILE_TEST_IS_DIR)) {
            error_set(error, JITSCOPE_ERROR_FAILED,
                      "the %s side has no folder %s. Run diff from one that both have",
                      side_name(side), prefix);
            return NULL;
        }
    }
    return g_steal_pointer(&trees);
}

void worktrees_free(Worktrees *trees)
{
    if (!trees)
        return;
    scratch_free(trees->scratch);
    g_free(trees->checkout);
    g_free(trees->commit);
    for (Side side = 0; side < SIDES; side++) {
        g_free(trees->tops[side]);
        g_free(trees->folders[side]);
    }
    g_free(trees);
}

bool worktrees_build(const Worktrees *trees, Side side, const char *command, GError **error)
{
    g_autofree char *out =
        tool_ask(trees->folders[side], (const char *[]){"sh", "-c", command, NULL}, error);
    if (!out && !g_error_matches(*error, JITSCOPE_ERROR, JITSCOPE_ERROR_INTERRUPTED))
        g_prefix_error(error, "--build failed:\n");
    return out != NULL;
}

/* What follows a folder in a path that is it or lies under it; else NULL. */
static const char *path_under(const char *path, const char *folder)
{
    const char *rest = g_str_has_prefix(path, folder) ? path + strlen(folder) : NULL;
    return rest && (!*rest || *rest == '/') ? rest : NULL;
}

char *worktrees_path(const Worktrees *trees, Side side, const char *path)
{
    /* git names the checkout with its links followed, and the file itself may be yet to be built.
     */
    g_autofree char *current = realpath(".", NULL), *real = realpath(path, NULL);
    g_autofree char *plain = g_canonicalize_filename(path, current);
    const char *rest = path_under(plain, trees->checkout);
    rest = rest || !real ? rest : path_under(real, trees->checkout);
    return rest ? g_strconcat(trees->tops[side], rest, NULL) : g_steal_pointer(&plain);
}

static bool folder_has_project(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));)
        if (string_matches_any(name, PROJECTS))
            return true;
    return false;
}

/* As opposed to data. Taken from the checkout, it would make both sides run the same code. */
static bool is_program(const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return folder_has_project(path);
    return string_matches_any(path, PROJECTS) || g_str_has_suffix(path, ".dll") ||
           g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

/* The program may write to it, so it gets a copy, unless the checkout only links to it. */
static char *data_bring(const Worktrees *trees, const char *word, const char *copy, GError **error)
{
    g_autofree char *real = realpath(word, NULL), *folder = g_path_get_dirname(copy);
    if (!real || !path_under(real, trees->checkout))
        return g_canonicalize_filename(word, NULL);
    g_mkdir_with_parents(folder, 0700);
    g_autofree char *out =
        tool_ask(NULL, (const char *[]){"cp", "-RL", "--reflink=auto", real, copy, NULL}, error);
    if (!out)
        g_prefix_error(error, "cannot copy %s. Data outside the checkout needs no copy: ", word);
    return out ? g_strdup(copy) : NULL;
}

char *worktrees_word(const Worktrees *trees, Side side, const char *word, GError **error)
{
    g_autofree char *copy = worktrees_path(trees, side, word);
    g_autofree char *beside = g_canonicalize_filename(word, trees->folders[side]);
    bool is_inside = path_under(copy, trees->tops[side]) != NULL;
    if (!g_path_is_absolute(word) && path_exists(beside, ""))
        return g_strdup(word);
    if (is_inside && path_exists(copy, ""))
        return g_steal_pointer(&copy);
    if (!path_exists(word, "") || (!strchr(word, '/') && !strchr(word, '.')))
        return g_strdup(word);
    if (!is_inside)
        return g_canonicalize_filename(word, NULL);
    if (!is_program(word))
        return data_bring(trees, word, copy, error);
    error_set(error, JITSCOPE_ERROR_FAILED,
              "git does not have %s at that revision, and --build did not make it. Both sides "
              "need it, in a folder within the repository",
              word);
    return NULL;
}

void worktrees_restore_paths(const Worktrees *trees, Difference *difference)
{
    for (guint method = 0; method < difference->methods->len; method++) {
        GArray *changes = difference_method(difference, method)->changes;
        for (guint i = 0; i < changes->len; i++) {
            Change *change = &g_array_index(changes, Change, i);
            const char *rest =
                change->file ? path_under(change->file, trees->tops[change->side]) : NULL;
            if (rest)
                change->file = difference_text(difference, "%s%s", trees->checkout, rest);
        }
    }
}
