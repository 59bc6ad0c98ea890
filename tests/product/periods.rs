//! Time ranges, seasons and means.

use crate::nc::assert_close;
use crate::shell::Shell;
use crate::support::{column, dates, days, hours, months, raised};
use hindcause::data::prepare::Season;
use hindcause::data::{Calendar, Date};

/// `x` is the square of the row, and `ice` never changes.
fn with_rows(dates: &[Date]) -> Shell {
    let shell = Shell::new();
    shell.write_dated("t.csv", "x,ice", dates, |row, _| format!("{},-1.8", row * row));
    shell
}

fn mean(rows: std::ops::Range<usize>) -> f64 {
    rows.clone().map(|row| (row * row) as f64).sum::<f64>() / rows.len() as f64
}

#[test]
fn a_season_starts_after_its_longest_gap() {
    let read = |text: &str| text.parse::<Season>().map(|season| season.to_string());
    for text in ["DJF", "djf", "12,1,2", "1,2,12", "dec-feb", "12:2", "January, February, December"] {
        assert_eq!(read(text).unwrap(), "Dec,Jan,Feb", "{text}");
    }
    assert_eq!(
        [read("JJAS").unwrap(), read("mar").unwrap(), read("MA").unwrap()],
        ["Jun,Jul,Aug,Sep", "Mar", "Mar,Apr"]
    );
    assert!(read("10-9").unwrap().starts_with("Oct,Nov") && read("10-9").unwrap().ends_with("Aug,Sep"));
    assert!(["DJM", "13", "0", "", "J", "winter"].iter().all(|text| read(text).is_err()));
}

#[test]
fn means_of_hours_need_their_minutes() {
    let start = Calendar::default().seconds(Date::new(2020, 1, 1));
    let stamps = Vec::from_iter((4..19).map(|step| Calendar::default().date(start + 600 * step)));
    let shell = with_rows(&stamps);
    let means = shell.load("t.csv --average hour");
    assert_eq!(dates(&means.data), ["2020-01-01T01:00:00", "2020-01-01T02:00:00"]);
    assert_close(&column(&means.data, 0), &[mean(2..8), mean(8..14)]);
    assert_eq!(raised(&means), ["incomplete-periods"]);

    shell.write_dated("h.csv", "y", &hours(Calendar::default(), 2020, 5, 1), |row, _| (row * row).to_string());
    shell.cannot_load("t.csv h.csv", "as in --average hour");
    assert_eq!(column(&shell.load("t.csv h.csv --average hour").data, 2), [1.0, 4.0]);
    with_rows(&days(2020, 5)).cannot_load("t.csv --average hour", "the data are daily, which is longer");
}

#[test]
fn no_lag_leads_from_one_years_season_into_the_next() {
    let shell = with_rows(&months(2000, 36, 15));
    let winters = shell.load("t.csv --season DJF").data;
    assert_eq!(column(&winters, 0), [0, 1, 11, 12, 13, 23, 24, 25, 35].map(|row| f64::from(row * row)));
    assert_eq!(winters.seams(), [2, 5, 8]);
    let cut = shell.load("t.csv --time 2000-11:2001 --season DJF").data;
    assert_eq!((dates(&cut).join(" "), cut.seams()), ("2000-12-15 2001-01-15 2001-02-15 2001-12-15".into(), &[3][..]));
    let julys = shell.load("t.csv --season jul").data;
    assert_eq!((column(&julys, 0), julys.seams()), (vec![36.0, 324.0, 900.0], &[][..]));
    shell.cannot_load(
        "t.csv --time 1990:1999",
        "no step lies within --time; the data are monthly from 2000-01-15 to 2002-12-15",
    );
}

#[test]
fn means_of_months_are_of_whole_periods() {
    let shell = with_rows(&months(2000, 47, 15));
    let winters = shell.load("t.csv --season DJF --average season");
    assert_close(&column(&winters.data, 0), &[mean(11..14), mean(23..26), mean(35..38)]);
    assert_eq!(
        (dates(&winters.data).join(" "), winters.data.seams()),
        ("2001-01-01 2002-01-01 2003-01-01".into(), &[][..])
    );
    assert_eq!((column(&winters.data, 1), raised(&winters)), (vec![-1.8; 3], vec!["incomplete-periods"]));
    assert_close(&column(&shell.load("t.csv --average year").data, 0), &[mean(0..12), mean(12..24), mean(24..36)]);
    let seasons = shell.load("t.csv --average season --time 2000").data;
    assert_close(&column(&seasons, 0), &[mean(2..5), mean(5..8), mean(8..11)]);
    assert_eq!(dates(&seasons), ["2000-04-01", "2000-07-01", "2000-10-01"]);

    shell.write("t.csv", &shell.read("t.csv").replace("2001-03-15,196,-1.8\n", "").replace(",900,", ",,"));
    let holed = shell.load("t.csv --average year").data;
    assert_close(&column(&holed, 0), &[mean(0..12), f64::NAN]);
    assert_eq!(holed.seams(), [1]);
    shell.cannot_load("t.csv --average year --time 2003", "no whole period");
}

#[test]
fn a_month_may_lack_a_tenth_of_its_days_unless_the_data_end_in_it() {
    let (shell, mut all) = (Shell::new(), days(2001, 150));
    all.retain(|date| !(date.month == 2 && date.day > 26 || date.month == 3 && date.day > 27));
    shell.write_dated("t.csv", "x", &all, |_, date| date.day.to_string());
    let means = shell.load("t.csv --average month").data;
    assert_eq!((column(&means, 0), means.seams()), (vec![16.0, 13.5, 15.5], &[2][..]));

    // 2001 began on a Monday.
    let workdays =
        Vec::from_iter(days(2001, 59).into_iter().enumerate().filter(|(day, _)| day % 7 < 5).map(|day| day.1));
    assert_close(&column(&with_rows(&workdays).load("t.csv --average month").data, 0), &[mean(0..23), mean(23..43)]);
    let model = with_rows(&hours(Calendar::Day360, 2001, 90, 24)).load("t.csv --average month").data;
    assert_close(&column(&model, 0), &[mean(0..30), mean(30..60), mean(60..90)]);
    let daily = with_rows(&hours(Calendar::default(), 2001, 11, 6)).load("t.csv --average day").data;
    assert_eq!((column(&daily, 0), dates(&daily)[1].as_str()), (vec![mean(0..4), mean(4..8)], "2001-01-02"));
}

#[test]
fn blocks_of_rows_start_afresh_at_a_seam() {
    let shell = Shell::new();
    shell.write("t.csv", "time,x\n1,1\n2,3\n3,8\n4,2\n5,9\n11,4\n12,7\n");
    let blocks = shell.load("t.csv --average 2").data;
    assert_eq!((column(&blocks, 0), blocks.seams(), blocks.time(2).as_str()), (vec![2.0, 5.0, 5.5], &[2][..], "11"));
    shell.cannot_load("t.csv --average 0", "at least 1");
    shell.cannot_load("t.csv --average 18446744073709551615", "no whole period");
}
