//! The committed header is the one that the sources give.

use std::fs;
use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (committed, fresh) =
        (folder.join("include/hindcause.h"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("hindcause.h"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs")).generate();
    bindings.unwrap().write_to_file(&fresh);
    assert!(
        fs::read(&committed).unwrap() == fs::read(&fresh).unwrap(),
        "the header is stale; run: cp {} {}",
        fresh.display(),
        committed.display()
    );
}
