//! Tables that break other tools, from the file to the result.

use crate::shell::{Shell, json};
use crate::support::{days, noise};
use hindcause::base::random::Rng;
use serde_json::Value;

fn write(shell: &Shell, columns: &[(String, Vec<f64>)]) {
    let header = Vec::from_iter(columns.iter().map(|column| column.0.as_str())).join(",");
    let cell = |value: f64| if value.is_nan() { String::new() } else { value.to_string() };
    let cells = |row: usize, _| Vec::from_iter(columns.iter().map(|column| cell(column.1[row]))).join(",");
    shell.write_dated("t.csv", &header, &days(2000, columns[0].1.len()), cells);
}

fn independent(names: impl IntoIterator<Item = impl ToString>, rows: usize) -> Vec<(String, Vec<f64>)> {
    let rng = &mut Rng::new(8);
    names.into_iter().map(|name| (name.to_string(), noise(rows, 0.0, rng))).collect()
}

fn summary(shell: &Shell, command: &str) -> Value {
    shell.succeeds(&format!("{command} t.csv --out out --overwrite --no-report"));
    let edges = shell.read("out/edges.csv");
    assert!(edges.lines().skip(1).all(|edge| edge.split(',').nth(3).unwrap().parse::<f64>().is_ok_and(f64::is_finite)));
    json(&shell.read("out/summary.json"))
}

fn warning<'a>(summary: &'a Value, code: &str) -> &'a str {
    let found = summary["warnings"].as_array().unwrap().iter().find(|warning| warning["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {summary}"))["message"].as_str().unwrap()
}

#[test]
fn dependent_columns_are_named_in_any_order() {
    let (shell, base) = (Shell::new(), independent(["a", "b", "free", "loose", "noise"], 300));
    let derived = |of: fn(f64, f64, f64) -> f64| {
        Vec::from_iter((0..300).map(|row| of(base[0].1[row], base[1].1[row], base[4].1[row])))
    };
    for (c, dependent) in [
        (derived(|a, _, _| a), "ac"),
        (derived(|a, _, _| 10.0 * a), "ac"),
        (derived(|a, b, noise| a + b + 1e-9 * noise), "abc"),
    ] {
        let (mut columns, mut verdicts) = ([&base[..4], &[("c".into(), c)]].concat(), Vec::new());
        for _ in 0..2 {
            write(&shell, &columns);
            let fit = summary(&shell, "cadre --latents 0 --lags 0");
            let named = ["a", "b", "c", "free", "loose"]
                .into_iter()
                .filter(|name| warning(&fit, "dependent-columns").contains(&format!("{name:?}")));
            assert_eq!(String::from_iter(named), dependent);
            let table = summary(&shell, "slcd");
            assert_eq!(table["identities"].as_array().unwrap().len(), 1);
            verdicts.push(table["verdict"].clone());
            columns.reverse();
        }
        assert_eq!(verdicts[0], verdicts[1]);
    }
}

#[test]
fn ten_rows_of_a_wide_table_are_enough_for_slcd_alone() {
    let shell = Shell::new();
    write(&shell, &independent((0..1296).map(|at| format!("x{at}")), 10));
    assert_eq!(summary(&shell, "slcd")["counts"]["columns"], 1296);
    shell.refuses("cadre t.csv --out other", "is the table transposed?");
}

#[test]
fn land_is_dropped_and_no_gap_is_filled() {
    let (shell, mut columns) =
        (Shell::new(), independent((0..6).map(|at| format!("lat{}_lon{}", at / 3, at % 3)), 200));
    columns[4].1.fill(f64::NAN);
    columns.iter_mut().for_each(|column| column.1[50] = f64::NAN);
    (columns[0].1[7], columns[1].1[8], columns[2].1[9]) = (-9999.0, -999.0, -99.99);
    write(&shell, &columns);
    let fit = summary(&shell, "cadre --latents 0 --lags 0");
    assert!(
        warning(&fit, "missing-codes").starts_with("3 values")
            && warning(&fit, "missing-values").starts_with("8 of 1000")
    );
    assert_eq!(fit["preparation"][1], "Left out 1 of the 6 cells, which have no values, as over land.");
    let sources = shell.read("out/sources.csv");
    assert_eq!((sources.lines().nth(51), sources.contains("lat1_lon1")), (Some("2000-02-20,,,,,"), false));
    assert_eq!(shell.load("t.csv --missing none").data.row(9)[2], -99.99);
}
