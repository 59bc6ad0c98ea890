#include "support.h"

static void knows_each_option_of(const char *command, const char *list) {
    hc_settings *settings = SETTINGS(command);
    char *names = read_file(list, NULL);
    int count = 0;
    for (char *name = strtok(names, "\n"); name; name = strtok(NULL, "\n"), count++) {
        EXPECT(hc_settings_set(settings, name, "1") == HC_OK || strstr(hc_last_error(), "cannot be \"1\""));
    }
    EXPECT(count > 20);
    free(names);
    hc_settings_free(settings);
}

static void refuses_bad_settings(void) {
    hc_settings *settings;
    FAILS(hc_settings_new("granger", &settings), INPUT, "cadre, slcd or forecast");
    FAILS(hc_settings_new(NULL, &settings), NULL, "command");
    settings = SETTINGS("cadre");
    FAILS(hc_settings_set(settings, "horizon", "3"), INPUT, "cadre has no setting \"horizon\"");
    FAILS(hc_settings_set(settings, "lags", "-1"), INPUT, "lags cannot be \"-1\"");
    FAILS(hc_settings_set(settings, "estimator", "best"), INPUT, "structured");
    FAILS(hc_settings_set(settings, "anomalies", "perhaps"), INPUT, "true or false");
    FAILS(hc_settings_set(settings, "lags", NULL), NULL, "value");
    FAILS(hc_settings_set(NULL, "lags", "1"), NULL, "settings");
    FAILS(hc_settings_add_rule(settings, "wish", "a", "b", 0), INPUT, "require");
    FAILS(hc_settings_add_rule(settings, "forbid", "a", "b", -2), INPUT, "HC_ANY");
    FAILS(hc_slcd_fit(settings, FILE_AT("table/data.csv"), pool, &(hc_slcd *){NULL}), INPUT, "\"slcd\"");

    hc_cadre *model;
    OK(hc_settings_set(settings, "latents", "1000000"));
    FAILS(hc_cadre_fit(settings, WORLD, pool, &model), INPUT, "1000000");
    hc_settings_free(settings);
}

void test_settings(void) {
    knows_each_option_of("cadre", "cadre.options");
    knows_each_option_of("slcd", "slcd.options");
    knows_each_option_of("forecast", "backtest.options");
    refuses_bad_settings();
}
