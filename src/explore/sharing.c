#include "explore/sharing.h"

#include "explore/conclusion.h"
#include "explore/storage.h"
#include "host/secrets.h"

static void doubts_hide(Doubts *doubts)
{
    for (guint i = 0; i < doubts->len; i++)
        secrets_cut_quotes(&doubts->items[i].text);
}

static void exploration_hide_secrets(Exploration *exploration)
{
    g_autoptr(Secrets) secrets = secrets_new();
    for (guint i = 0; i < exploration->studies->len; i++)
        secrets_disclose(secrets, exploration_study(exploration, i)->method->name);
    g_autofree char *command = exploration->name;
    exploration->name = secrets_mask_command(secrets, command);
    secrets_hide(secrets, &exploration->reason);
    doubts_hide(exploration->doubts);
    for (guint i = 0; i < exploration->studies->len; i++) {
        Study *study = exploration_study(exploration, i);
        doubts_hide(study->method->doubts);
        for (guint j = 0; j < study->experiments->len; j++)
            secrets_hide(secrets, &study_experiment(study, j)->detail);
    }
    for (guint i = 0; i < exploration->confirmations->len; i++)
        secrets_hide(secrets, &((Confirmation *)exploration->confirmations->pdata[i])->detail);
}

Result *result_load_shareable(Store *store, gint64 id, GError **error)
{
    Exploration *exploration = exploration_load(store, id, LOAD_TO_REPORT, error);
    if (!exploration)
        return NULL;
    exploration_hide_secrets(exploration);
    return result_new(exploration);
}
