//! `.npy`, Parquet, monthly indices and tables of coordinates.

use crate::nc::assert_close;
use crate::shell::Shell;
use crate::support::{column, dates, raised};
use parquet::basic::Compression;
use parquet::data_type::{ByteArrayType, DoubleType, FloatType, Int32Type, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

const NAN: f64 = f64::NAN;

pub fn npy(kind: &str, is_fortran: bool, shape: &str, bytes: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &Vec::from_iter(bytes)].concat()
}

#[test]
fn arrays_of_any_real_type_and_order_have_time_first() {
    let shell = Shell::new();
    let stored: [(&str, Vec<u8>); 6] = [
        ("<f8", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(f64::to_le_bytes).concat()),
        (">f4", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(f32::to_be_bytes).concat()),
        ("<f2", [0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600].map(u16::to_le_bytes).concat()),
        (">i2", [1, 2, 3, 4, 5, 6].map(i16::to_be_bytes).concat()),
        ("<u8", [1, 2, 3, 4, 5, 6].map(u64::to_le_bytes).concat()),
        ("|i1", vec![1, 2, 3, 4, 5, 6]),
    ];
    for (kind, bytes) in stored {
        // The format is told by the bytes, whatever the name.
        shell.write_bytes("a.csv", &npy(kind, false, "3, 2", bytes));
        let series = shell.load("a.csv").data;
        assert_eq!((series.names().join(","), column(&series, 1)), ("x0,x1".into(), vec![2.0, 4.0, 6.0]), "{kind}");
    }
    shell.write_bytes("f.npy", &npy("|u1", true, "2, 2, 3", 0..12));
    let field = shell.load("f.npy --drop y0_x1").data;
    assert_eq!(
        (field.names().join(" "), field.row(1)),
        ("y0_x0 y0_x2 y1_x0 y1_x1 y1_x2".into(), &[1.0, 9.0, 3.0, 7.0, 11.0][..])
    );

    shell.write_bytes("flow.npy", &npy("<f4", false, "4,", [0.5, -99.99, 0.25, 1.5].map(f32::to_le_bytes).concat()));
    for (options, warnings) in [("", vec!["missing-codes"]), ("--missing -99.99 --columns flow", vec![])] {
        let vector = shell.load(&format!("flow.npy {options}"));
        assert_close(&column(&vector.data, 0), &[0.5, NAN, 0.25, 1.5]);
        assert_eq!(raised(&vector), warnings);
    }
}

#[test]
fn bad_arrays_are_refused_before_memory_is_taken() {
    let shell = Shell::new();
    for (kind, shape, cause) in [
        ("<f8", "3, 2", "ends before its array does"),
        ("<c16", "1, 1", "must hold real numbers"),
        ("|u1", "2, 2, 2, 2", "[time, y, x]"),
        ("|u1", "0, 2", "empty"),
        ("<f8", "1000000, 1000000", "which is the limit"),
    ] {
        shell.write_bytes("a.npy", &npy(kind, false, shape, [0; 16]));
        shell.cannot_load("a.npy", cause);
    }
}

/// Two groups of two rows, newest first, with the index stored last as pandas does.
pub fn parquet(compression: Compression, index: &str, stamps: [i64; 4], about_index: &str) -> Vec<u8> {
    let schema = format!(
        "message table {{ optional double a; required float b; required int32 price (DECIMAL(6, 2));
        required binary site (STRING); required int64 __index_level_0__ {index}; }}"
    );
    let pandas = format!(
        r#"{{"index_columns": ["__index_level_0__"], "columns": [{{"field_name": "__index_level_0__", {about_index}}}]}}"#
    );
    let properties = WriterProperties::builder()
        .set_compression(compression)
        .set_key_value_metadata(Some(vec![KeyValue::new("pandas".into(), pandas)]));
    let schema = parse_message_type(&schema).unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into()).unwrap();
    for (a, levels, b, price, stamps) in [
        (&[4.5][..], [1, 0], [0.25, -9999.0], [150, -25], &stamps[..2]),
        (&[2.5, 1.5], [1, 1], [1.0, 0.5], [7, 1234], &stamps[2..]),
    ] {
        let mut group = file.next_row_group().unwrap();
        for position in 0..5 {
            let mut column = group.next_column().unwrap().unwrap();
            match position {
                0 => column.typed::<DoubleType>().write_batch(a, Some(&levels), None),
                1 => column.typed::<FloatType>().write_batch(&b, None, None),
                2 => column.typed::<Int32Type>().write_batch(&price, None, None),
                3 => column.typed::<ByteArrayType>().write_batch(&["Kiel".into(), "Kiel".into()], None, None),
                _ => column.typed::<Int64Type>().write_batch(stamps, None, None),
            }
            .unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

#[test]
fn parquet_gives_what_the_same_table_gives_as_text() {
    let shell = Shell::new();
    let rows = "1970-04-01,4.5,0.25,1.5,Kiel\n1970-03-01,,-9999,-0.25,Kiel\n1970-02-01,2.5,1,0.07,Kiel\n1970-01-01,1.5,0.5,12.34,Kiel\n";
    shell.write("t.csv", &format!("time,a,b,price,site\n{rows}"));
    let text = shell.load("t.csv");
    assert_eq!(raised(&text), ["text-columns", "rows-sorted", "missing-codes"]);
    let seconds = [90, 59, 31, 0].map(|days| 86_400 * days);
    let (plain, berlin) = (r#""metadata": null"#, r#""metadata": {"timezone": "Europe/Berlin"}"#);
    let (nanoseconds, utc) = (seconds.map(|at| at * 1_000_000_000), seconds.map(|at| (at - 3600) * 1000));
    for bytes in [
        parquet(Compression::SNAPPY, "(TIMESTAMP(NANOS, false))", nanoseconds, plain),
        parquet(Compression::ZSTD(Default::default()), "(TIMESTAMP(MILLIS, true))", utc, berlin),
        parquet(Compression::GZIP(Default::default()), "", [3, 2, 1, 0], r#""numpy_type": "period[M]""#),
        parquet(Compression::BROTLI(Default::default()), "", [90, 59, 31, 0], r#""numpy_type": "period[D]""#),
        parquet(Compression::LZ4_RAW, "(TIMESTAMP(NANOS, false))", nanoseconds, plain),
    ] {
        shell.write_bytes("t.parquet", &bytes);
        let table = shell.load("t.parquet");
        assert_eq!(table.record.warnings, text.record.warnings);
        assert_eq!(format!("{:?}", table.data.labelled_by_dates()), format!("{:?}", text.data));
        shell.write_bytes("cut.parquet", &bytes[..bytes.len() - 20]);
        shell.cannot_load("cut.parquet", "cut.parquet: cannot be read");
    }
    shell.cannot_load("t.parquet --columns site", "booleans or a few categories, and has only \"Kiel\"");
}

/// November 1999 to February 2001, less June 2000, with `code` for the other months.
fn index_rows(code: &str, cell: impl Fn(&str) -> String) -> [String; 3] {
    let value =
        |month: i32| if (10..26).contains(&month) && month != 17 { format!("{}.5", month - 20) } else { code.into() };
    [0, 1, 2]
        .map(|year| format!("{}{}", 1999 + year, String::from_iter((0..12).map(|at| cell(&value(12 * year + at))))))
}

#[test]
fn an_index_reads_the_same_in_each_layout() {
    let spaced = |code| index_rows(code, |cell| format!("{cell:>8}"));
    let months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";
    let [first, second, last] = spaced("-99.90");
    let layouts = [
        format!(" 1999 2001\n{}\n -9.90\nAn index, 2 sigma\nhttps://example.org/\n", spaced("-9.90").join("\n")),
        format!(
            "# An index [K]\n# history :: none\n{}\n",
            spaced("-999.9000").map(|row| row.replace("-999", " -999")).join("\r\n")
        ),
        format!("A title\n\nYEAR {months}\n{}\n", index_rows("-999.9", |cell| format!("{cell:>6}")).join("\n")),
        format!("{months} ANN\n{}\n", spaced("-999").map(|row| row + " 3.3").join("\n")),
        format!(
            "Land and ocean\nYear,{},J-D\n{},***\n",
            months.replace(' ', ","),
            index_rows("***", |cell| format!(",{cell}")).join(",0.1\n")
        ),
        format!(
            "Year;{}\n{}\n",
            months.replace(' ', ";"),
            index_rows("", |cell| format!(";{}", cell.replace('.', ","))).join("\n")
        ),
        format!("{first}\n{second}\n{}\n", &last[..20]),
    ];
    let expected = Vec::from_iter(
        (10..26).map(|month| if month == 17 { NAN } else { format!("{}.5", month - 20).parse().unwrap() }),
    );
    let shell = Shell::new();
    for text in layouts {
        shell.write("nino3.4.data", &text);
        let series = shell.load("nino3.4.data").data;
        assert_eq!((series.names(), dates(&series)[0].as_str()), (&["nino3.4".to_owned()][..], "1999-11-01"), "{text}");
        assert_close(&column(&series, 0), &expected);
    }
    shell.write("all.data", &format!("1999 2001\n{first}\n{second}\n{last}\n-99.9\n"));
    assert_eq!(shell.load("all.data --missing none").data.row(35), [-99.9]);
}

#[test]
fn a_table_of_thirteen_columns_is_no_index() {
    let shell = Shell::new();
    let rows = |first: usize, mark: &str| {
        let row =
            |row: usize| Vec::from_iter((0..12).map(|at| format!("{}.5", (row + at) * (row + at) % 17))).join(mark);
        String::from_iter((0..5).map(|at| format!("{}{mark}{}\n", first + at, row(at))))
    };
    let header = "year a b c d e f g h i j k l\n";
    for text in [
        format!("{header}{}", rows(1990, " ")),
        format!("# {header}{}", rows(1990, " ")),
        rows(1990, ","),
        rows(0, " "),
    ] {
        shell.write("t.txt", &text);
        assert_eq!(shell.load("t.txt").data.names().len(), 12, "{text}");
    }
    shell.write("t.txt", &format!("year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec\n{}", rows(1990, " ")));
    assert_eq!(shell.load("t.txt --columns Jan,Jul").data.names(), ["Jan", "Jul"]);
    shell.write("t.txt", &rows(1990, " "));
    let bare = shell.load("t.txt");
    assert_eq!((bare.data.steps(), raised(&bare)[0]), (60, "read-as-index"));
}

#[test]
fn a_damaged_index_is_refused_by_line() {
    let (shell, [first, second, last]) = (Shell::new(), index_rows("-99.9", |cell| format!(" {cell}")));
    for (middle, cause) in [
        (second.replace("-7.5", "about"), "line 3: \"about\" is not a number"),
        (second.replace(" -7.5", ""), "line 3: 2000 has 11 values"),
        (second.replace("2000", "2000.5"), "line 3: \"2000.5\" is not a year"),
        (first.clone(), "line 3: the year 1999 comes again"),
    ] {
        shell.write("i.data", &format!("1999 2001\n{first}\n{middle}\n{last}\n"));
        shell.cannot_load("i.data", cause);
    }
    let commas = index_rows("", |cell| format!(",{cell}")).join("\n").replace("-7.5", "about -7.5");
    shell.write("i.csv", &format!("Year,1,2,3,4,5,6,7,8,9,10,11,12\n{commas}\n"));
    shell.cannot_load("i.csv", "\"about -7.5\" is not a number");
}

#[test]
fn coordinates_place_a_table_as_people_write_them() {
    let shell = Shell::new();
    shell.write("t.csv", "a,b,c,lat5_lon6\n1,2,3,4\n5,1,7,2\n3,9,2,8\n");
    shell.write("at.csv", "Stations\nLongitude\tStation\tlat\ndeg\t\tdeg\n80,5°W\ta\t7.5 S\n190\tb\t−1\n0\tother\t0\n");
    let loaded = shell.load("t.csv --coordinates at.csv");
    let sites = loaded
        .data
        .geography()
        .unwrap()
        .sites
        .iter()
        .map(|site| site.map(|site| (site.position.lat, site.position.lon)));
    assert_eq!(Vec::from_iter(sites), [Some((-7.5, -80.5)), Some((-1.0, 190.0)), None, Some((5.0, 6.0))]);
    assert!(loaded.record.warnings[0].message.ends_with("lacks them: \"c\"."));
    assert_eq!(shell.load("t.csv --coordinates at.csv --lat -5:5").data.names(), ["b", "lat5_lon6", "c"]);
    for (rows, cause) in [
        ("z,0,0", "none of the names"),
        ("a,120,40", "are they swapped?"),
        ("a,0,0\na,0,1", "another place"),
        ("a,north,0", "in the row \"a,north,0\", the latitude must be in degrees"),
    ] {
        shell.write("at.csv", &format!("name,lat,lon\n{rows}\n"));
        shell.cannot_load("t.csv --coordinates at.csv", cause);
    }
}

/// A shell that has the files which other programs wrote.
pub fn with_fixtures() -> Shell {
    let shell = Shell::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/tables")).unwrap().flatten() {
        std::fs::copy(file.path(), shell.0.path().join(file.file_name())).unwrap();
    }
    shell
}

#[test]
fn arrow_types_keep_their_meaning() {
    let summer = with_fixtures().load("arrow.parquet --season JJA").data;
    assert_eq!(dates(&summer), ["2001-06-01", "2001-07-01", "2001-08-01"]);
    assert_eq!([column(&summer, 0), column(&summer, 1)], [[987.0, -2.5, 40.125], [0.02, 7.0, 0.0]]);
    assert_close(&column(&summer, 2), &[NAN, 0.0, 1.0]);
}

#[test]
fn an_index_of_pandas_is_never_a_variable() {
    let shell = with_fixtures();
    assert_eq!(shell.load("subjects.parquet").data.names(), ["a"]);
    let runs = shell.load("runs.parquet").data;
    assert_eq!(
        (runs.names().join(""), runs.member(2), dates(&runs)[3].as_str()),
        ("u_850".into(), Some("2"), "2020-01-02")
    );
    assert_eq!(shell.load("runs.parquet --wide run").data.row(1), [987.0, 40.125]);
}

#[test]
fn periods_are_dated_by_their_starts() {
    let shell = Shell::new();
    let write = |frequency: &str| {
        let about = format!(r#""numpy_type": "period[{frequency}]""#);
        shell.write_bytes("t.parquet", &parquet(Compression::SNAPPY, "", [2, 1, 0, -1], &about));
    };
    for (frequency, first, last) in [
        ("Q-MAR", "1969-01-01", "1969-10-01"),
        ("Y-JUN", "1968-07-01", "1971-07-01"),
        ("W-SUN", "1969-12-15", "1970-01-05"),
        ("W-WED", "1969-12-18", "1970-01-08"),
        ("B", "1969-12-31", "1970-01-05"),
        ("h", "1969-12-31T23:00:00", "1970-01-01T02:00:00"),
        ("15min", "1969-12-31T23:59:00", "1970-01-01T00:02:00"),
    ] {
        write(frequency);
        let dates = dates(&shell.load("t.parquet").data);
        assert_eq!([&dates[0], &dates[3]], [first, last], "{frequency}");
    }
    write("fortnight");
    shell.cannot_load("t.parquet", "unknown frequency \"fortnight\"");
}

#[test]
fn a_workbook_gives_its_sheet_of_numbers() {
    let shell = with_fixtures();
    let daily = shell.load("book.xlsx").data;
    assert_eq!((daily.names().join(" "), dates(&daily)[4].as_str()), ("Höhe storm".into(), "2020-01-05"));
    assert_close(&column(&daily, 0), &[1.204, 987.0, -2.5, 40.125, NAN]);
    assert_eq!(column(&daily, 1), [0.0, 1.0, 0.0, 0.0, 0.0]);
    let hourly = shell.load("book.xlsx --sheet Hourly --drop broken").data;
    assert_eq!((dates(&hourly)[3].as_str(), hourly.row(3)), ("2020-01-01T03:00:00", &[40.125][..]));

    shell.cannot_load("book.xlsx --sheet Hourly", r##"line 4, column "broken": "#DIV/0!" is not a number"##);
    shell.cannot_load("two_tables.xlsx", r#""Daily", "Hourly" all have numbers; choose one with --sheet"#);
    shell.cannot_load("book.xlsx --sheet Weekly", r#"the sheets are "About", "Daily", "Hourly""#);
    shell.cannot_load("arrow.parquet --sheet Daily", "--sheet needs a workbook");
    shell.write_bytes("cut.xlsx", &std::fs::read(shell.0.path().join("book.xlsx")).unwrap()[..2000]);
    shell.cannot_load("cut.xlsx", "no workbook that can be read");
}

#[test]
fn grib_and_zarr_are_sent_to_python() {
    let shell = Shell::new();
    shell.write_bytes("era5", b"GRIB\0\0\0\x02\0\0");
    shell.refuses("prepare era5 --out t.csv", r#"xarray.open_dataset("era5", engine="cfgrib")"#);
    std::fs::create_dir(shell.0.path().join("sst")).unwrap();
    shell.write("sst/zarr.json", "{}");
    shell.refuses("slcd sst --out fit", "this is Zarr");
}
