#include "support.h"

#include <pthread.h>

struct watch {
    pthread_t caller;
    // It cancels at the first share above this.
    double limit, latest;
    int calls;
    bool saw_activity;
};

static int on_progress(void *context, const char *activity, double share) {
    struct watch *watch = context;
    EXPECT(pthread_equal(pthread_self(), watch->caller));
    EXPECT(watch->calls++ == 0 ? share == 0 : watch->latest <= watch->limit && watch->latest <= share && share <= 1);
    watch->latest = share;
    watch->saw_activity |= *activity != 0;
    return share > watch->limit;
}

static void reports_and_cancels(void) {
    hc_settings *settings = SETTINGS("cadre", "latents", "0", "lags", "0");
    struct watch watch = {.caller = pthread_self(), .limit = 1};
    OK(hc_settings_on_progress(settings, on_progress, &watch));
    hc_cadre *model;
    OK(hc_cadre_fit(settings, WORLD, pool, &model));
    EXPECT(watch.calls >= 2 && watch.latest == 1 && watch.saw_activity);
    hc_cadre_free(model);

    watch = (struct watch){.caller = pthread_self(), .limit = -1};
    FAILS(hc_cadre_fit(settings, WORLD, pool, &model), CANCELLED, "cancelled");
    EXPECT(watch.calls == 1 && !model);
    hc_settings_free(settings);

    // Left alone, this fit would train for hours.
    settings =
        SETTINGS("cadre", "estimator", "paper", "latents", "1", "steps", "16000000", "width", "8", "batch", "16");
    watch = (struct watch){.caller = pthread_self(), .limit = 0};
    OK(hc_settings_on_progress(settings, on_progress, &watch));
    FAILS(hc_cadre_fit(settings, WORLD, pool, &model), CANCELLED, "cancelled");
    EXPECT(watch.latest < 0.1 && !model);
    hc_settings_free(settings);
}

struct share {
    const hc_settings *settings;
    hc_edge edges[MOST_EDGES];
    size_t count;
};

static void *fit_and_fail(void *context) {
    struct share *share = context;
    hc_cadre *model;
    EXPECT(!*hc_last_error());
    OK(hc_cadre_fit(share->settings, WORLD, pool, &model));
    OK(hc_graph_edges(hc_cadre_graph(model), share->edges, MOST_EDGES, &share->count));
    hc_cadre_free(model);
    FAILS(hc_graph_edges(NULL, NULL, 0, NULL), NULL, "graph");
    return NULL;
}

static void shares_handles_but_not_errors(void) {
    FAILS(hc_pool_new(1025, &(hc_pool *){NULL}), INPUT, "1024");
    hc_settings *settings = SETTINGS("cadre", "latents", "0", "lags", "0");
    struct share shares[2] = {{.settings = settings}, {.settings = settings}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) EXPECT(pthread_create(&threads[i], NULL, fit_and_fail, &shares[i]) == 0);
    for (int i = 0; i < 2; i++) EXPECT(pthread_join(threads[i], NULL) == 0);
    EXPECT(strstr(hc_last_error(), "1024") && shares[0].count > 0 && shares[0].count == shares[1].count);
    for (size_t i = 0; i < shares[0].count; i++) EXPECT(shares[0].edges[i].weight == shares[1].edges[i].weight);
    hc_settings_free(settings);
}

void test_threads(void) {
    // The tests after it show that the pool still works.
    FAILS(hc_pool_test_panic(pool), PANIC, "this panic was asked for");
    reports_and_cancels();
    shares_handles_but_not_errors();
}
