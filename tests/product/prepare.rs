//! The `prepare` command, and the same preparation in the other commands.

use crate::joining::field;
use crate::nc::{self, Nc};
use crate::shell::{Shell, json};
use crate::support::{months, noise, raised, scattered};
use hindcause::base::random::Rng;
use hindcause::data::Series;

#[test]
fn without_options_only_missing_codes_change() {
    let shell = Shell::new();
    let rows =
        "2020-01-01,0.1,1e-300,3.0\n2020-01-02,0.30000000000000004,,1.5\n2020-01-03,-0.0,1.7976931348623157e+308,";
    shell.write("in.csv", &format!("date,<script>,=1+1,\"a\"\"b,c\"\n{rows}-9999\n"));
    assert!(
        shell.succeeds("prepare in.csv --out out.csv").starts_with("Read in.csv: 3 rows of 3 variables, daily from")
    );
    assert_eq!(shell.read("out.csv"), format!("time,<script>,'=1+1,\"a\"\"b,c\"\n{rows}\n"));
    shell.succeeds("prepare out.csv --out new/out.csv.gz");
    assert!(shell.files("new")["out.csv.gz"].starts_with(&[0x1f, 0x8b]));
    assert_eq!(format!("{:?}", shell.load("new/out.csv.gz").data), format!("{:?}", shell.load("in.csv").data));
}

#[test]
fn no_file_is_lost_unasked() {
    let shell = Shell::new();
    shell.write("in.csv", "a,time\n1,0\n5,1\n2,2\n");
    shell.write("at.csv", "name,lat,lon\na,0,0\n");
    shell.succeeds("prepare in.csv --out out.csv");
    shell.succeeds("prepare in.csv --out out.csv");
    let before = shell.files(".");
    shell.refuses("prepare in.csv --out out.csv --detrend", "--overwrite");
    shell.refuses("prepare in.csv --out ./in.csv --overwrite", "one of the inputs");
    shell.refuses("prepare in.csv --coordinates at.csv --out at.csv --overwrite", "one of the inputs");
    shell.refuses("prepare in.csv --out out.xlsx", "must end in .csv");
    shell.refuses("prepare in.csv --out out.csv --overwrite --columns a,time", "no variable may be");
    assert!(shell.files(".") == before);
    shell.succeeds("prepare in.csv --out out.csv --missing 5 --overwrite");
    assert_eq!(shell.read("out.csv"), "time,a\n0,1.0\n1,\n2,2.0\n");
}

#[test]
fn what_is_written_reads_back_as_the_same_series() {
    let shell = Shell::new();
    let everything = |series: &Series| {
        let sites = series
            .geography()
            .map(|own| Vec::from_iter(own.sites.iter().flatten().map(|site| (site.position, site.cell))));
        let rows = Vec::from_iter((0..series.steps()).map(|step| (series.member(step), series.row(step))));
        format!("{:?}", (series.names(), &series.dates().unwrap().steps, series.seams(), sites, rows))
    };
    for calendar in ["360_day", "365_day", "standard"] {
        let nc = Nc::days(800).text("calendar", calendar).axis("member", &[0, 1]).grid(&[-5.0, 5.0], &[175.0, 185.0]);
        let nc = nc.variable("t", "time member lat lon", &Vec::from_iter((0..6400).map(|at| scattered(at) / 7.0)));
        std::fs::copy(nc.save(), shell.0.path().join("t.nc")).unwrap();
        for options in ["", " --season DJF", " --season DJ --average month", " --anomalies --average 5"] {
            shell.succeeds(&format!("prepare t.nc{options} --out t.csv --overwrite"));
            let (direct, back) = (shell.load(&format!("t.nc{options}")).data, shell.load("t.csv").data);
            assert!(everything(&direct) == everything(&back) && back.member(0) == Some("0"), "{calendar}{options}");
            shell.succeeds(&format!("prepare t.nc{options} --out prepared.nc --overwrite"));
            assert!(everything(&direct) == everything(&shell.load("prepared.nc").data), "{calendar}{options}");
        }
    }
}

/// Ten years in which `b` follows `a`, under a seasonal cycle and a trend.
fn seasonal(shell: &Shell) {
    let rng = &mut Rng::new(2);
    let [a, b, c] = [(); 3].map(|()| noise(120, 0.0, rng));
    shell.write_dated("all.csv", "a,b,c", &months(2000, 120, 15), |row, date| {
        let shared = 3.0 * f64::from(date.month.abs_diff(7)) + 0.05 * row as f64;
        format!("{},{},{}", a[row] + shared, 2.0 * a[row] + b[row] - shared, c[row] + shared)
    });
}

#[test]
fn apply_prepares_new_data_with_the_baseline_of_the_fit() {
    let shell = Shell::new();
    seasonal(&shell);
    let (fit, options) = ("--latents 0 --lags 0 --linear-edges --constant-edges", "--anomalies --detrend --time :2007");
    shell.succeeds(&format!("cadre all.csv {fit} --keep-trends --out raw --no-report"));
    assert_eq!(json(&shell.read("raw/summary.json"))["warnings"][0]["code"], "seasonal-cycle");
    shell.succeeds(&format!("cadre all.csv {fit} {options} --out fit"));
    shell.succeeds(&format!("prepare all.csv {options} --out prepared.csv"));
    shell.succeeds(&format!("cadre prepared.csv {fit} --out two-steps --no-report"));
    assert_eq!(shell.read("fit/edges.csv"), shell.read("two-steps/edges.csv"));
    let summary = json(&shell.read("fit/summary.json"));
    assert_eq!(summary["preparation"][1], "Kept the steps up to 2007-12.");
    assert!(!summary["warnings"].to_string().contains("seasonal-cycle"));

    // Three rows have no cycle of their own.
    let lines = Vec::from_iter(shell.read("all.csv").lines().map(str::to_owned));
    shell.write("few.csv", &[&lines[..1], &lines[94..97]].concat().join("\n"));
    shell.succeeds("apply fit few.csv --out few");
    let sources = |folder: &str, skipped| {
        Vec::from_iter(shell.read(&format!("{folder}/sources.csv")).lines().skip(skipped).map(str::to_owned))
    };
    assert_eq!(sources("few", 1), sources("fit", 94));
    shell.succeeds("apply fit all.csv --out whole --anomalies");
    assert!(sources("whole", 1).len() == 120 && sources("whole", 1).starts_with(&sources("fit", 1)));
    shell.succeeds("apply fit prepared.csv --prepared --out again");
    assert_eq!(sources("again", 1), sources("fit", 1));
    shell.refuses("apply fit all.csv --out x --season DJF", "prepared as the fit's were");
    shell.refuses("apply fit all.csv --out x --var sst", "applies to none");
}

#[test]
fn apply_repeats_the_region_and_the_variable() {
    let shell = Shell::new();
    let rng = &mut Rng::new(3);
    let nc = Nc::days(80).grid(&[-1.0, 1.0, 3.0], &[0.0, 1.0, 2.0, 3.0]);
    let nc =
        nc.variable("u", "time lat lon", &noise(960, 0.0, rng)).variable("v", "time lat lon", &noise(960, 0.0, rng));
    std::fs::copy(nc.save(), shell.0.path().join("t.nc")).unwrap();
    shell.succeeds("cadre t.nc --var v --lat -2:2 --coarsen 2 --latents 0 --lags 0 --no-report --out fit");
    shell.succeeds("apply fit t.nc --out again");
    assert!(shell.read("fit/sources.csv").starts_with("time,lat0_lon0.5,lat0_lon2.5\n"));
    assert_eq!(shell.read("again/sources.csv"), shell.read("fit/sources.csv"));
    shell.succeeds("apply fit t.nc --var u --out other");
    assert_ne!(shell.read("other/sources.csv"), shell.read("fit/sources.csv"));
}

#[test]
fn an_undeclared_code_reaches_no_mean() {
    let shell = Shell::new();
    // Judged together with the other level, the code would not lie far outside.
    let value =
        |at: usize| if at == 15 { -9999.0 } else { [1e3, 5e4][at / 4 % 2] + (at % 2 * 2 + [0, 9, 3][at / 8]) as f64 };
    let save = |name: &str, code: f64| {
        let values = Vec::from_iter((0..24).map(value).map(|own| if own < 0.0 { code } else { own }));
        let nc = Nc::days(3).axis("level", &[850, 500]).text("units", "hPa").grid(&[-1.0, 1.0], &[0.0, 1.0]);
        std::fs::copy(nc.variable("z", "time level lat lon", &values).save(), shell.0.path().join(name)).unwrap();
        shell.succeeds(&format!("prepare {name} --level all --missing none --out {name}.csv"));
    };
    [("gap.nc", f64::NAN), ("usual.nc", -9999.0), ("own.nc", 7.0)]
        .into_iter()
        .for_each(|(name, code)| save(name, code));
    let rows = |words: &str| format!("{:.6?}", nc::values(&shell.load(words).data));
    for means in ["--coarsen 2", "--average 3"] {
        let expected = rows(&format!("gap.nc --level all {means}"));
        for words in ["usual.nc --level all", "own.nc --level all --missing 7", "own.nc.csv --missing 7"] {
            assert_eq!(rows(&format!("{words} {means}")), expected, "{words} {means}");
        }
        assert_ne!(rows(&format!("usual.nc --level all --missing none {means}")), expected);
    }
    let coarse = shell.load("usual.nc --level all --coarsen 2");
    nc::assert_close(&nc::values(&coarse.data), &[1001.0, 50_001.0, 1010.0, 50_009.375, 1004.0, 50_004.0]);
    assert_eq!(raised(&coarse), ["gaps-in-blocks", "missing-codes"]);
    // A mean that happens to equal the code is a value.
    let mean = coarse.data.row(0)[0];
    assert_eq!(shell.load(&format!("gap.nc --level 850 --coarsen 2 --missing {mean}")).data.row(0), [mean]);
}

#[test]
fn a_model_names_its_mask_without_the_folder_and_asks_for_it() {
    let shell = Shell::new();
    let grid = |nc: Nc| nc.grid(&[-1.0, 1.0], &[0.0, 1.0, 2.0, 3.0]);
    let data = grid(Nc::days(80)).variable("t", "time lat lon", &noise(640, 0.0, &mut Rng::new(3)));
    let mask = grid(Nc::default()).variable("mask", "lat lon", &[1, 0, 1, 1, 1, 1, 1, 1]);
    std::fs::create_dir(shell.0.path().join("private")).unwrap();
    for (nc, name) in [(data, "t.nc"), (mask, "private/sea.nc")] {
        std::fs::copy(nc.save(), shell.0.path().join(name)).unwrap();
    }
    shell.succeeds("cadre t.nc --mask private/sea.nc --coarsen 2 --latents 0 --lags 0 --out fit");
    assert!(shell.files("fit").values().all(|bytes| !String::from_utf8_lossy(bytes).contains("private")));
    shell.refuses("apply fit t.nc --out again", r#""sea.nc", which a model does not hold; give that file with --mask"#);
    shell.succeeds("apply fit t.nc --mask private/sea.nc --out again");
    assert_eq!(shell.read("again/sources.csv"), shell.read("fit/sources.csv"));
}

#[test]
fn slcd_takes_any_format_and_several_files() {
    let shell = Shell::new();
    field(&shell, "sst.nc", ["sst", "K"], 1990);
    shell.write_dated("t.csv", "a,b,sum", &months(1989, 30, 1), |row, _| {
        format!("{},{},{}", scattered(row), scattered(3 * row + 1), scattered(row) + scattered(3 * row + 1))
    });
    shell.succeeds("slcd t.csv sst.nc --lat 0:9 --out out --no-report");
    let summary = json(&shell.read("out/summary.json"));
    assert_eq!((&summary["counts"]["rows"], &summary["counts"]["columns"]), (&12.into(), &4.into()));
    assert_eq!(summary["identities"].as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs real files in HINDCAUSE_SHARED"]
fn on_real_files_only_raw_temperatures_have_a_cycle() {
    let shared = std::env::var_os("HINDCAUSE_SHARED").unwrap();
    let shell = Shell::new();
    let load = |words: &str| shell.load(&words.replace('@', &format!("{}/data/climate/", shared.display())));
    let indices = load("@indices/nao.data @indices/nina34.data @indices/pdo.data @indices/soi.data");
    assert_eq!(
        (indices.data.steps(), indices.data.row(754), raised(&indices)),
        (755, &[0.81, -0.14, -0.11, 1.2][..], vec![])
    );
    for words in ["@kaplan_sst_anom.csv.gz", "@kaplan_sst_anom.csv.gz @indices/nina34.data"] {
        assert_eq!(raised(&load(words)), [""; 0]);
    }
    let both = load("@HadISST_sst_5x5.nc @NCEP_wind10m_5x5.nc --var sst,u --lat -15:15 --lon 160:270");
    assert_eq!((both.data.steps(), raised(&both)), (372, vec!["seasonal-cycle"]));
}
