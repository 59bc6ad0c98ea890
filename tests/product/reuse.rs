//! Stored models, applying them, and resuming a fit.

use crate::forms::nonlinear_series;
use crate::shell::{Shell, json};
use crate::support::fit;
use approx::assert_abs_diff_eq;
use hindcause::Error;
use hindcause::base::{Checkpoint, Progress};
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Cadre, Estimator, Model};
use hindcause::data::Series;
use hindcause::data::table::{Source, read_series};
use hindcause::eval::World;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

fn stored(format: &str) -> Vec<u8> {
    std::fs::read(format!("tests/fixtures/format-{format}/model.safetensors")).unwrap()
}

fn fixture(format: &str, name: &str) -> Series {
    read_series(Source::Path(format!("tests/fixtures/format-{format}/{name}").as_ref()), &Default::default())
        .unwrap()
        .data
}

fn assert_close(found: &Series, expected: &Series) {
    assert_eq!(found.names(), expected.names());
    (0..expected.steps()).for_each(|step| {
        approx::assert_relative_eq!(found.row(step), expected.row(step), epsilon = 1e-4, max_relative = 1e-4)
    });
}

#[test]
fn stored_drivers_and_varying_weights_give_what_they_gave() {
    let model = Model::from_bytes(&stored("3-drivers")).unwrap();
    assert_eq!(Model::from_bytes(&model.to_bytes().unwrap()).unwrap(), model);
    let (model, data) = (model.starting_at(0), fixture("3-drivers", "data.csv"));
    assert_close(&model.apply(&data).unwrap().drivers, &fixture("3-drivers", "latents.csv"));
    let weights = model.varying_weights(&data, &Vec::from_iter(0..data.steps())).unwrap();
    assert_close(&weights, &fixture("3-drivers", "edges_over_time.csv"));
}

#[test]
fn stored_models_that_are_cut_short_or_of_another_format_are_refused() {
    let mut bytes = stored("3-drivers");
    assert!(Model::from_bytes(&bytes[..bytes.len() - 9]).unwrap_err().to_string().contains("not a whole"));
    let at = bytes.windows(17).position(|window| window == b"format_version\\\":").unwrap();
    for version in [1, 2, 7] {
        bytes[at + 17] = b'0' + version;
        let refusal = Model::from_bytes(&bytes).unwrap_err().to_string();
        assert!(refusal.contains(&format!("format version {version}; this release reads versions 3 to")), "{refusal}");
    }
}

#[test]
fn stored_logarithms_trends_cycles_and_shared_noise_give_what_they_gave() {
    let model = Model::from_bytes(&stored("4")).unwrap();
    let (found, expected) = (model.apply(&fixture("4", "data.csv")).unwrap().sources, fixture("4", "sources.csv"));
    // The first row has no past, and so no noise terms.
    (1..expected.steps()).for_each(|step| assert_abs_diff_eq!(found.row(step), expected.row(step), epsilon = 1e-4));
}

#[test]
fn a_stored_recipe_prepares_what_it_prepared() {
    let model = Model::from_bytes(&stored("3")).unwrap();
    let (paths, columns) = (["tests/fixtures/format-3/data.csv".into()], model.columns().map(str::to_owned).collect());
    let loaded = model.recipe().read(&paths, columns, &Default::default()).unwrap();
    assert_close(&loaded.data, &fixture("3", "prepared.csv"));
    assert_eq!(Model::from_bytes(&model.to_bytes().unwrap()).unwrap(), model);
}

#[test]
fn on_new_data_a_drifting_weight_keeps_its_last_value_unless_told_where_they_start() {
    let (fitted, new) = (nonlinear_series(4), nonlinear_series(5));
    let model = Model::from_bytes(&fit(&fitted).model.to_bytes().unwrap()).unwrap();
    let weight = |model: &Model, series, step| model.graph_at(series, step).unwrap().edges[1].weight;
    assert_abs_diff_eq!(weight(&model, &fitted, 1000), 1.5, epsilon = 0.1);
    assert_eq!(weight(&model, &new, 1000), weight(&model, &fitted, 3999));
    assert_eq!(weight(&model.clone().starting_at(600), &new, 400), weight(&model, &fitted, 1000));
    assert!(
        model.warnings_for(&fitted).unwrap().is_empty() && model.warnings_for(&new).unwrap()[0].code == "drift-held"
    );
}

#[test]
fn apply_repeats_the_fit_and_refuses_what_it_cannot_use() {
    let shell = Shell::new();
    shell.succeeds("simulate --out world --observed 14 --steps 2500 --drift 0.8 --missing 0.02");
    shell.succeeds("cadre world/data.csv --out fit --bootstrap 2");
    shell.succeeds("apply fit world/data.csv --out again");
    for name in ["latents.csv", "sources.csv", "latent_edges.csv", "edges_over_time.csv", "adjacency.csv"] {
        assert_eq!(shell.read(&format!("again/{name}")), shell.read(&format!("fit/{name}")), "{name}");
    }
    let header = "cause,effect,lag,weight,oriented,standardised_weight,varies_with,frequency,weight_low,weight_high,probability,innovation_weight\n";
    assert!(shell.read("fit/edges.csv").starts_with(header) && shell.read("fit/bootstrap.csv").contains("frequency"));

    shell.succeeds("apply fit/model.safetensors world/data.csv --out at --graph-at 700");
    let (graph, over_time) = (shell.read("at/edges.csv"), shell.read("fit/edges_over_time.csv"));
    let number = |row: &str, column| row.split(',').nth(column).unwrap().parse::<f64>().unwrap() as f32;
    let varying = graph.lines().skip(1).find(|row| row.split(',').nth(6) != Some("")).unwrap();
    assert_eq!(number(varying, 3), number(over_time.lines().nth(701).unwrap(), 1));

    shell.refuses("apply fit world/data.csv --out x --graph-at 2500", "rows 0 to 2499");
    shell.refuses("apply fit world/data.csv --out fit --overwrite", "would be lost");
    shell.refuses("apply fit fit/latents.csv --out x", "x0");
    shell.refuses("apply world/data.csv world/data.csv --out x", "not a whole hindcause model");
    let names = Vec::from_iter((0..14).map(|i| format!("x{i}"))).join(",");
    shell.write("other.csv", &format!("{names}\n{}\n", ["1.5e7"; 14].join(",")));
    shell.succeeds("apply fit other.csv --out one");
    assert_eq!(json(&shell.read("one/summary.json"))["warnings"][1]["code"], "outside-fitted-range");
}

#[test]
fn a_fit_that_is_stopped_again_and_again_ends_with_the_same_bits() {
    let world = World { observed: 6, steps: 1500, missing: 0.02, drift: 0.5, ..World::default() };
    let (data, paper) =
        (world.simulate(41).unwrap().data, PaperSettings { prior_width: 8, steps: 1500, ..Default::default() });
    let structured = Cadre { latents: Some(3), bootstrap: 3, ..Cadre::default() };
    for settings in [structured.clone(), Cadre { estimator: Estimator::Paper, paper, ..structured }] {
        let (reports, mut checkpoint) = (AtomicUsize::new(0), Checkpoint::default());
        let run = |checkpoint: &Checkpoint, allowed: usize| {
            reports.store(0, Ordering::Relaxed);
            let watch = |_: &str, _| {
                if reports.fetch_add(1, Ordering::Relaxed) < allowed {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            };
            settings.fit(&data, Progress::new(&watch).keeping(checkpoint))
        };
        let unbroken = run(&Checkpoint::default(), usize::MAX).unwrap();
        let whole = reports.load(Ordering::Relaxed);
        for _ in 0..3 {
            assert!(matches!(run(&checkpoint, whole / 4), Err(Error::Cancelled)));
            checkpoint = Checkpoint::from_bytes(&checkpoint.to_bytes().unwrap()).unwrap();
        }
        let resumed = run(&checkpoint, usize::MAX).unwrap();
        assert!(reports.load(Ordering::Relaxed) < whole / 2, "little was skipped");
        assert_eq!(resumed.model.to_bytes().unwrap(), unbroken.model.to_bytes().unwrap());
        assert_eq!(resumed.training, unbroken.training);
        assert_eq!(format!("{:?}", resumed.confidence), format!("{:?}", unbroken.confidence));
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_a_checkpoint_that_resumes_to_the_same_bytes() {
    use std::process::{Command, Stdio};
    let shell = Shell::new();
    shell.succeeds("simulate --out world --observed 14 --steps 3000");
    let words = "cadre world/data.csv --bootstrap 20 --out";
    let mut program = Command::new(env!("CARGO_BIN_EXE_hindcause"));
    let child =
        program.args(words.split(' ')).arg("broken").current_dir(&shell.0).stderr(Stdio::piped()).spawn().unwrap();
    // The folder is made just before the fit starts, and the fit has seconds of work.
    while !shell.0.path().join("broken").exists() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::thread::sleep(std::time::Duration::from_millis(400));
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let stopped = child.wait_with_output().unwrap();
    assert!(stopped.status.code() == Some(1) && String::from_utf8(stopped.stderr).unwrap().contains("--resume"));
    let left = shell.files("broken");
    assert_eq!(Vec::from_iter(left.keys()), ["checkpoint.bin"]);

    shell.refuses(&format!("{words} broken --resume --seed 1"), "other settings");
    shell.refuses(&format!("{words} broken --seed 1"), "--overwrite");
    let (path, whole) = (shell.0.path().join("broken/checkpoint.bin"), &left["checkpoint.bin"]);
    std::fs::write(&path, &whole[..whole.len() - 1]).unwrap();
    shell.refuses(&format!("{words} broken --resume"), "damaged");
    std::fs::write(&path, "notes").unwrap();
    shell.refuses(&format!("{words} broken --overwrite"), "not written by hindcause");
    std::fs::write(&path, whole).unwrap();

    shell.succeeds(&format!("{words} broken --resume"));
    shell.succeeds(&format!("{words} unbroken"));
    assert!(shell.files("broken") == shell.files("unbroken"));
}
