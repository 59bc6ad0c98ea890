//! Tables, monthly indices, units of time, rules, and the binary tables.

use super::mutate::{self, pick};
use super::{fuzz, values};
use crate::formats::{npy, parquet, with_fixtures};
use crate::nc::{Nc, count_to};
use crate::shell::Shell;
use crate::support::{noise, series};
use hindcause::base::random::Rng;
use hindcause::data::table::{Source, read_moments};
use hindcause::{Cadre, Error, Progress, Result};
use netcdf_writer::NcWriteOptions;
use parquet::basic::Compression;
use std::ops::ControlFlow;

const PREPARATIONS: [&str; 8] = [
    "--anomalies",
    "--detrend",
    "--anomalies --period 3 --detrend",
    "--average month",
    "--average day",
    "--average 2",
    "--season DJF --average season",
    "--time 2001:",
];

/// Reads a file as it is, and with some preparation in time.
fn read(shell: &Shell, bytes: &[u8], rng: &mut Rng) -> Result<()> {
    shell.write_bytes("input", bytes);
    let plain = shell.try_load("input")?.data;
    assert!(plain.steps() > 0 && !plain.names().is_empty());
    let prepared = shell.try_load(&format!("input {}", pick(&PREPARATIONS, rng)));
    for series in [plain].into_iter().chain(prepared.map(|loaded| loaded.data)) {
        assert!(!values(&series).any(f64::is_infinite), "a value is infinite");
        let dates = series.dates();
        assert!(dates.is_none_or(|dates| dates.steps.iter().all(|&date| dates.calendar.has(date))), "{dates:?}");
    }
    Ok(())
}

fn table(rng: &mut Rng) -> String {
    type Stamp = fn(usize) -> String;
    let clocks: [(&str, Stamp); 12] = [
        ("time", |row| row.to_string()),
        ("date", |row| format!("{}-{:02}-15", 2000 + row / 12, row % 12 + 1)),
        ("", |row| format!("2001-01-{:02}T{:02}:30:00+01:00", row / 4 + 1, row % 4 * 6)),
        ("date,time", |row| format!("{}/2/01,{}:00 AM", row / 4 + 1, row % 4 + 1)),
        ("Datum", |row| format!("{:02}.03.2001", row + 1)),
        ("month", |row| format!("{} {}", ["Jan", "May", "Sep"][row % 3], 2000 + row / 3)),
        ("quarter", |row| format!("{}Q{}", 2000 + row / 4, row % 4 + 1)),
        ("date", |row| format!("200101{:02}", row + 1)),
        ("time", |row| format!("{:.3}", 2000.042 + row as f64 / 12.0)),
        ("year,month,day,hour", |row| format!("2001,1,{},{}", row / 4 + 1, row % 4 * 6)),
        ("YEAR,DOY", |row| format!("2001,{}", row + 1)),
        ("time", |row| (row % 5).to_string()),
    ];
    let (clock, stamp) = pick(&clocks, rng);
    let names = pick(&["a,b,c", "0,1,2", "a,\"b c\",series", "lat0_lon0,lat0_lon5,lat5_lon0"], rng);
    let above = pick(&["", "", "A title\n\n", "# a comment\n"], rng);
    let rows = (0..2 + rng.below(26)).map(|row| {
        let last = if names.ends_with("series") { format!("run{}", row / 5) } else { (row * row % 7).to_string() };
        format!("{},{:.2},{:.1},{last}\n", stamp(row), rng.normal(), 100.0 * rng.normal())
    });
    let text = format!("{above}{clock},{names}\n{}", String::from_iter(rows));
    text.replace(',', pick(&[",", ",", ";", "\t", "  ", "|"], rng))
}

#[test]
fn tables() {
    fuzz(600, |shell, rng| {
        let text = mutate::text(&table(rng), rng);
        eprintln!("{text:.150?}");
        if let Ok(table) = read_moments(Source::Bytes(text.as_bytes()), &Default::default()) {
            assert!(table.data.sd().iter().all(|sd| sd.is_finite()), "a moment is not finite");
        }
        read(shell, text.as_bytes(), rng)
    });
}

#[test]
fn indices() {
    fuzz(300, |shell, rng| {
        let months = "YEAR JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC\n";
        let (above, below) =
            pick(&[("", ""), (months, ""), (" 2000 2003\n", " -99.99\n NINO3\n"), ("# SSTA [K]\n", "2004 0.5\n")], rng);
        let row = |year| format!("{year}{}\n", String::from_iter((0..12).map(|_| format!(" {:.2}", rng.normal()))));
        let text = format!("{above}{}{below}", String::from_iter((2000..2004).map(row)));
        let text = mutate::text(&text.replace(' ', pick(&[" ", " ", ",", "\t"], rng)), rng);
        eprintln!("{text:.150?}");
        read(shell, text.as_bytes(), rng)
    });
}

#[test]
fn units_of_time() {
    fuzz(400, |shell, rng| {
        let units = [
            "days since 2000-01-01",
            "hours since 1-1-1 00:00:0.0",
            "seconds since 1970-01-01T06:30:00.5Z",
            "months since 1960-1-31 12:00 -0630",
            "years since -4712",
            "nanoseconds since 19700101",
            "day as %Y%m%d.%f",
            "month as %Y%m.%f",
        ];
        let whole = pick(&units, rng);
        let units = if rng.below(3) == 0 { whole.to_owned() } else { mutate::text(whole, rng) };
        let calendar = pick(&["", "standard", "julian", "noleap", "all_leap", "360_day", "none"], rng);
        let first = pick(&[0.0, -1.0, 200_101.0, 20_010_101.5, 9e7, -9e7, 3e10, 1e15, 1e308, f64::NAN], rng);
        let step = pick(&[1.0, 1.0, 0.0, -30.0, 1e-9, 0.25, 1e6, 1e9], rng);
        let stamps = Vec::from_iter((0..1 + rng.below(12)).map(|row| first + step * row as f64));
        eprintln!("{units:?} in {calendar:?}, from {first} by {step}");
        let file = Nc::default().axis("time", &stamps).text("units", &units).text("calendar", calendar);
        read(shell, &file.variable("x", "time", &count_to(stamps.len())).bytes(NcWriteOptions::classic()), rng)?;
        // Time that is not understood is no error, but counts as refused.
        shell.try_load("input --time 0001:").map(drop)
    });
}

#[test]
fn rules() {
    let rng = &mut Rng::new(0);
    let data = series(&["a", "b", "c"].map(|name| (name, noise(60, 0.5, rng))));
    fuzz(400, |_, rng| {
        let text = "rule,cause,effect,lag\nrequire,a,b,0\nforbid,b,c,\nrequire,c,c,2\nforbid-link,a,c,1\n";
        let text = mutate::text(&text.replace(',', pick(&[",", ";", " "], rng)), rng);
        eprintln!("{text:?}");
        let knowledge = hindcause::data::read_rules(Source::Bytes(text.as_bytes()))?;
        // The rules have been resolved and checked by the time that a fit first reports.
        match (Cadre { knowledge, ..Cadre::default() }).fit(&data, Progress::new(&|_, _| ControlFlow::Break(()))) {
            Err(Error::Cancelled) => Ok(()),
            other => other.map(drop),
        }
    });
}

#[test]
fn long_tables() {
    fuzz(200, |shell, rng| {
        let (header, mark) = pick(&[("year,id,a", ""), ("time,site,a", "s"), ("date,k,a", "-")], rng);
        let rows = (0..12).map(|row| format!("{},{mark}{},{:.2}\n", 2000 + row / 3, row % 3, rng.normal()));
        let text = mutate::text(&format!("{header}\n{}", String::from_iter(rows)), rng);
        eprintln!("{text:.150?}");
        read(shell, text.as_bytes(), rng)
    });
}

#[test]
fn files_of_other_programs() {
    let fixtures = with_fixtures();
    let files =
        ["book.xlsx", "arrow.parquet", "runs.parquet"].map(|name| std::fs::read(fixtures.0.path().join(name)).unwrap());
    fuzz(300, |shell, rng| read(shell, &mutate::bytes(&pick(&files, rng), rng), rng));
}

#[test]
fn arrays_and_parquet() {
    let zone = r#""metadata": {"timezone": "Europe/Berlin"}"#;
    let files = [Compression::UNCOMPRESSED, Compression::SNAPPY]
        .map(|compression| parquet(compression, "(TIMESTAMP(MILLIS, true))", [4000, 3000, 2000, 1000], zone));
    fuzz(600, |shell, rng| {
        let (kind, is_fortran) = (pick(&["<f8", ">i2", "|b1"], rng), rng.below(2) == 0);
        let bytes = match rng.below(4) {
            0 => npy(kind, is_fortran, &mutate::text("3, 2, 2", rng), [1; 96]),
            1 => mutate::bytes(&npy(kind, is_fortran, "3, 2", [1; 48]), rng),
            _ => mutate::bytes(&pick(&files, rng), rng),
        };
        read(shell, &bytes, rng)
    });
}
