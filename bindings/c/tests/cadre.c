#include "support.h"

static void expect_saved_as(const hc_cadre *model, const char *path) {
    size_t size;
    OK(hc_cadre_save(model, NULL, 0, &size));
    char *bytes = malloc(size);
    FAILS(hc_cadre_save(model, bytes, size - 1, NULL), SIZE, "room");
    OK(hc_cadre_save(model, bytes, size, NULL));
    EXPECT(file_holds(path, bytes, size));
    free(bytes);
}

static void expect_table(const hc_series *series, size_t columns, const char *path) {
    float values[ROWS * COLUMNS];
    OK(hc_series_values(series, OUT(f32, values, ROWS, columns)));
    char *text = read_file(path, NULL);
    for (size_t at = 0; at < ROWS * columns; at += 7) {
        const char *own = cell(text, at / columns, 1 + at % columns);
        EXPECT(*own ? strtof(own, NULL) == values[at] : isnan(values[at]));
    }
    free(text);
}

// From numbers in memory, in column-major order.
static void fits_as_the_command_line_does(void) {
    double values[COLUMNS][ROWS];
    char *text = read_file("world/data.csv", NULL);
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t column = 0; column < COLUMNS; column++) values[column][row] = atof(cell(text, row, 1 + column));
    }
    free(text);
    hc_data data = {
        .values = {.f64 = values[0], .rows = ROWS, .columns = COLUMNS, .row_stride = 1, .column_stride = ROWS}};
    hc_settings *settings =
        SETTINGS("cadre", "latents", "1", "lags", "1", "bootstrap", "3", "restarts", "2", "seed", "7");
    hc_cadre *model;
    OK(hc_cadre_fit(settings, &data, pool, &model));
    expect_saved_as(model, "cadre/model.safetensors");
    expect_edges(hc_cadre_graph(model), "cadre/edges.csv");
    expect_edges(hc_cadre_latent_graph(model), "cadre/latent_edges.csv");
    expect_table(hc_cadre_drivers(model), 1, "cadre/latents.csv");
    expect_table(hc_cadre_sources(model), COLUMNS, "cadre/sources.csv");
    EXPECT(find_note(hc_cadre_notes(model), HC_CHOICE, "latents")->value == 1);

    hc_edge edges[MOST_EDGES];
    size_t count;
    OK(hc_graph_edges(hc_cadre_graph(model), edges, MOST_EDGES, &count));
    double probabilities[MOST_EDGES];
    OK(hc_cadre_probabilities(model, probabilities, count, NULL));
    text = read_file("cadre/edges.csv", NULL);
    for (size_t i = 0; i < count; i++) {
        EXPECT(strtof(cell(text, i, 10), NULL) == (float)probabilities[i]);
        EXPECT(strtof(cell(text, i, 7), NULL) == (float)edges[i].frequency);
        if (isnan(edges[i].weight_low)) continue;
        EXPECT(strtof(cell(text, i, 8), NULL) == (float)edges[i].weight_low);
        EXPECT(strtof(cell(text, i, 9), NULL) == (float)edges[i].weight_high);
    }
    free(text);
    hc_cadre_free(model);
    hc_settings_free(settings);
}

static void applies_a_model_of_the_command_line(void) {
    size_t size;
    char *bytes = read_file("cadre/model.safetensors", &size);
    hc_cadre *model;
    OK(hc_cadre_load(bytes, size, &model));
    expect_saved_as(model, "cadre/model.safetensors");
    EXPECT(!hc_cadre_drivers(model));
    hc_series *drivers, *sources;
    OK(hc_cadre_apply(model, NULL, WORLD, pool, &drivers, &sources));
    EXPECT(!strcmp(hc_series_name(drivers, 0), "z0"));
    expect_table(drivers, 1, "cadre/latents.csv");
    expect_table(sources, COLUMNS, "cadre/sources.csv");
    hc_series_free(drivers);
    hc_series_free(sources);

    double far[2 * COLUMNS] = {1e6, 2e6, 3e6, 4e6, 5e6, 6e6, 7e6, 8e6, 9e6, 1e7};
    hc_data data = {.values = *IN(f64, far, 2, COLUMNS), .seams = (size_t[]){1}};
    for (data.seam_count = 0; data.seam_count < 2; data.seam_count++) {
        OK(hc_cadre_apply(model, NULL, &data, NULL, NULL, &sources));
        EXPECT(find_note(hc_series_notes(sources), HC_WARNING, "outside-fitted-range"));
        // x0 follows its own past, which a seam hides.
        double noise[2][COLUMNS];
        OK(hc_series_values(sources, OUT(f64, noise[0], 2, COLUMNS)));
        EXPECT(data.seam_count ? isnan(noise[1][0]) : isfinite(noise[1][0]));
        hc_series_free(sources);
    }
    data.seam_count = 0;
    data.values.columns--;
    FAILS(hc_cadre_apply(model, NULL, &data, pool, &drivers, &sources), INPUT, "x4");
    EXPECT(!drivers && !sources);
    FAILS(hc_cadre_apply(NULL, NULL, &data, pool, &drivers, &sources), NULL, "model");
    hc_cadre_free(model);

    FAILS(hc_forecaster_load(bytes, size, &(hc_forecaster *){NULL}), INPUT, "kind");
    FAILS(hc_cadre_load(bytes, size - 1, &model), INPUT, "not a whole hindcause model");
    FAILS(hc_cadre_load(bytes, 0, &model), INPUT, "not a whole hindcause model");
    FAILS(hc_cadre_load(NULL, size, &model), NULL, "bytes");
    memset(bytes + 40, '}', 4);
    FAILS(hc_cadre_load(bytes, size, &model), INPUT, "not a whole hindcause model");
    free(bytes);
}

// From a file, with preparation and knowledge, and no drivers.
static void keeps_its_rules_and_its_recipe(void) {
    hc_settings *settings =
        SETTINGS("cadre", "latents", "0", "lags", "1", "drop", "x4", "detrend", "true", "seed", "7");
    OK(hc_settings_add_rule(settings, "require", "x3", "x0", 1));
    OK(hc_settings_add_rule(settings, "forbid-link", "x0", "x1", HC_ANY));
    OK(hc_settings_add_rule(settings, "forbid", "x4", "x1", HC_ANY));
    hc_cadre *model;
    OK(hc_cadre_fit(settings, WORLD, NULL, &model));
    if (!in_valgrind) expect_saved_as(model, "ruled/model.safetensors");

    hc_edge edges[MOST_EDGES];
    size_t count, required = 0;
    FAILS(hc_graph_edges(hc_cadre_graph(model), edges, 1, &count), SIZE, "room for 1");
    OK(hc_graph_edges(hc_cadre_graph(model), edges, count, NULL));
    for (const hc_edge *edge = edges; edge < edges + count; edge++) {
        required += edge->cause == 3 && edge->effect == 0 && edge->lag == 1;
        EXPECT(edge->cause + edge->effect != 1 && isnan(edge->frequency));
    }
    EXPECT(required == 1 && hc_graph_variables(hc_cadre_graph(model)) == 4);

    double first[ROWS * 4], second[ROWS * 4];
    hc_series *again;
    OK(hc_cadre_apply(model, NULL, WORLD, pool, NULL, &again));
    OK(hc_series_values(hc_cadre_sources(model), OUT(f64, first, ROWS, 4)));
    OK(hc_series_values(again, OUT(f64, second, ROWS, 4)));
    EXPECT(!memcmp(first, second, sizeof first));
    OK(hc_series_values(hc_cadre_drivers(model), OUT(f64, NULL, ROWS, 0)));
    hc_series_free(again);
    hc_cadre_free(model);
    hc_settings_free(settings);
}

static void finds_the_effects_that_the_command_line_does(void) {
    size_t size;
    char *bytes = read_file("cadre/model.safetensors", &size), *text = read_file("effect/effects.csv", NULL);
    hc_cadre *model;
    OK(hc_cadre_load(bytes, size, &model));
    hc_change change = {.cause = "z0", .steps = 2, .amount = 0.5, .seed = 7};
    hc_effects *effects;
    OK(hc_cadre_effect(model, NULL, WORLD, &change, pool, &effects));
    const char *parts[] = {"response", "low", "high", "cumulative", "cumulative_low", "cumulative_high", "direct"};
    for (size_t part = 0; part < 7; part++) {
        // The driver follows the columns.
        double values[3][COLUMNS + 1];
        OK(hc_series_values(hc_effects_series(effects, parts[part]), OUT(f64, values[0], 3, COLUMNS + 1)));
        for (size_t row = 0; row < 3 * (COLUMNS + 1); row++) {
            NEAR(values[row % 3][row / 3], atof(cell(text, row, 3 + part)), 1e-3 * (1 + fabs(values[row % 3][row / 3])));
        }
    }
    EXPECT(hc_series_columns(hc_effects_series(effects, "mediators")) == COLUMNS + 1);
    EXPECT(!hc_effects_series(effects, "other") && hc_effects_notes(effects));
    hc_effects_free(effects);
    change.cause = "absent";
    FAILS(hc_cadre_effect(model, NULL, WORLD, &change, pool, &effects), INPUT, "no variable named");
    hc_cadre_free(model);
    free(bytes);
    free(text);
}

void test_cadre(void) {
    if (!in_valgrind) finds_the_effects_that_the_command_line_does();
    if (!in_valgrind) fits_as_the_command_line_does();
    applies_a_model_of_the_command_line();
    keeps_its_rules_and_its_recipe();
}
