use hindcause::Error;
use hindcause::data::table::{Decimal, Missing, Source, TableOptions, read_moments, read_series};
use hindcause::data::{Moments, Series};
use std::io::Write;

type Table = hindcause::data::table::Table<Series>;

fn parse(bytes: Vec<u8>, options: &TableOptions) -> hindcause::Result<Table> {
    read_series(Source::Bytes(&bytes), options)
}

fn read(text: impl Into<Vec<u8>>) -> Table {
    parse(text.into(), &TableOptions::default()).unwrap()
}

fn refusal(text: impl Into<Vec<u8>>) -> String {
    match parse(text.into(), &TableOptions::default()) {
        Err(Error::Input(cause)) => cause,
        other => panic!("{other:?}"),
    }
}

fn codes(table: &Table) -> Vec<&str> {
    table.warnings.iter().map(|warning| warning.code).collect()
}

/// As text, so that NaN equals NaN.
fn values(table: &Table) -> String {
    format!("{:?}", Vec::from_iter((0..table.data.steps()).map(|step| table.data.row(step))))
}

const CLEAN: &str = "a,b\n1.5,-2000.25\n0.75,3\n-1,7.5\n";
const VALUES: &str = "[[1.5, -2000.25], [0.75, 3.0], [-1.0, 7.5]]";

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(CLEAN.as_bytes()).unwrap();
    let texts = [
        CLEAN,
        "\u{feff}a,b\r\n1.5,-2000.25\r\n0.75,3\r\n-1,7.5",
        "a;b\n1,5;-2.000,25\n0,75;3\n-1;7,5\n",
        "a\tb\n1.5\t-2,000.25\n0.75\t3\n-1\t7.5\n",
        "   a         b\n 1.5  -2000.25\n0.75         3\n  -1       7.5\n",
        "\"a\", \"b\"\n\"1.5\", −2000.25\n\"0.75\", 3\n\"-1\", 7.5\n",
        "Buoy 7,\n,\n# calibrated\na,b\nm/s,hPa\n1.5,-2000.25\n\n0.75,3\n-1,7.5\nSource: a buoy\n",
        ",a,b\n0,1.5,-2000.25\n1,0.75,3\n2,-1,7.5\n",
        "a b\n1 1.5 -2000.25\n2 0.75 3\n3 -1 7.5\n",
        "# a b\n1.5e0 -2.00025e3\n7.5e-1 3\n-1 7.5\n",
        "a,b,\n1.5,-2000.25,\n0.75,3,\n-1,7.5,\n",
        "date,a,b\n2020-01-03,-1,7.5\n2020-01-02,0.75,3\n2020-01-01,1.5,-2000.25\nTotal,0.75,-1989.75\n",
    ];
    let utf16 = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(Vec::from).into_iter().chain([zipped.finish().unwrap(), utf16]) {
        let table = read(bytes.clone());
        assert_eq!(
            (table.data.names().join(","), values(&table).as_str()),
            ("a,b".into(), VALUES),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn numbers_can_be_names_and_a_header_can_be_absent() {
    assert_eq!(read("0,1,2\n0.5,1.5,2.1\n0.1,0.2,0.3\n0.4,0.1,0.2\n").data.names(), ["0", "1", "2"]);
    assert_eq!(read("date,59,77\n2020-01-01,4,9\n2020-01-02,5,8\n2020-01-03,3,1\n").data.names(), ["59", "77"]);
    assert_eq!(values(&read("a,b\n1,2\n4,3\n2,9\n")), "[[1.0, 2.0], [4.0, 3.0], [2.0, 9.0]]");
    assert_eq!(values(&read("fall,b\n3,2\n2,3\n1,9\n")), "[[3.0, 2.0], [2.0, 3.0], [1.0, 9.0]]");
    assert_eq!(values(&read("a, b\n1, 2\n4, 3\n2, 9\n")), "[[1.0, 2.0], [4.0, 3.0], [2.0, 9.0]]");
    let bare = read(&CLEAN[4..]);
    assert_eq!((values(&bare).as_str(), codes(&bare)), (VALUES, vec!["no-header"]));
}

#[test]
fn missing_values_are_gaps_and_codes_are_counted() {
    let text = "a,b\n1,NA\n-9999,2\n,4\n3,-9999\n2,-20000\n";
    let table = read(text);
    // In b, -9999 lies inside the range of the rest.
    assert_eq!(values(&table), "[[1.0, NaN], [NaN, 2.0], [NaN, 4.0], [3.0, -9999.0], [2.0, -20000.0]]");
    assert!(table.warnings[0].message.starts_with("1 values"));
    assert_eq!(values(&read("a,b\n1,2\n,\n4,3\n2,9\n,\n")), "[[1.0, 2.0], [NaN, NaN], [4.0, 3.0], [2.0, 9.0]]");
    assert_eq!(values(&read("time,a\n1,2\n,\n2,3\n3,9\n")), "[[2.0], [3.0], [9.0]]");
    let with = |missing| parse(text.into(), &TableOptions { missing, ..Default::default() }).unwrap().data;
    assert_eq!(with(Missing::None).row(1), [-9999.0, 2.0]);
    assert!(with(Missing::Code(2.0)).row(1)[1].is_nan() && with(Missing::Code(2.0)).row(1)[0] == -9999.0);
}

#[test]
fn a_code_is_one_where_it_stands_apart() {
    for (cells, missing) in [
        ("-1.2 0.4 2.1 99.99", 1),
        ("0.3 -0.2 0.9 -9.99", 1),
        ("1 5 99 3", 1),
        ("120 5400 -999 0", 1),
        ("-12 5400 -999 80", 1),
        ("2100 6500 9999 9999 3300 9999", 3),
        ("2100 6500 9999 3300", 0),
        ("60.5 71.2 99.9 55", 0),
        ("99.95 99.97 99 99.99", 0),
        ("99.9 99.99 99 99.9", 0),
        ("1010 1014 999 1012", 0),
        ("0 0 99 0", 0),
        ("-400 5400 -999 80", 0),
    ] {
        let rows = cells.split(' ').zip([0.5, 0.1].repeat(3)).map(|(cell, other)| format!("{cell},{other}\n"));
        let table = read(format!("a,b\n{}", String::from_iter(rows)));
        assert_eq!(table.data.column(0).filter(|value| value.is_nan()).count(), missing, "{cells}");
    }
}

#[test]
fn dots_that_may_mark_thousands_need_an_option() {
    let late = format!("a\n{}1.204\n", "980\n7\n".repeat(200));
    for text in ["b;a\n5;1.950\n2;1.204\n", "day\ta\n01.02.2024\t1.950\n13.02.2024\t1.204\n", &late] {
        assert!(refusal(text).contains("could mark thousands or decimals"), "{text}");
        for (mark, value) in [(Decimal::Comma, 1204.0), (Decimal::Point, 1.204)] {
            let data = parse(text.into(), &TableOptions { decimal: Some(mark), ..Default::default() }).unwrap().data;
            assert_eq!(data.row(data.steps() - 1).last(), Some(&value));
        }
    }
    assert_eq!(values(&read("a;b\n1.204;1.950\n0.125;2.000\n")), "[[1.204, 1.95], [0.125, 2.0]]");
    assert_eq!(values(&read("a,b\n1.204,1.950\n1.125,2.000\n")), "[[1.204, 1.95], [1.125, 2.0]]");
}

#[test]
fn another_encoding_is_refused_only_where_it_would_change_a_name() {
    assert!(refusal(b"H\xf6he,b\n1,2\n4,3\n2,9\n").contains("not UTF-8, so \"H?he\""));
    assert!(refusal(b"a,b\n1,S\xfcd\n4,Nord\n2,Nord\n").contains("not UTF-8, so \"S?d\""));
    // The UTF-8 of a file that was damaged earlier is still what it is.
    assert_eq!(read("W/m\u{fffd},b\n1,2\n4,3\n2,9\n").data.names(), ["W/m\u{fffd}", "b"]);
    assert_eq!(read(b"# W\xe4rme\na,b\n\xb0C,m\n1,2\n4,3\n2,9\n").data.names(), ["a", "b"]);
}

#[test]
fn breaks_in_time_become_seams() {
    let seams = |stamps: &[&str]| {
        let rows = stamps.iter().enumerate().map(|(row, stamp)| format!("{stamp};{}.5\n", row * row % 7));
        let table = read(format!(
            "{};a\n{}",
            if stamps[0].contains(';') { "date;time" } else { "time" },
            rows.collect::<String>()
        ));
        assert!(!codes(&table).contains(&"time-not-understood"), "{stamps:?}");
        table.data.seams().to_vec()
    };
    assert_eq!(seams(&["1", "2", "3", "7", "8", "8", "9", "1", "2", "3"]), [3, 5, 7]);
    assert_eq!(seams(&["2020-01", "2020-02", "2020-03", "2020-05", "2020-06"]), [3]);
    for unbroken in [
        ["202311", "202312", "202401", "202402"],
        ["20231230", "20231231", "20240101", "20240102"],
        ["11/01/2023", "12/01/2023", "01/01/2024", "02/01/2024"],
        ["30.01.2024", "31.01.2024", "01.02.2024", "02.02.2024"],
        ["2024-01-04", "2024-01-05", "2024-01-08", "2024-01-09"],
        ["2024-03-31T00:00+01:00", "2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00", "2024-03-31T04:00+02:00"],
        ["2024-01-04;22:00", "2024-01-04;23:00", "2024-01-05;00:00", "2024-01-05;01:00"],
    ] {
        assert_eq!(seams(&unbroken), [0; 0], "{unbroken:?}");
    }
}

#[test]
fn columns_are_chosen_and_set_aside_by_name() {
    let text = "year,site,a,b\n2001,Kiel,1.5,4\n2001,Kiel,0.5,2\n2002,Kiel,2,9\n";
    assert_eq!(codes(&read(text)), ["text-columns", "index-columns"]);
    let names = |columns: &[&str], drop: &[&str]| {
        let [columns, drop] = [columns, drop].map(|names| names.iter().map(|name| name.to_string()).collect());
        parse(text.into(), &TableOptions { columns, drop, ..Default::default() })
            .map(|table| table.data.names().join(","))
    };
    assert_eq!(names(&[], &["a"]).unwrap(), "b");
    assert_eq!(names(&["year", "a"], &[]).unwrap(), "year,a");
    assert!(names(&["c"], &[]).unwrap_err().to_string().contains("no column \"c\""));
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    let cases: [(&[u8], &str); 10] = [
        (b"date,a\n2020-01-01,oops\n2020-01-02,1\n2020-01-03,5\n2020-01-04,2\n", "line 2, column \"a\": \"oops\""),
        (b"", "empty"),
        (b"a,b\n", "no rows of numbers"),
        (b"a,b\n1,2\n3,oops\n5,6\n4,1\n", "line 3, column \"b\": \"oops\""),
        (b"a,b\r\n1,2\r\n\r\n3,inf\r\n5,6\r\n4,1\r\n", "line 4, column \"b\": \"inf\""),
        (b"a,b\n1,2\n3\n5,6\n4,1\n7,7\n", "line 3 has 1 cells"),
        (b"a,a\n1,2\n3,5\n2,2\n", "two columns are named \"a\""),
        (b"a\tb\n1,234\t2\n3,456\t5\n2,111\t3\n", "decimals or thousands"),
        (b"CDF\x01\0\0\0\0", "not a text table"),
        (b"\x1f\x8b\x08\0\0\0", "cannot be read"),
    ];
    for (bytes, cause) in cases {
        assert!(refusal(bytes).contains(cause), "{} lacks {cause}", refusal(bytes));
    }
}

#[test]
fn large_numbers_are_not_taken_for_fill_values() {
    assert_eq!(
        values(&read("a,b\n1.5,1\n3e19,5\n7e21,1e20\n2,3\n")),
        "[[1.5, 1.0], [3e19, 5.0], [7e21, NaN], [2.0, 3.0]]"
    );
}

#[test]
fn moments_are_the_same_whether_the_table_is_kept_or_read_twice() {
    for rows in [300, 80_000] {
        let row = |i: usize| [1e9 + (i * i % 17) as f64, (i * i * i % 29) as f64 * 1e-200];
        let cell = |i: usize| if i % 100 == 7 { "-9999".into() } else { format!("{:e}", row(i)[1]) };
        let text: String = (0..rows).map(|i| format!("{i},{},{},\n", row(i)[0], cell(i))).collect();
        let table = read_moments(Source::Bytes(format!("index,a,b,land\n{text}").as_bytes()), &TableOptions::default())
            .unwrap();
        assert_eq!(
            Vec::from_iter(table.warnings.iter().map(|warning| warning.code)),
            ["empty-columns", "missing-codes"]
        );
        assert_eq!((table.data.rows(), table.data.incomplete_rows()), (rows - rows / 100, rows / 100));

        let complete = Vec::from_iter((0..rows).filter(|i| i % 100 != 7).flat_map(row));
        assert_eq!(table.data.sd(), Moments::from_rows(vec!["a".into(), "b".into()], &complete).unwrap().sd());
        let a = Vec::from_iter(complete.iter().step_by(2).map(|value| value - 1e9));
        let mean = a.iter().sum::<f64>() / a.len() as f64;
        let variance = a.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (a.len() - 1) as f64;
        approx::assert_relative_eq!(table.data.sd()[0], variance.sqrt(), max_relative = 1e-10);
        assert!(table.data.sd()[1] > 1e-200);
    }
}
