// Finds the causal graph of three series, and then follows new rows as they come.
//
//     cc fit.c -I bindings/c/include -L target/release -Wl,-rpath,"$PWD/target/release" -lhindcause

#include <hindcause.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 300, COLUMNS = 3 };

static void check(hc_status status) {
    if (status != HC_OK) {
        fprintf(stderr, "hindcause: %s\n", hc_last_error());
        exit(1);
    }
}

static double noise(void) {
    return (double)rand() / RAND_MAX - 0.5;
}

// Rain fills the river a step later, and the river the lake a step after that.
static void advance(const double *before, double *now) {
    now[0] = noise();
    now[1] = 0.8 * before[0] + 0.3 * noise();
    now[2] = 0.6 * before[1] + 0.3 * noise();
}

int main(void) {
    static double values[ROWS][COLUMNS];
    for (size_t row = 1; row < ROWS; row++) advance(values[row - 1], values[row]);
    const char *names[COLUMNS] = {"rain", "river", "lake"};
    hc_data data = {.values = {.f64 = &values[0][0], .rows = ROWS, .columns = COLUMNS}, .names = names};

    hc_pool *pool;
    hc_settings *settings;
    hc_cadre *model;
    check(hc_pool_new(0, &pool));
    check(hc_settings_new("cadre", &settings));
    check(hc_settings_set(settings, "latents", "0"));  // What is not set is chosen from the data.
    check(hc_cadre_fit(settings, &data, pool, &model));

    const hc_note *note;
    for (size_t i = 0; (note = hc_notes_get(hc_cadre_notes(model), i)); i++) {
        if (note->kind == HC_WARNING) fprintf(stderr, "warning: %s\n", note->message);
    }

    const hc_graph *graph = hc_cadre_graph(model);
    size_t count;
    check(hc_graph_edges(graph, NULL, 0, &count));
    hc_edge *edges = calloc(count, sizeof *edges);
    check(hc_graph_edges(graph, edges, count, NULL));
    for (const hc_edge *edge = edges; edge < edges + count; edge++) {
        printf("%s -> %s, lag %zu: %.1f\n", hc_graph_name(graph, edge->cause), hc_graph_name(graph, edge->effect),
               edge->lag, edge->weight);
    }

    // A stream gives the weights, and any hidden drivers, at each new row.
    hc_stream *stream;
    check(hc_stream_new(model, &stream));
    double now[COLUMNS], *weights = calloc(count, sizeof *weights);
    hc_input row = {.f64 = now, .rows = 1, .columns = COLUMNS};
    hc_output current = {.f64 = weights, .rows = 1, .columns = count};
    advance(values[ROWS - 1], now);
    check(hc_stream_update(stream, &data.values, NULL, NULL));
    check(hc_stream_push(stream, &row, NULL, &current));
    if (count > 0) printf("The first weight is now %.1f.\n", weights[0]);

    free(weights);
    free(edges);
    hc_stream_free(stream);
    hc_cadre_free(model);
    hc_settings_free(settings);
    hc_pool_free(pool);
    return 0;
}
