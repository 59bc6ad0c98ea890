use crate::shell::{Shell, json};
use hindcause::data::Series;
use hindcause::data::table::{Source, Table, TableOptions, read_series};

fn by_run(text: &str) -> hindcause::Result<Table<Series>> {
    read_series(Source::Bytes(text.as_bytes()), &TableOptions { series: Some("run".into()), ..Default::default() })
}

/// Each row as `series time values`.
fn rows(series: &Series) -> Vec<String> {
    let row = |step| format!("{} {} {:?}", series.member(step).unwrap_or("-"), series.time(step), series.row(step));
    (0..series.steps()).map(row).collect()
}

#[test]
fn interleaved_rows_are_ordered_within_their_series() {
    let table = by_run("time,run,a\n2,7,0.2\n1,3,1.1\n1,7,0.1\n2,3,1.7\n3,7,0.9\n").unwrap();
    assert_eq!(rows(&table.data), ["7 1 [0.1]", "7 2 [0.2]", "7 3 [0.9]", "3 1 [1.1]", "3 2 [1.7]"]);
    assert_eq!(table.data.seams(), [3]);
    assert!(table.warnings.len() == 1 && table.warnings[0].message.starts_with("In \"7\": The rows were put in order"));
    assert_eq!(rows(&by_run("run,a\nx,0.5\nx,0.25\n").unwrap().data), ["- 0 [0.5]", "- 1 [0.25]"]);
}

#[test]
fn a_counter_is_the_clock_only_if_it_counts_each_series() {
    let own = by_run("run,t,a\nx,5,0.5\ny,5,1.5\nx,6,0.1\nx,7,0.7\ny,6,1.1\n").unwrap().data;
    assert_eq!(rows(&own), ["x 5 [0.5]", "x 6 [0.1]", "x 7 [0.7]", "y 5 [1.5]", "y 6 [1.1]"]);
    let shared = by_run("n,run,a\n0,x,0.5\n1,x,0.1\n2,x,0.7\n,,\n3,y,1.5\n,,\n4,y,1.1\n5,x,0.3\n").unwrap().data;
    assert_eq!(rows(&shared)[3..], ["x 3 [0.3]", "y 0 [1.5]", "y 1 [NaN]", "y 2 [1.1]"]);
    assert_eq!(shared.seams(), [4]);
}

#[test]
fn rows_without_a_series_are_refused() {
    let refusal = |text| by_run(text).unwrap_err().to_string();
    assert_eq!(refusal("a,run\n0.5,x\n0.1,\n"), "line 3 does not say which series it belongs to");
    assert!(refusal("a,b\n0.5,1.5\n").starts_with("there is no column \"run\""));
    assert!(refusal("series,run\n0.5,x\n0.1,y\n").contains("no variable may be"));
}

#[test]
fn files_and_a_column_of_labels_give_the_same_fit() {
    let shell = Shell::new();
    shell.succeeds("simulate --out w --observed 6 --latents 1 --steps 600 --lagged-per-node 0.5");
    let text = shell.read("w/data.csv");
    let lines = Vec::from_iter(text.lines());
    let reversed = |line: &&str| Vec::from_iter(line.rsplit(',')).join(",") + "\n";
    shell.write("a.csv", &lines[..301].join("\n"));
    shell.write("b.csv", &String::from_iter(lines[..1].iter().chain(&lines[301..]).map(reversed)));
    let pairs = (1..301).map(|row| format!("{},a.csv\n{},b.csv\n", lines[row], lines[row + 300]));
    shell.write("long.csv", &format!("{},run\n{}", lines[0], String::from_iter(pairs)));

    shell.succeeds("cadre a.csv b.csv --out files --latents 1 --lags 1");
    shell.succeeds("cadre long.csv --series run --out long --latents 1 --lags 1");
    for name in ["edges.csv", "latents.csv", "sources.csv"] {
        assert_eq!(shell.read(&format!("files/{name}")), shell.read(&format!("long/{name}")));
    }
    let sources = shell.read("files/sources.csv");
    let sources = Vec::from_iter(sources.lines());
    assert_eq!((sources.len(), sources[0], sources[301]), (601, "time,x0,x1,x2,x3,x4,x5,series", "300,,,,,,,b.csv"));
    assert!(json(&shell.succeeds("score files --truth w"))["drivers"]["mcc"].as_f64().unwrap() > 0.7);
    assert_eq!(json(&shell.read("files/summary.json"))["input"]["files"], json(r#"["a.csv", "b.csv"]"#));

    shell.write("b.csv", &lines[..200].join("\n"));
    shell.refuses("cadre a.csv b.csv --out files --latents 1 --lags 1", "another input");
    shell.refuses("cadre a.csv w/data.csv --out w --overwrite", "the input is one of the results");
    shell.refuses("cadre a.csv a.csv --out r", "\"a.csv\" is given twice");
    shell.write("data.csv", &text.replacen("x5", "y", 1));
    shell.refuses("cadre data.csv w/data.csv --out r", r#"only "data.csv" has "y", and only "w/data.csv" has "x5""#);
}
