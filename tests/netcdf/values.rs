//! Packing, missing values and storage.

use crate::support::*;
use hindcause::data::netcdf::is_netcdf;
use netcdf_writer::{NcWriteOptions, NcWriteType};

const NAN: f64 = f64::NAN;

fn column<T: NcWriteType>(stored: &[T]) -> Nc {
    Nc::days(stored.len()).variable("x", "time", stored)
}

#[track_caller]
fn assert_reads(file: Nc, expected: &[f64]) {
    assert_close(&values(&file.read("").data), expected);
}

#[test]
fn all_classic_formats_read_alike() {
    let file = Nc::default().unlimited("t").variable("a", "t", &[1i16, 2, 3]).variable("b", "t", &[4f32, 5.0, 6.0]);
    for options in [NcWriteOptions::classic(), NcWriteOptions::offset64(), NcWriteOptions::cdf5()] {
        let bytes = file.bytes(options);
        assert!(is_netcdf(&bytes[..8]));
        let series = read(&save(&bytes), "").unwrap().data;
        assert_eq!(series.names(), ["a", "b"]);
        assert_eq!(values(&series), [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
    }
    assert!(is_netcdf(&std::fs::read(fixture("chunks.nc")).unwrap()[..8]));
    assert!(!is_netcdf(b"CDF,PDF\n") && !is_netcdf(b"CD"));
}

#[test]
fn values_are_unpacked_in_the_precision_of_their_scale() {
    let packed = |scale, offset| column(&[123i16]).attribute("scale_factor", scale).attribute("add_offset", offset);
    let single = packed(Floats(vec![0.01]), Floats(vec![273.15])).read("").data;
    assert_eq!(single.row(0), [f64::from(123.0 * 0.01f32 + 273.15)]);
    let double = packed(Doubles(vec![0.01]), Doubles(vec![273.15])).read("").data;
    assert_eq!(double.row(0), [123.0 * 0.01 + 273.15]);
}

#[test]
fn fill_values_and_missing_values_are_missing() {
    let coded = column(&[1i16, -1, -2, -3, -32767]).attribute("_FillValue", Shorts(vec![-1]));
    assert_reads(coded.attribute("missing_value", Shorts(vec![-2, -3])), &[1.0, NAN, NAN, NAN, -32767.0]);
    assert_reads(column(&[1f32, -99.99]).attribute("missing_value", Doubles(vec![-99.99])), &[1.0, NAN]);
    assert_reads(column(&[1f32, -999.0]).text("missing_value", "-999."), &[1.0, NAN]);
}

#[test]
fn what_was_never_written_is_missing_except_in_bytes() {
    assert_reads(column(&[1f32, netcdf_writer::NC_FILL_FLOAT]), &[1.0, NAN]);
    assert_reads(column(&[1f64, netcdf_writer::NC_FILL_DOUBLE]), &[1.0, NAN]);
    assert_reads(column(&[1, netcdf_writer::NC_FILL_INT]), &[1.0, NAN]);
    assert_reads(column(&[1, netcdf_writer::NC_FILL_SHORT]), &[1.0, NAN]);
    assert_reads(column(&[1, netcdf_writer::NC_FILL_BYTE]), &[1.0, -127.0]);
    let unfinished = read(&fixture("chunks.nc"), "--var unfinished --lat 20 --lon 30").unwrap();
    assert_close(&values(&unfinished.data), &[1.0, 10_001.0, 20_001.0, NAN, NAN, NAN, NAN]);
    assert_says(&unfinished.warnings[0].message, "4 values of \"unfinished\" were never written");
}

#[test]
fn unsigned_integers_and_their_attributes_are_not_negative() {
    let file = column(&[5i8, -56, -1, -3]).text("_Unsigned", "true").attribute("_FillValue", Bytes(vec![-1]));
    assert_reads(file.attribute("valid_range", Bytes(vec![0, -6])), &[5.0, 200.0, NAN, NAN]);
}

#[test]
fn a_valid_range_may_be_packed_or_not() {
    let packed = |scale: f64| column(&[-400i16, -2, 100, 101]).attribute("scale_factor", Doubles(vec![scale]));
    assert_reads(packed(0.5).attribute("valid_range", Shorts(vec![-2, 100])), &[NAN, -1.0, 50.0, NAN]);
    assert_reads(packed(0.5).attribute("valid_range", Floats(vec![-1.0, 50.0])), &[NAN, -1.0, 50.0, NAN]);
    assert_reads(packed(-0.5).attribute("valid_max", Floats(vec![1.0])), &[NAN, 1.0, -50.0, -50.5]);
    assert_reads(column(&[0.1f32, 0.5]).attribute("valid_max", Doubles(vec![0.1])), &[f64::from(0.1f32), NAN]);

    let table = column(&[-1.0, 0.0, f64::INFINITY]).attribute("valid_min", Doubles(vec![0.0])).read("");
    assert_close(&values(&table.data), &[NAN, 0.0, NAN]);
    assert_says(&table.warnings[0].message, "2 values of \"x\" lie outside its valid range");
}

#[test]
fn a_valid_range_that_leaves_nothing_is_named() {
    let file = column(&[280.0, 290.0]).attribute("valid_range", Doubles(vec![-50.0, 50.0]));
    assert_says(file.error(""), "all 2 values of \"x\" lie outside its valid range; correct or remove its valid_range");
    assert_says(&file.variable("y", "time", &[1, 2]).read("").warnings[0].message, "All 2 values of \"x\"");
}

#[test]
fn flags_are_missing_among_other_values_and_classes_by_themselves() {
    let flagged = |stored: &[i16]| column(stored).attribute("flag_values", Shorts(vec![251, 254]));
    assert_reads(flagged(&[80, 251, 254]), &[80.0, NAN, NAN]);
    assert_says(&flagged(&[80, 251, 254]).read("").warnings[0].message, "2 values of \"x\" are among its flag_values");
    assert_reads(flagged(&[251, 254]).attribute("scale_factor", Doubles(vec![0.01])), &[NAN, NAN]);
    assert_reads(flagged(&[251, 254]), &[251.0, 254.0]);
    assert_reads(flagged(&[80, 251]).attribute("flag_masks", Shorts(vec![255, 255])), &[80.0, 251.0]);
}

#[test]
fn the_preliminary_era5_fills_only_the_gaps_of_the_final() {
    let file = Nc::days(3).axis("expver", &[5, 1]).grid(&[0.0], &[0.0, 5.0]);
    let stored = [NAN, NAN, 1.0, 3.0, 9.0, 9.0, 4.0, 6.0, 7.0, 9.0, NAN, NAN];
    let file = file.variable("x", "time expver lat lon", &stored);
    assert_eq!(values(&file.read("").data), [1.0, 3.0, 4.0, 6.0, 7.0, 9.0]);
    assert_close(&values(&file.read("--coarsen 2").data), &[2.0, 5.0, 8.0]);
    assert_close(&values(&file.read("--select expver=5 --lon 0").data), &[NAN, 9.0, 7.0]);
}

#[test]
fn unwritten_records_latin_texts_and_a_user_block_cost_no_values() {
    let bytes = std::fs::read(fixture("unusual.nc")).unwrap();
    for block in [0, 512, 4096] {
        let file = save(&[&vec![b' '; block], &bytes[..]].concat());
        let read = |options| values(&load(&[&file], options).unwrap().data);
        assert_close(&read("--var cut --lat 1 --lon 90"), &[5.0, 17.0, NAN, NAN]);
        assert_eq!(read("--var little,big --lat 1:2 --lon -90:0"), [7.0, 4.0, 11.0, 8.0].repeat(2));
    }

    let file = Nc::days(1).dimension("station", 2).dimension("n", 4).letters("name", "station n", b"OsloBod\xf8");
    let file = file.variable("lon", "station", &[10, 14]).variable("lat", "station", &[59, 67]);
    let table = file.variable("t", "time station", &[1, 2]).read("");
    assert_eq!((table.data.names().join(" "), codes(&table)), ("Oslo lat67_lon14".into(), vec!["names-not-utf8"]));
}

#[test]
fn a_box_without_chunks_is_right_across_tiles_reads_and_records() {
    let lon = Vec::from_iter((0..3600).map(|column| f64::from(column) / 10.0));
    for file in [Nc::default().dimension("time", 3), Nc::default().unlimited("time")] {
        let file = file.variable("time", "time", &[0i16, 1, 2]).text("units", "days since 2000-01-01");
        let file =
            file.grid(&count_to(12), &lon).variable("x", "time lat lon", &Vec::from_iter(0..3 * 12 * 3600)).save();
        for (options, columns) in [("0.2:0.3", vec![2, 3]), ("-0.1:0", vec![3599, 0]), ("0:299.9", (0..3000).collect())]
        {
            let rows = (0..3).flat_map(|step| (1..11).map(move |row| 3600 * (12 * step + row)));
            let expected = rows.flat_map(|start| columns.iter().map(move |column| f64::from(start + column)));
            let series = read(&file, &format!("--lat 1:10 --lon {options}")).unwrap().data;
            assert!(values(&series).into_iter().eq(expected) && series.time(2) == "2000-01-03", "{options}");
        }
    }
}

#[test]
fn any_chunking_gives_the_same_part() {
    let cell = |step: i32, row: i32| [10, 11, 0, 1].map(|column| f64::from(10_000 * step + 100 * row + column));
    let expected = Vec::from_iter((2..6).flat_map(|step| [3, 2, 1].map(|row| cell(step, row))).flatten());
    for name in ["maps", "ragged", "series"] {
        let options = format!("--var {name} --lat -10:10 --lon -60:30 --time 2000-01-03:2000-01-06");
        assert_eq!(values(&read(&fixture("chunks.nc"), &options).unwrap().data), expected, "{name}");
    }
}

#[test]
fn a_field_of_many_tiles_is_coarsened_to_the_same_bits_on_any_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| read(&fixture("large.nc"), "--coarsen 10").unwrap())
    });
    let block = |at: usize| (100 * (at / 1152) + at / 48 % 24) as f64 + (at % 48) as f64 / 64.0;
    assert_close(&values(&one.data), &Vec::from_iter((0..6 * 24 * 48).map(block)));
    assert_eq!((one.data, one.sha256), (three.data, three.sha256));
}

#[test]
fn the_hash_follows_what_was_read_and_the_history_goes_nowhere() {
    let file = |values: [f64; 2]| Nc::days(1).grid(&[0.0], &[0.0, 5.0]).variable("x", "time lat lon", &values);
    let table = file([1.0, 2.0]).history("ncks /home/someone/secret.nc").read("--lon 0");
    assert!(!format!("{table:?}").contains("secret"));
    assert_eq!(table.sha256, file([1.0, 3.0]).read("--lon 0").sha256);
    assert_ne!(table.sha256, file([3.0, 2.0]).read("--lon 0").sha256);
    assert_ne!(table.sha256, file([3.0, 1.0]).read("--lon 5").sha256);
}
