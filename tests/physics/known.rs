use crate::shell::{Shell, json};
use crate::support::{monthly, table};
use approx::assert_abs_diff_eq;
use hindcause::base::random::Rng;
use hindcause::data::prepare::{Average, Preparation, Record};
use hindcause::data::{Calendar, Series};
use hindcause::eval::{match_indices, match_known};
use std::f64::consts::TAU;

fn red(steps: usize, memory: f64, rng: &mut Rng) -> Vec<f64> {
    std::iter::successors(Some(rng.normal()), |value| Some(memory * value + rng.normal())).take(steps).collect()
}

fn dated(name: &str, year: i32, day: u8, values: &[f64]) -> Series {
    monthly(table(&[name], values.len(), |step, _| values[step]), Calendar::Standard, year, day)
}

#[test]
fn index_files_are_matched_by_year_and_month_with_and_without_their_cycle() {
    let (shell, rng) = (Shell::new(), &mut Rng::new(1));
    let [a, b] = [(); 2].map(|()| red(360, 0.5, rng));
    let rows = (24..360)
        .map(|step| format!("{}-{:02}-16T12:00:00,{},{}\n", 1990 + step / 12, step % 12 + 1, a[step], b[step]));
    shell.write("latents.csv", &format!("time,z0,z1\n{}", String::from_iter(rows)));
    let index = |name: &str, value: &dyn Fn(usize) -> f64| {
        let row = |year: usize| {
            format!(
                "{} {}\n",
                1990 + year,
                String::from_iter((0..12).map(|month| format!(" {:.4}", value(12 * year + month))))
            )
        };
        shell.write(name, &format!("1990 2019\n{}-99.99\n", String::from_iter((0..30).map(row))));
    };
    index("raw.data", &|step| 26.0 + b[step] + 2.0 * (TAU * step as f64 / 12.0).sin());
    index("turned.data", &|step| if step < 348 { -b[step] } else { -99.99 });

    let output = shell.run("score . --known raw.data turned.data");
    let (found, said) =
        (json(&String::from_utf8(output.stdout).unwrap())["known"].clone(), String::from_utf8(output.stderr).unwrap());
    let r = |of: &serde_json::Value, at: usize| of["best"][at]["r"].as_f64().unwrap();
    assert_eq!((&found["best"][0]["driver"], &found["best"][1]["driver"]), (&"z1".into(), &"z1".into()), "{said}");
    assert_eq!((&found["rows"], &found["best"][1]["rows"]), (&336.into(), &324.into()));
    assert!(
        (0.5..0.75).contains(&r(&found, 0)) && r(&found, 1) < -0.9999 && r(&found["without_cycle"], 0) > 0.9999,
        "{found}"
    );
    assert!(said.contains("With the seasonal cycle taken from both, it is most like z1: r = 1.00"), "{said}");
    assert!(json(&shell.succeeds("score . --known turned.data"))["known"]["without_cycle"].is_null());
}

#[test]
fn an_index_goes_with_every_member_and_is_averaged_as_the_data_were() {
    let values = red(240, 0.3, &mut Rng::new(2));
    let (index, driver) = (dated("index", 1980, 1, &values), dated("z0", 1981, 28, &values[12..]));
    let members = Series::stack(vec![("a".into(), driver.clone()), ("b".into(), driver.clone())]).unwrap();
    let found = match_known(&members, &index).unwrap();
    assert_abs_diff_eq!(found.smcc, 1.0, epsilon = 1e-12);
    assert_eq!(found.rows, 456);
    for (season, average) in [(Some("DJF"), Average::Year), (None, Average::Season), (None, Average::Year)] {
        let preparation = Preparation {
            season: season.map(|text| text.parse().unwrap()),
            average: Some(average),
            ..Default::default()
        };
        let coarse = preparation.apply(dated("z0", 1980, 16, &values), &mut Record::default()).unwrap().0;
        let found = match_indices(&coarse, std::slice::from_ref(&index), preparation.season.as_ref()).unwrap();
        assert_abs_diff_eq!(found.smcc, 1.0, epsilon = 1e-12);
    }
}

#[test]
fn unrelated_series_pass_the_chance_level_about_one_time_in_twenty() {
    let rng = &mut Rng::new(3);
    for memory in [0.0, 0.9] {
        let mut passes = || {
            let all = [(); 5].map(|()| red(372, memory, rng));
            let drivers = table(&["z0", "z1", "z2", "z3"], 372, |step, k| all[k][step]);
            let best = match_known(&drivers, &table(&["index"], 372, |step, _| all[4][step])).unwrap().best.remove(0);
            best.r.abs() > best.chance
        };
        let count = (0..1000).filter(|_| passes()).count();
        assert!((25..80).contains(&count), "{count} of 1000 with a memory of {memory}");
    }
}
