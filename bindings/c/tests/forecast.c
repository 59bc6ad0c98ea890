#include "support.h"

enum { HORIZON = 3 };

static void fits_as_the_command_line_does(void) {
    hc_settings *settings = SETTINGS("forecast", "horizon", "3", "lookback", "8", "detrend", "true", "seed", "7");
    if (in_valgrind) OK(hc_settings_set(settings, "learned", "none"));
    hc_forecaster *model;
    OK(hc_forecaster_fit(settings, WORLD, pool, &model));
    EXPECT(hc_forecaster_horizon(model) == HORIZON && hc_forecaster_lookback(model) == 8);
    EXPECT(find_note(hc_forecaster_notes(model), HC_CHOICE, "lookback")->value == 8);
    size_t size;
    OK(hc_forecaster_save(model, NULL, 0, &size));
    char *bytes = malloc(size);
    OK(hc_forecaster_save(model, bytes, size, NULL));
    EXPECT(in_valgrind || file_holds("forecast/model.safetensors", bytes, size));
    free(bytes);
    hc_forecaster_free(model);

    OK(hc_settings_set(settings, "horizon", "0"));
    FAILS(hc_forecaster_fit(settings, WORLD, pool, &model), INPUT, "horizon");
    hc_settings_free(settings);
}

static void predicts_with_a_model_of_the_command_line(void) {
    size_t size;
    char *bytes = read_file("forecast/model.safetensors", &size), *text = read_file("forecast/forecast.csv", NULL);
    hc_forecaster *model;
    FAILS(hc_forecaster_load(bytes, size / 2, &model), INPUT, "not a whole hindcause model");
    OK(hc_forecaster_load(bytes, size, &model));
    hc_series *parts[3];
    OK(hc_forecaster_predict(model, NULL, WORLD, pool, &parts[0], &parts[1], &parts[2]));
    for (size_t part = 0; part < 3; part++) {
        double values[HORIZON * COLUMNS];
        char time[8];
        OK(hc_series_values(parts[part], OUT(f64, values, HORIZON, COLUMNS)));
        for (size_t at = 0; at < HORIZON * COLUMNS; at++) {
            double expected = atof(cell(text, at / COLUMNS, 1 + part * COLUMNS + at % COLUMNS));
            NEAR(values[at], expected, in_valgrind ? 1e-4 * (1 + fabs(expected)) : 0);
        }
        OK(hc_series_time(parts[part], 2, time, sizeof time, NULL));
        EXPECT(!strcmp(time, "202"));
        hc_series_free(parts[part]);
    }
    FAILS(hc_forecaster_predict(model, NULL, NULL, pool, parts, NULL, NULL), NULL, "data");
    hc_forecaster_free(model);
    free(text);
    free(bytes);
}

static void backtests(void) {
    enum { FIRST = 160, WINDOWS = ROWS - FIRST - HORIZON + 1 };
    hc_settings *settings =
        SETTINGS("forecast", "horizon", "3", "lookback", "8", "learned", "none", "split", "140,160,200", "seed", "7");
    hc_series *series = series_of(settings, WORLD);
    hc_backtest *backtest;
    OK(hc_backtest_run(settings, WORLD, pool, &backtest));
    EXPECT(hc_backtest_row(backtest, 0) == FIRST && hc_backtest_row(backtest, 2) == FIRST + 2 && hc_backtest_windows(backtest) == WINDOWS);
    EXPECT(find_note(hc_backtest_notes(backtest), HC_CHOICE, "lookback"));

    float mean[WINDOWS][HORIZON][COLUMNS], lower[WINDOWS][HORIZON][COLUMNS], upper[WINDOWS][HORIZON][COLUMNS],
        last[HORIZON][COLUMNS];
    OK(hc_backtest_predictions(backtest, 0, WINDOWS, pool, OUT(f32, mean[0][0], HORIZON, COLUMNS),
                               OUT(f32, lower[0][0], HORIZON, COLUMNS), OUT(f32, upper[0][0], HORIZON, COLUMNS)));
    size_t size;
    char *bytes = read_file("backtest/predictions.npy", &size);
    EXPECT(in_valgrind || !memcmp(bytes + size - sizeof mean, mean, sizeof mean));
    free(bytes);
    OK(hc_backtest_predictions(backtest, WINDOWS - 1, 1, pool, OUT(f32, last[0], HORIZON, COLUMNS), NULL, NULL));
    NEAR(last[2][1], mean[WINDOWS - 1][2][1], 1e-5 * fabs(last[2][1]));
    FAILS(hc_backtest_predictions(backtest, 1, SIZE_MAX, pool, NULL, NULL, NULL), SIZE, "38 in all");

    // The scores of column 1, from their definitions.
    double values[ROWS][COLUMNS], model = 0, persistence = 0, covered = 0;
    OK(hc_series_values(series, OUT(f64, values[0], ROWS, COLUMNS)));
    for (size_t window = 0; window < WINDOWS; window++) {
        for (size_t step = 0; step < HORIZON; step++) {
            double actual = values[FIRST + window + step][1], share = 1.0 / (WINDOWS * HORIZON);
            model += share * pow(actual - mean[window][step][1], 2);
            persistence += share * fabs(actual - values[FIRST + window - 1][1]);
            covered += share * (lower[window][step][1] <= actual && actual <= upper[window][step][1]);
        }
    }
    hc_score score;
    OK(hc_backtest_score(backtest, "model", HC_ANY, 1, &score));
    NEAR(score.mse_in_units, model, 1e-4 * model);
    NEAR(score.coverage, covered, 1e-9);
    OK(hc_backtest_score(backtest, "persistence", HC_ANY, 1, &score));
    NEAR(score.mae_in_units, persistence, 1e-4 * persistence);
    OK(hc_backtest_score(backtest, "ridge", 2, HC_ANY, &score));
    EXPECT(score.values == WINDOWS * COLUMNS && isnan(score.coverage));
    OK(hc_backtest_score(backtest, "model", HC_ANY, HC_ANY, &score));
    EXPECT(score.values == WINDOWS * HORIZON * COLUMNS);
    FAILS(hc_backtest_score(backtest, "model", HORIZON, HC_ANY, &score), SIZE, "no step 3");
    FAILS(hc_backtest_score(backtest, "model", 0, 0, &score), INPUT, "HC_ANY");
    FAILS(hc_backtest_score(backtest, "oracle", 0, HC_ANY, &score), INPUT, "linear_path");
    FAILS(hc_backtest_score(backtest, "model", 0, HC_ANY, NULL), NULL, "score");
    hc_backtest_free(backtest);
    hc_series_free(series);
    hc_settings_free(settings);
}

void test_forecast(void) {
    fits_as_the_command_line_does();
    predicts_with_a_model_of_the_command_line();
    backtests();
}
