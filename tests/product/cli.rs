use crate::nc::{Bytes, Nc};
use crate::shell::{Shell, json};
use hindcause::base::random::Rng;
use hindcause_report::{Folder, Run, tables};
use serde_json::Value;

#[test]
fn a_fit_writes_its_files_with_the_same_bytes_on_any_threads() {
    let shell = Shell::new();
    shell.succeeds("simulate --out world --observed 12 --steps 1500");
    assert_eq!(shell.succeeds("cadre world/data.csv --out one --threads 1 --quiet"), "");
    shell.succeeds("cadre world/data.csv --out two --threads 2");
    assert!(shell.files("one") == shell.files("two"));
    let names = "adjacency.csv driver_z0.svg driver_z1.svg driver_z2.svg edges.csv edges.svg graph.dot graph.graphml graph.svg latent_edges.csv latent_edges.svg latent_graph.dot latent_graph.graphml latents.csv model.safetensors report.html results.nc sources.csv summary.json training.svg";
    assert_eq!(Vec::from_iter(shell.files("one").into_keys()).join(" "), names);
    assert!(shell.read("one/edges.csv").starts_with("cause,effect,lag,weight,oriented,"));
    assert!(
        shell.read("one/latents.csv").starts_with("time,z0,z1,z2\n0,")
            && shell.read("one/sources.csv").starts_with("time,x0,x1,")
    );
    assert_eq!(shell.read("one/latents.csv").lines().count(), 1501);
    assert_eq!(json(&shell.read("one/summary.json"))["choices"][0]["value"], 3);
}

#[test]
fn nothing_in_an_output_folder_is_lost_unasked() {
    let shell = Shell::new();
    shell.succeeds("simulate --out world --observed 5 --steps 200");
    let fit = "cadre world/data.csv --latents 0 --out";
    shell.succeeds(&format!("{fit} out"));
    shell.write("out/notes.txt", "mine");
    let before = shell.files("out");
    shell.succeeds(&format!("{fit} out"));
    shell.refuses(&format!("{fit} out --seed 1"), "--overwrite");
    shell.refuses(&format!("{fit} out --lags 150 --overwrite"), "rows are needed");
    assert!(shell.files("out") == before);

    shell.succeeds(&format!("{fit} out --seed 1 --overwrite --no-report"));
    assert!(!shell.files("out").contains_key("report.html") && shell.read("out/notes.txt") == "mine");
    shell.write("out/report.html", "mine");
    shell.refuses(&format!("{fit} out --overwrite"), "not written by hindcause");
    shell.refuses(&format!("{fit} world --overwrite"), "the input is one of the results");
}

#[test]
fn a_failed_write_leaves_earlier_results_whole() {
    let (shell, run) = (Shell::new(), Run { command: "test", settings: Value::Null, input: None });
    let claim = || Folder::claim(shell.0.path(), run.clone(), &["a.csv".into()], false).unwrap();
    let mut folder = claim();
    folder.stage("a.csv", |file| file.write_all(b"whole")).unwrap();
    folder.commit(Value::Null).unwrap();
    let (before, mut folder) = (shell.files("."), claim());
    let error = folder
        .stage("a.csv", |file| file.write_all(b"half").and(Err(std::io::ErrorKind::StorageFull.into())))
        .unwrap_err();
    drop(folder);
    assert!(error.to_string().contains("a.csv") && shell.files(".") == before && shell.read("a.csv") == "whole");
}

#[test]
fn names_stay_text_in_tables_pages_and_figures() {
    let shell = Shell::new();
    shell.succeeds("simulate --out world --observed 4 --latents 0 --steps 500 --edges-per-node 2");
    shell.write("odd.csv", &shell.read("world/data.csv").replacen("x0,x1,x2", "<script>,=1+1,\"a\"\"b,c\"", 1));
    shell.succeeds("cadre odd.csv --out out --latents 0");
    assert!(shell.read("out/sources.csv").starts_with("time,<script>,'=1+1,\"a\"\"b,c\",x3\n"));
    for page in ["out/report.html", "out/edges.svg"].map(|name| shell.read(name)) {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    }
    assert_eq!(json(&shell.succeeds("score out --truth out/edges.csv"))["graph"]["f1"], 1.0);
}

#[test]
fn scores_count_as_documented() {
    let shell = Shell::new();
    shell.write("sources.csv", "time,a,b,c,d\n");
    shell.write(
        "edges.csv",
        "cause,effect,lag,weight,oriented\na,b,0,1,true\nc,b,0,1,true\nc,d,0,1,false\na,d,2,1,true\na,a,1,1,true\n",
    );
    shell.write("lagged.csv", "cause,effect,lag\na,b,0\nb,c,0\nc,d,0\na,d,1.0\n");
    shell.write("plain.csv", "cause;effect\na;d\n");
    shell.write("other.csv", "cause,effect\na,z\n");
    let score = |truth: &str| json(&shell.succeeds(&format!("score . --truth {truth}")))["graph"].clone();
    assert_eq!(
        score("lagged.csv"),
        serde_json::json!({ "f1": 4.0 / 9.0, "precision": 0.4, "recall": 0.5, "shd": 4, "found": 5, "true_edges": 4 })
    );
    assert_eq!(score("plain.csv")["recall"], 1.0);
    shell.refuses("score . --truth other.csv", "\"z\"");
}

#[test]
fn edges_among_very_many_names_are_read_back() {
    let (shell, count) = (Shell::new(), 300_000);
    let chain = String::from_iter((0..count).map(|at| format!("x{at},x{}\n", at + 1)));
    shell.write("edges.csv", &format!("cause,effect\n{chain}"));
    let (graph, _) = tables::read_edges(&shell.0.path().join("edges.csv")).unwrap();
    assert!(graph.names.iter().cloned().eq((0..=count).map(|at| format!("x{at}"))));
    assert!(graph.edges.iter().map(|edge| [edge.cause, edge.effect]).eq((0..count).map(|at| [at, at + 1])));
}

#[test]
fn an_export_that_is_too_large_is_named_on_the_console_the_page_and_in_the_summary() {
    // Three cells have values, but the noise terms would lie on the whole grid.
    let (shell, rng, steps, side) = (Shell::new(), &mut Rng::new(1), 260, 320);
    let degrees = Vec::from_iter((0..side).map(|at| at as f64 / 4.0));
    let value = |at: usize| if at % (side * side) < 3 { (20.0 * rng.normal()) as i8 } else { i8::MIN };
    let values = Vec::from_iter((0..steps * side * side).map(value));
    let nc = Nc::days(steps).grid(&degrees, &degrees).variable("t", "time lat lon", &values);
    std::fs::copy(nc.attribute("_FillValue", Bytes(vec![i8::MIN])).save(), shell.0.path().join("t.nc")).unwrap();
    let console = String::from_utf8(shell.run("cadre t.nc --latents 0 --lags 0 --out out").stderr).unwrap();
    for text in [console, shell.read("out/report.html"), shell.read("out/summary.json")] {
        assert!(text.contains("export-too-large") && text.contains("lacks the noise terms"), "{text}");
    }
}

#[test]
fn bad_input_gets_one_line_and_status_2() {
    let shell = Shell::new();
    shell.write("short.csv", "a,b\n1,2\n4,3\n2,9\n");
    shell.write("flat.csv", &format!("a,b\n{}", "1.5,\n".repeat(80)));
    shell.refuses("cadre absent.csv --out out", "absent.csv");
    shell.refuses("cadre . --out out", "cannot be read");
    shell.refuses("cadre short.csv --out out", "at least 30 rows");
    shell.refuses("cadre flat.csv --out out", "empty or constant");
    shell.refuses("cadre flat.csv --out short.csv", "not a folder");
    shell.refuses("cadre flat.csv --out out --drop c", "no column \"c\"");
    shell.refuses("simulate --out out --steps 0", "at least 3 steps");
    shell.refuses("bench step --observed 0", "at least 1");
    shell.refuses("bench step --observed 100000", "its limit is");
    assert!(!shell.0.path().join("out").exists());
    assert_eq!(shell.run("cadre").status.code(), Some(2));
}

#[test]
fn bench_step_prints_one_line_of_json() {
    let line = json(
        &Shell::new().succeeds("bench step --observed 4 --latent 2 --width 8 --batch 32 --seconds 0 --device cpu"),
    );
    assert!(line["ms_per_step"].as_f64().unwrap() > 0.0 && line["observed"] == 4);
}

#[test]
fn slcd_recovers_a_simulated_table_and_is_frank_about_a_misfit() {
    let shell = Shell::new();
    shell.succeeds("simulate --table 4 --out table");
    for solver in ["exchange", "smoothed-rank"] {
        shell.succeeds(&format!("slcd table/data.csv --out out --solver {solver} --overwrite"));
        let (summary, scores) =
            (json(&shell.read("out/summary.json")), json(&shell.succeeds("score out --truth table")));
        assert_eq!((&summary["verdict"], &summary["roots"]), (&"exact".into(), &serde_json::json!(["x1", "x2", "x3"])));
        assert_eq!(summary["identities"][1]["equation"], "x5 = 3.0 x2 + 2.0 x1 + constant");
        assert!(scores["graph"]["f1"] == 1.0 && scores["structure_error"].as_f64().unwrap() < 1e-12);
        assert!(shell.read("out/graph.dot").contains(r#""x1" -> "x5""#));
        assert_eq!(summary["descent"]["residuals"].is_array(), solver != "exchange");
    }

    shell.succeeds("simulate --out deep --observed 12 --latents 0 --edges-per-node 2");
    shell.write("odd.csv", &shell.read("deep/data.csv").replacen("x0,x1,x2,x3", "<i>0,<i>1,<i>2,<i>3", 1));
    assert!(shell.succeeds("slcd odd.csv --out out --overwrite").contains("Verdict: misfit"));
    assert!(shell.read("out/edges.csv").lines().count() == 1 && !shell.files("out").contains_key("structure.csv"));
    assert!(shell.read("out/report.html").contains("&lt;i&gt;") && !shell.read("out/report.html").contains("<i>"));
    shell.refuses("slcd odd.csv --out other --sigma 1", "none of the paper's settings");
    shell.refuses("slcd odd.csv --out other --tau 0", "from 1 to 12");
    shell.refuses("simulate --table 6 --out other", "1 to 5");
}

#[test]
fn the_slcd_experiments_are_reproduced() {
    let shell = Shell::new();
    shell.succeeds("reproduce slcd --out out");
    let table = shell.read("out/table3.csv");
    assert!(
        table.contains("5,exchange,exact,1.00,1.00,8,1.00,1.00")
            && table.contains("4,smoothed-rank,exact,1.00,1.00,6,"),
        "{table}"
    );
    assert_eq!(
        (shell.read("out/sweep.csv").lines().count(), shell.read("out/figure1.svg").matches("<title>").count()),
        (361, 360)
    );
}
