//! What Arrow's schema adds to a Parquet file: the zones of timestamps, and the units of lengths of time.

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{MessageHeaderRef, MessageRef, TimeUnit, TypeRef};
use std::collections::HashMap;

/// Empty for a file from a program that does not use Arrow.
#[derive(Default)]
pub(super) struct Arrow {
    pub zones: HashMap<String, String>,
    /// For each column of lengths of time, how many of its units make a second.
    pub durations: HashMap<String, f64>,
}

impl Arrow {
    /// Nothing if the schema is damaged.
    pub fn of(file: &FileMetaData) -> Option<Arrow> {
        let mut arrow = Arrow::default();
        let Some(encoded) = super::metadata::entry(file, "ARROW:schema") else { return Some(arrow) };
        let bytes = BASE64_STANDARD.decode(encoded).ok()?;
        // A message starts with its length, and since Arrow 0.15 with a marker before that.
        let message = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
        let MessageHeaderRef::Schema(schema) = MessageRef::read_as_root(message).ok()?.header().ok()?? else {
            return None;
        };
        for field in schema.fields().ok()?? {
            let field = field.ok()?;
            let name = field.name().ok()?.unwrap_or_default().to_owned();
            // A type that came with a later Arrow is neither of these.
            match field.type_() {
                Ok(Some(TypeRef::Timestamp(stamp))) => {
                    let zone = stamp.timezone().ok()?.filter(|zone| !zone.is_empty());
                    arrow.zones.extend(zone.map(|zone| (name, zone.to_owned())));
                }
                Ok(Some(TypeRef::Duration(length))) => {
                    let per_second = match length.unit().ok()? {
                        TimeUnit::Second => 1.0,
                        TimeUnit::Millisecond => 1e3,
                        TimeUnit::Microsecond => 1e6,
                        TimeUnit::Nanosecond => 1e9,
                    };
                    arrow.durations.insert(name, per_second);
                }
                _ => {}
            }
        }
        Some(arrow)
    }
}
