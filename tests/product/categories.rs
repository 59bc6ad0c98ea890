//! Booleans and categories as variables.

use crate::nc::assert_close;
use crate::shell::Shell;
use crate::support::{column, days, raised, scattered};
use hindcause::base::random::Rng;
use hindcause::data::input::Input;
use hindcause::data::{Knowledge, NamedEdge, Series};

const NAN: f64 = f64::NAN;

/// Sixty days from this year on, with a column of numbers and one that goes round these words.
fn write(shell: &Shell, name: &str, year: i32, words: &[&str]) {
    let cells = |row: usize, _| format!("{},{}", scattered(row), words[row % words.len()]);
    shell.write_dated(name, "sales,kind", &days(year, 60), cells);
}

fn names(series: &Series) -> String {
    series.names().join(",")
}

#[test]
fn booleans_and_two_categories_are_one_variable() {
    let shell = Shell::new();
    for (words, warnings) in [
        (["True", "FALSE", "None", "true"], vec![]),
        (["yes", "No", "", "Yes"], vec![]),
        (["ON", "off", "NA", "on"], vec![]),
        (["open", "closed", "", "open"], vec!["categories"]),
    ] {
        write(&shell, "a.csv", 2020, &words);
        let loaded = shell.load("a.csv");
        assert_eq!((names(&loaded.data), raised(&loaded)), ("sales,kind".into(), warnings));
        assert_close(&column(&loaded.data, 1)[..4], &[1.0, 0.0, NAN, 1.0]);
        assert_eq!(loaded.data.category(1), None);
    }
    assert_eq!(shell.load("a.csv").record.warnings[0].message, r#""kind" is 1 for "open" and 0 for "closed"."#);
}

#[test]
fn a_few_categories_are_indicators_that_go_by_their_column() {
    let shell = Shell::new();
    write(&shell, "a.csv", 2020, &["severe", "None", "", "mild"]);
    let series = shell.load("a.csv --time 2020-01").data;
    assert_eq!(names(&series), "sales,kind=mild,kind=severe");
    assert_close(&column(&series, 1)[..4], &[0.0, 0.0, NAN, 1.0]);
    assert_close(&column(&series, 2)[..4], &[1.0, 0.0, NAN, 0.0]);
    assert_eq!([series.category(0), series.category(2)], [None, Some(("kind", "severe"))]);
    for (options, kept) in [
        ("--columns kind", "kind=mild,kind=severe"),
        ("--columns kind=mild", "kind=mild"),
        ("--drop kind", "sales"),
        ("--drop kind=mild", "sales,kind=severe"),
    ] {
        assert_eq!(names(&shell.load(&format!("a.csv {options}")).data), kept);
    }

    shell.succeeds("prepare a.csv --time 2020-01 --out b.csv");
    assert_eq!(format!("{:?}", shell.load("b.csv").data), format!("{series:?}"));

    let forbidden = vec![NamedEdge::new("sales", "kind", Some(1))];
    let rules = Knowledge { forbidden, tiers: vec![vec!["kind".into()]], ..Default::default() }.for_indicators(&series);
    assert_eq!(rules.forbidden, ["kind=mild", "kind=severe"].map(|effect| NamedEdge::new("sales", effect, Some(1))));
    assert_eq!(rules.tiers, [["kind=mild", "kind=severe"]]);
}

#[test]
fn a_category_named_average_is_no_summary() {
    let shell = Shell::new();
    let rows = (0..30).map(|row| format!("{},{}\n", ["poor", "average", "good"][row % 3], scattered(row)));
    shell.write("a.csv", &format!("rating,sales\n{}Total,9\n", String::from_iter(rows)));
    let series = shell.load("a.csv").data;
    assert_eq!((names(&series), series.steps()), ("rating=good,rating=poor,sales".into(), 30));
}

#[test]
fn other_text_is_set_aside() {
    let shell = Shell::new();
    let ids = Vec::from_iter((0..13).map(|id| format!("k{id}")));
    let with_a_slip = [["a", "b"].repeat(29), vec!["c"]].concat();
    for words in [ids.iter().map(String::as_str).collect(), with_a_slip, vec!["Kiel"], vec!["a", "b", "7"]] {
        write(&shell, "a.csv", 2020, &words);
        let loaded = shell.load("a.csv");
        assert_eq!((names(&loaded.data), raised(&loaded)), ("sales".into(), vec!["text-columns"]), "{words:?}");
    }
    write(&shell, "a.csv", 2020, &["1.5", "0.5", "yes", "4"]);
    shell.cannot_load("a.csv", r#"line 4, column "kind": "yes" is not a number"#);
}

#[test]
fn files_share_one_coding() {
    let shell = Shell::new();
    write(&shell, "a.csv", 2020, &["yes", "no"]);
    write(&shell, "b.csv", 2021, &["maybe", "yes"]);
    write(&shell, "c.csv", 2022, &[""]);
    let series = shell.load("a.csv b.csv c.csv --drop sales").data;
    assert_eq!((names(&series), series.category(1)), ("kind=no,kind=yes".into(), Some(("kind", "yes"))));
    let rows = [0, 1, 60, 61, 120].map(|step| series.row(step)).concat();
    assert_close(&rows, &[0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, NAN, NAN]);

    write(&shell, "a.csv", 2020, &["x", "y", "z"]);
    shell.write_dated("price.csv", "price", &days(2020, 60), |row, _| scattered(row + 1).to_string());
    assert_eq!(shell.load("price.csv a.csv").data.category(3), Some(("kind", "z")));
    // A flag that two different records both have cannot be one variable.
    shell.write_dated("rain.csv", "rain,kind", &days(2020, 60), |row, _| format!("{},x", scattered(row + 2)));
    assert_eq!(names(&shell.load("rain.csv a.csv").data), "rain,sales");
}

#[test]
fn slcd_and_forecasts_take_booleans_and_only_named_categories() {
    let shell = Shell::new();
    let cells = |row: usize, _| format!("{},{},{}", scattered(row), row.is_multiple_of(4), ["a", "b", "c"][row % 3]);
    shell.write_dated("a.csv", "sales,offer,kind", &days(2020, 60), cells);
    let (paths, mut input) = ([shell.0.path().join("a.csv")], Input::default());
    assert_eq!(input.read_moments(&paths).unwrap().data.names(), ["sales", "offer"]);
    let origins = hindcause::data::input::Origin::files(&paths);
    let task = hindcause::task::Task::forecaster(hindcause::forecast::Forecaster::new(1), &input, origins).unwrap();
    assert_eq!(names(&task.loaded.data), "sales,offer");
    input.table.columns = vec!["offer".into(), "kind".into()];
    assert_close(input.read_moments(&paths).unwrap().data.means(), &[0.25, 1.0 / 3.0, 1.0 / 3.0]);
}

#[test]
fn a_model_keeps_its_coding_and_its_edges_name_the_column() {
    let (shell, mut rng) = (Shell::new(), Rng::new(0));
    let row = |_| {
        let region = rng.below(3);
        format!("{},{}\n", ["east", "north", "south"][region], [0.0, 0.0, 5.0][region] + rng.normal())
    };
    let rows = Vec::from_iter((0..150).map(row));
    shell.write("a.csv", &format!("region,sales\n{}", rows.concat()));
    shell.succeeds("cadre a.csv --independent-rows --tier region --tier sales --out fit --no-report");
    let edges = shell.read("fit/edges.csv");
    assert!(
        edges.lines().next().unwrap().ends_with(",probability,innovation_weight,cause_level,effect_level"),
        "{edges}"
    );
    assert!(edges.lines().any(|edge| edge.starts_with("region,sales,0,") && edge.ends_with(",south,")), "{edges}");

    let model = std::fs::read(shell.0.path().join("fit/model.safetensors")).unwrap();
    let model = hindcause::cadre::Model::from_bytes(&model).unwrap();
    shell.write("new.csv", "region,sales\nsouth,4.5\neast,0.5\nsouth,6.5\n");
    let (paths, columns) = ([shell.0.path().join("new.csv")], model.columns().map(str::to_owned).collect());
    let new = model.recipe().read(&paths, columns, &Input::default()).unwrap().data;
    assert_eq!(names(&new), "region=north,region=south,sales");
    assert_eq!([new.row(0), new.row(1)], [[0.0, 1.0, 4.5], [0.0, 0.0, 0.5]]);
    shell.write("new.csv", "region,sales\nsouth,4.5\nwest,0.5\nsouth,6.5\n");
    shell.refuses("apply fit new.csv --out new", r#"has the category "west", and the model was fitted to "east", "#);
}
